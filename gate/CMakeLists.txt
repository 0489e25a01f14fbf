# Reading a gate, and proposing. This is all that the MCP server links.
add_library(verbatim_gate
  admission.cc approval.cc approvers.cc checkpoint.cc draft.cc gate.cc guest.cc history.cc inbox.cc
  notes.cc propose.cc records.cc repository.cc review.cc signature.cc state.cc trustee.cc)
target_link_libraries(verbatim_gate PUBLIC verbatim_verifier verbatim_review)

# Signing, accepting, and the server's hook.
add_library(verbatim_gate_authority
  authority/accept.cc authority/approve.cc authority/hook.cc authority/setup.cc)
target_link_libraries(verbatim_gate_authority PUBLIC verbatim_gate)
