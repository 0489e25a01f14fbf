add_subdirectory(regex)
add_subdirectory(rego)
# These two take nearly all the time to decide a request.
if(NOT VERBATIM_SANITIZE)
  target_compile_options(verbatim_regex PRIVATE "$<$<CONFIG:Release>:-O3;-fno-plt>")
  target_compile_options(verbatim_rego PRIVATE "$<$<CONFIG:Release>:-O3;-fno-plt>")
endif()

add_library(verbatim_policy
  agent.cc constant_rules.cc finding_types.cc listed_variables.cc loopholes.cc policy_data.cc
  request.cc request_log.cc state_patch.cc values.cc
  model/declared_pod.cc model/disagreements.cc model/environment.cc model/fields.cc
  model/policy_data.cc)
target_link_libraries(verbatim_policy PUBLIC verbatim_rego)

add_subdirectory(diagnosis)
add_subdirectory(explain)
add_subdirectory(harden)
add_subdirectory(audit)
