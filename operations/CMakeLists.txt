# It must never link verbatim_gate_authority, since the MCP server links this.
add_library(verbatim_operations
  audit.cc decide.cc declared_pod.cc diff.cc explain.cc guest_controls.cc harden.cc measure.cc
  pin_images.cc strict.cc verify.cc verify_with_gate.cc)
target_link_libraries(verbatim_operations PUBLIC verbatim_gate verbatim_kata verbatim_pss)
