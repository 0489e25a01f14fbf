add_library(verbatim_audit
  audit.cc baseline.cc container_checks.cc context.cc decoders.cc environment_checks.cc
  exec_checks.cc file_checks.cc finding.cc guard_checks.cc honest_checks.cc honest_request.cc
  image_checks.cc listed_containers.cc own_rules.cc parts.cc patterns.cc pod_checks.cc
  process_checks.cc report.cc request_search.cc sarif.cc simulated_host.cc summary.cc
  trial_agent.cc variable_checks.cc)
target_link_libraries(verbatim_audit PUBLIC verbatim_explain verbatim_harden PRIVATE verbatim_regex)
