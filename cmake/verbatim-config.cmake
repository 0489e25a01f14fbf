# For find_package(verbatim). The C++ libraries are static, so they bring their dependencies.
include(CMakeFindDependencyMacro)
find_dependency(fmt)
find_dependency(OpenSSL 3 COMPONENTS Crypto)
find_dependency(ZLIB)
find_dependency(PkgConfig)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
include(${CMAKE_CURRENT_LIST_DIR}/verbatim-targets.cmake)
