find_package(GTest REQUIRED)
include(GoogleTest)

add_library(test_support support/files.cc support/process.cc)
target_link_libraries(test_support PUBLIC verbatim_base GTest::gtest)
target_compile_definitions(test_support PRIVATE
  VERBATIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}" VERBATIM_BINARY_DIR="${PROJECT_BINARY_DIR}")

# One test program from every source file of a folder, linked with the libraries given.
function(add_test_folder folder)
  string(MAKE_C_IDENTIFIER ${folder}_tests target)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  add_executable(${target} ${sources})
  target_link_libraries(${target} PRIVATE test_support GTest::gtest_main ${ARGN})
  # Optimising the tests' own code would double the build time and gain nothing.
  target_compile_options(${target} PRIVATE -O0)
  gtest_discover_tests(${target} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
endfunction()

add_test_folder(base)
add_test_folder(regex verbatim_regex)
add_test_folder(manifest verbatim_manifest)
add_test_folder(initdata verbatim_initdata)
add_test_folder(rego verbatim_rego PkgConfig::YAML)
add_test_folder(policy verbatim_audit verbatim_initdata)
add_test_folder(agent-shim verbatim_shim_parts verbatim_initdata_core)
add_dependencies(policy_tests verbatim)
add_test_folder(cli)
add_dependencies(cli_tests verbatim verbatim-show-probe verbatim-simulate-snp)
add_test_folder(verifier verbatim_simulator)

add_subdirectory(pss)
add_subdirectory(guest)

add_test(NAME HardwareScript.AgainstAMockCluster
  COMMAND python3 -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR}/vm-images)
set_tests_properties(HardwareScript.AgainstAMockCluster
  PROPERTIES ENVIRONMENT VERBATIM_BIN=${PROJECT_BINARY_DIR}/bin TIMEOUT 300)
