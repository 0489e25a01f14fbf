add_library(verbatim_rego
  # Values.
  number.cc number_text.cc operators.cc value.cc value_json.cc
  # From text to code.
  fingerprint.cc
  lexer.cc parse_rules.cc parse_terms.cc names.cc schedule.cc statement_order.cc patterns.cc plan.cc
  compile_rules.cc compile_terms.cc shortcuts.cc policy.cc
  # Evaluation.
  document.cc evaluator.cc machine_bodies.cc machine_calls.cc machine_rules.cc machine_terms.cc
  outline.cc stepper.cc string_index.cc
  builtins/builtins.cc builtins/collections.cc builtins/encodings.cc builtins/formats.cc
  builtins/numbers.cc builtins/patterns.cc builtins/strings.cc)
target_link_libraries(verbatim_rego PUBLIC verbatim_base PRIVATE verbatim_regex)
