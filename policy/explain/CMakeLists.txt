add_library(verbatim_explain denial.cc explainer.cc explanation.cc message.cc wording.cc)
target_link_libraries(verbatim_explain PUBLIC verbatim_diagnosis verbatim_policy PRIVATE verbatim_harden)
