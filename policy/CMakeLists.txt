add_subdirectory(regex)
add_subdirectory(rego)

add_library(verbatim_policy
  agent.cc listed_variables.cc loopholes.cc policy_data.cc request.cc request_log.cc
  state_patch.cc values.cc)
target_link_libraries(verbatim_policy PUBLIC verbatim_rego)

add_subdirectory(diagnosis)
add_subdirectory(explain)
add_subdirectory(harden)
add_subdirectory(audit)
