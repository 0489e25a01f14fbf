add_library(verbatim_pss
  check.cc field.cc manifest_pods.cc partial_pod.cc pod.cc record.cc standard.cc
  cluster/dry_run.cc cluster/inventory.cc cluster/kubectl.cc
  classify/image.cc classify/model.cc classify/patch.cc classify/rules.cc
  change/audit_log.cc change/edits.cc change/evidence.cc change/fix.cc change/helm_values.cc
  change/json_stream.cc change/kustomization.cc change/origins.cc change/plan.cc change/ramp.cc
  change/repository.cc change/source.cc change/texts.cc change/workspace.cc)
target_link_libraries(verbatim_pss
  PUBLIC verbatim_manifest verbatim_verifier
  PRIVATE PkgConfig::RE2 ZLIB::ZLIB)
