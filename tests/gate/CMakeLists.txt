add_executable(gate_tests criteria_test.cc input_test.cc review_test.cc use_test.cc world.cc)
target_link_libraries(gate_tests PRIVATE test_support GTest::gtest_main
  verbatim_gate_authority verbatim_simulator)
target_compile_options(gate_tests PRIVATE -O0)
set_target_properties(gate_tests PROPERTIES VERBATIM_HARNESS ON)
add_dependencies(gate_tests verbatim verbatim-simulate-snp)
gtest_discover_tests(gate_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
