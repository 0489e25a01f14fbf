add_library(verbatim_command_line command_line.cc output.cc)
target_link_libraries(verbatim_command_line PUBLIC verbatim_base PRIVATE CLI11::CLI11)

add_executable(verbatim
  digest.cc
  eval.cc
  initdata.cc
  replay.cc
  run.cc
  main.cc
  memory_limit.cc
  source_argument.cc
  source_report.cc
  verify.cc
)
target_link_libraries(verbatim PRIVATE
  verbatim_command_line
  verbatim_environment
  verbatim_initdata
  verbatim_policy
  verbatim_verifier
)
target_compile_definitions(verbatim PRIVATE VERBATIM_VERSION="${PROJECT_VERSION}")
set_target_properties(verbatim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_executable(verbatim-simulate-snp simulate_snp.cc source_argument.cc)
target_link_libraries(verbatim-simulate-snp PRIVATE verbatim_command_line verbatim_simulator)
target_compile_definitions(verbatim-simulate-snp PRIVATE VERBATIM_VERSION="${PROJECT_VERSION}")
set_target_properties(verbatim-simulate-snp PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
