add_library(verbatim_audit
  audit.cc container_checks.cc decoders.cc environment_checks.cc exec_checks.cc finding.cc
  guard_checks.cc honest_request.cc patterns.cc report.cc sarif.cc
  simulated_host.cc variable_checks.cc)
target_link_libraries(verbatim_audit PUBLIC verbatim_explain verbatim_harden PRIVATE verbatim_regex)
