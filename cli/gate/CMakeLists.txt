add_library(verbatim_gate_commands commands.cc expect_arguments.cc propose.cc review.cc status.cc)
target_link_libraries(verbatim_gate_commands PUBLIC verbatim_operations verbatim_trust_arguments)

target_sources(verbatim PRIVATE check.cc decide.cc export.cc gate.cc setup.cc)
target_link_libraries(verbatim PRIVATE verbatim_gate_commands verbatim_gate_authority)

# Built up from the commands that a model may run. It must never link verbatim_gate_authority.
add_executable(verbatim-mcp
  mcp/main.cc mcp/reply.cc mcp/root.cc mcp/server.cc mcp/tools.cc
  ../audit.cc ../digest.cc ../explain.cc ../verify.cc
  ../memory_limit.cc ../policy_argument.cc ../source_argument.cc ../source_report.cc)
target_link_libraries(verbatim-mcp PRIVATE verbatim_gate_commands)
target_compile_definitions(verbatim-mcp PRIVATE VERBATIM_VERSION="${PROJECT_VERSION}")
set_target_properties(verbatim-mcp PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(verbatim verbatim-mcp)
