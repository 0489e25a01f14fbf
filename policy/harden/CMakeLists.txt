# The guard's rules are a Rego file, so that they can be read and linted as one.
set(guard_rules ${PROJECT_SOURCE_DIR}/policy/guard/guard.rego)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${guard_rules})
file(READ ${guard_rules} guard_text)
file(CONFIGURE OUTPUT generated/policy/guard/guard.rego.inc CONTENT [[R"rego(@guard_text@)rego"]] @ONLY)

add_library(verbatim_harden
  harden.cc known_rules.cc rego_text.cc
  v1/added_rules.cc v1/edits.cc v1/notes.cc v2/added_rules.cc v2/notes.cc
  ../guard/facts.cc ../guard/faults.cc ../guard/file_facts.cc ../guard/guard.cc ../guard/openings.cc)
target_include_directories(verbatim_harden PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(verbatim_harden PUBLIC verbatim_policy)
