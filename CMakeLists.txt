cmake_minimum_required(VERSION 3.25)
project(verbatim VERSION 0.1.0 LANGUAGES CXX)

option(VERBATIM_TESTS "Build the tests" ON)
option(VERBATIM_WERROR "Treat compiler warnings as errors" OFF)
option(VERBATIM_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

include(cmake/Toolchain.cmake)

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)

add_subdirectory(base)
add_subdirectory(agent-shim)
add_subdirectory(policy)
add_subdirectory(manifest)
add_subdirectory(initdata)
add_subdirectory(cli)

if(VERBATIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
