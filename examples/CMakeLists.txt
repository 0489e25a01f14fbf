add_executable(verbatim-show-probe show_probe.cc)
target_link_libraries(verbatim-show-probe PRIVATE verbatim_environment verbatim_policy)
set_target_properties(verbatim-show-probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# For the compiler's warnings and the linter. embed/ itself builds against an installed Verbatim.
add_library(embedding_example OBJECT embed/host_data.cc)
target_link_libraries(embedding_example PRIVATE verbatim_base)
