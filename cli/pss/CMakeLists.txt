target_sources(verbatim PRIVATE
  arguments.cc check.cc classify.cc fix.cc inventory.cc manifest_files.cc pss.cc ramp.cc report.cc)
target_link_libraries(verbatim PRIVATE verbatim_pss)

add_executable(verbatim-ask-model ask_model.cc)
target_link_libraries(verbatim-ask-model PRIVATE verbatim_http)
set_target_properties(verbatim-ask-model PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(verbatim verbatim-ask-model)
