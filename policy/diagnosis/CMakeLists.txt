add_library(verbatim_diagnosis candidate.cc compare.cc operand.cc place.cc search.cc)
target_link_libraries(verbatim_diagnosis PUBLIC verbatim_rego PRIVATE verbatim_regex)
