add_subdirectory(regex)
add_subdirectory(rego)

add_library(verbatim_policy agent.cc loopholes.cc request.cc request_log.cc state_patch.cc)
target_link_libraries(verbatim_policy PUBLIC verbatim_rego)
