add_library(verbatim_harden added_rules.cc harden.cc known_rules.cc notes.cc)
target_link_libraries(verbatim_harden PUBLIC verbatim_policy)
