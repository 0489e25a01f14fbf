find_package(GTest REQUIRED)
include(GoogleTest)

add_library(test_support support/files.cc support/oracle.cc support/process.cc)
target_link_libraries(test_support PUBLIC verbatim_base GTest::gtest)
target_compile_definitions(test_support PRIVATE
  VERBATIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}" VERBATIM_BINARY_DIR="${PROJECT_BINARY_DIR}")

add_library(evidence_corpus support/evidence_corpus.cc)
target_link_libraries(evidence_corpus PUBLIC test_support verbatim_verifier)

if(VERBATIM_SANITIZE)
  set(test_shim unconfined-shim)
else()
  set(test_shim verbatim-shim)
endif()
add_library(native_guest support/native_guest.cc)
target_link_libraries(native_guest PUBLIC test_support)
target_compile_definitions(native_guest PRIVATE VERBATIM_TEST_SHIM="$<TARGET_FILE:${test_shim}>")
add_dependencies(native_guest stand-in-launcher ${test_shim})

# One test program from every source file of a folder, linked with the libraries given.
function(add_test_folder folder)
  string(MAKE_C_IDENTIFIER ${folder}_tests target)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  add_executable(${target} ${sources})
  target_link_libraries(${target} PRIVATE test_support GTest::gtest_main ${ARGN})
  # Optimising the tests' own code would double the build time and gain nothing.
  target_compile_options(${target} PRIVATE -O0)
  set_target_properties(${target} PROPERTIES VERBATIM_HARNESS ON)
  gtest_discover_tests(${target} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
endfunction()

add_test_folder(base)
add_test_folder(regex verbatim_regex)
add_test_folder(manifest verbatim_manifest)
add_test_folder(initdata verbatim_initdata)
add_test_folder(rego verbatim_rego PkgConfig::YAML)
add_test_folder(policy verbatim_audit verbatim_initdata verbatim_operations)
add_test_folder(agent-shim native_guest verbatim_home verbatim_shim_parts verbatim_initdata_core)
if(VERBATIM_SANITIZE)
  target_link_libraries(agent_shim_tests PRIVATE unconfined)
endif()
add_test_folder(confine verbatim_shim_parts)
add_dependencies(policy_tests verbatim)
add_test_folder(cli verbatim_audit)
add_dependencies(cli_tests verbatim verbatim-show-probe verbatim-simulate-snp)
add_test_folder(verifier evidence_corpus verbatim_simulator)
add_test_folder(fuzz fuzz_targets)
add_test_folder(api evidence_corpus verbatim_c)
add_dependencies(api_tests verbatim)

add_test_folder(gate verbatim_gate_authority verbatim_simulator OpenSSL::Crypto)
add_dependencies(gate_tests verbatim verbatim-simulate-snp)
add_test(NAME Trustee.Real COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/gate/test_trustee.py)
set_tests_properties(Trustee.Real
  PROPERTIES ENVIRONMENT VERBATIM_BIN=${PROJECT_BINARY_DIR}/bin SKIP_RETURN_CODE 77 TIMEOUT 300)

add_subdirectory(pss)
add_subdirectory(guest)
add_subdirectory(image)

add_test(NAME HardwareScript.AgainstAMockCluster
  COMMAND python3 -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR}/vm-images)
set_tests_properties(HardwareScript.AgainstAMockCluster
  PROPERTIES ENVIRONMENT VERBATIM_BIN=${PROJECT_BINARY_DIR}/bin TIMEOUT 300)

if(NOT VERBATIM_SANITIZE)
  add_test(NAME Guide.Links
    COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/install/check_links.py ${PROJECT_SOURCE_DIR})
  add_test(NAME Guide.AuditAndHarden
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/run-genpolicy-guides ${PROJECT_BINARY_DIR}/bin)
  set_tests_properties(Guide.AuditAndHarden PROPERTIES SKIP_RETURN_CODE 77)
  add_test(NAME Install.DebianPackage
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/package ${PROJECT_BINARY_DIR})
  add_test(NAME Compat.ReleasedNames
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/compat/run ${PROJECT_BINARY_DIR})
  # For the compiler's warnings and the linter.
  add_library(released_names OBJECT compat/released_names.cc)
  target_link_libraries(released_names PRIVATE verbatim_base)
  set_tests_properties(Install.DebianPackage PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endif()
