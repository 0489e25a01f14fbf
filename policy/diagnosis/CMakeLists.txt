add_library(verbatim_diagnosis compare.cc operand.cc place.cc search.cc way.cc)
target_link_libraries(verbatim_diagnosis PUBLIC verbatim_rego PRIVATE verbatim_regex)
