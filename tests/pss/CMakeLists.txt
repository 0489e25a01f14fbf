add_executable(pss_tests
  audit_log_test.cc check_test.cc classify_test.cc edit_test.cc odd_objects_test.cc)
target_link_libraries(pss_tests PRIVATE test_support GTest::gtest_main verbatim_pss)
target_compile_options(pss_tests PRIVATE -O0)
set_target_properties(pss_tests PROPERTIES VERBATIM_HARNESS ON)
add_dependencies(pss_tests verbatim)
gtest_discover_tests(pss_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)

# These run the programs that install-tools provides.
function(add_pss_script name script)
  add_test(NAME ${name} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/${script})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT VERBATIM_BIN=${PROJECT_BINARY_DIR}/bin SKIP_RETURN_CODE 77 TIMEOUT 900)
endfunction()

add_pss_script(Pss.ImagesAndAMockModel test_classify.py)
add_pss_script(Pss.ChangesInGit test_fix.py)
add_pss_script(Pss.AgainstARealApiServer test_cluster.py)
# It takes longest, so it starts first.
set_tests_properties(Pss.AgainstARealApiServer PROPERTIES COST 1000)
