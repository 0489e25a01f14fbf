add_library(verbatim_harden harden.cc known_rules.cc v1/added_rules.cc v1/edits.cc v1/notes.cc)
target_link_libraries(verbatim_harden PUBLIC verbatim_policy)
