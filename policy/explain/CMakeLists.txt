add_library(verbatim_explain
  copied_text.cc denial.cc explainer.cc explanation.cc known_faults.cc marker.cc message.cc
  unshown.cc wording.cc)
target_link_libraries(verbatim_explain PUBLIC verbatim_diagnosis verbatim_policy PRIVATE verbatim_harden)
