# The C++ headers that are installed. An installed header is a promise to keep its names, so a new
# one is added only on purpose.

# The interface that docs/guides/embedding.md recommends.
set(recommended_headers
  base/error.h base/file.h base/hex.h base/json.h
  initdata/source.h
  policy/agent.h policy/loopholes.h policy/request_log.h
  policy/audit/audit.h
  policy/explain/explainer.h
  policy/harden/harden.h
  verifier/render.h verifier/verify.h)

# What those include, and what else version 0.1.0 installed.
set(supporting_headers
  base/base64.h base/byte_reader.h base/descriptor.h base/digest.h base/escape.h base/json_events.h
  base/spawn.h base/text.h base/utf8.h
  compat/audit_pattern_names.h compat/policy_data_names.h compat/verifier_names.h
  initdata/annotation.h initdata/disk_image.h initdata/document.h initdata/form.h initdata/gzip.h
  initdata/measured.h initdata/pack.h initdata/pod_source.h initdata/rewrite.h
  initdata/source_json.h initdata/tee_field.h
  initdata/toml/parser.h initdata/toml/scalar.h initdata/toml/scanner.h initdata/toml/string.h
  manifest/base64_edit.h manifest/edit.h manifest/layout.h manifest/node.h manifest/readers.h
  manifest/tree_builder.h manifest/typed.h manifest/workload.h manifest/yaml_parser.h
  policy/listed_variables.h policy/policy_data.h policy/request.h policy/state_patch.h
  policy/values.h
  policy/audit/decoders.h policy/audit/finding.h policy/audit/patterns.h policy/audit/report.h
  policy/audit/sarif.h
  policy/diagnosis/candidate.h policy/diagnosis/compare.h policy/diagnosis/diagnosis.h
  policy/diagnosis/operand.h policy/diagnosis/place.h
  policy/explain/denial.h policy/explain/explanation.h policy/explain/message.h
  policy/explain/wording.h
  policy/harden/known_rules.h
  policy/regex/ascii_matcher.h policy/regex/automaton.h policy/regex/char_class.h
  policy/regex/code_set.h policy/regex/cursor.h policy/regex/examples.h policy/regex/letter_case.h
  policy/regex/named_class.h policy/regex/parse.h policy/regex/parse_class.h
  policy/regex/parse_escape.h policy/regex/property.h policy/regex/regex.h policy/regex/search.h
  policy/regex/shortcuts.h policy/regex/size_limit.h policy/regex/tree.h policy/regex/tree_matcher.h
  policy/regex/unicode.h
  policy/rego/ast.h policy/rego/code.h policy/rego/compiler.h policy/rego/dialect.h
  policy/rego/document.h policy/rego/evaluation_error.h policy/rego/evaluator.h
  policy/rego/fingerprint.h policy/rego/lexer.h policy/rego/limits.h policy/rego/location.h
  policy/rego/machine.h policy/rego/names.h policy/rego/number.h policy/rego/operators.h
  policy/rego/outline.h policy/rego/parser.h policy/rego/patterns.h policy/rego/plan.h
  policy/rego/policy.h policy/rego/rule_kind.h policy/rego/schedule.h policy/rego/scopes.h
  policy/rego/shortcuts.h policy/rego/statement_order.h policy/rego/stepper.h
  policy/rego/string_index.h policy/rego/value.h policy/rego/value_json.h
  policy/rego/builtins/builtins.h
  verifier/boot/firmware.h verifier/boot/guest.h verifier/boot/registers.h
  verifier/boot/snp_launch.h verifier/boot/tdx_launch.h
  verifier/event_log.h verifier/kbs_request.h verifier/token.h
  verifier/appraise.h verifier/certificate_checks.h verifier/check.h verifier/collateral.h
  verifier/evidence.h verifier/evidence_text.h verifier/expectations.h verifier/inspect.h
  verifier/json_member.h verifier/memo.h verifier/mismatch.h verifier/openssl.h verifier/pem.h
  verifier/public_key.h verifier/timestamp.h verifier/trust_material.h verifier/trust_roots.h
  verifier/vtpm.h verifier/x509.h
  verifier/snp/appraise.h verifier/snp/authenticate.h verifier/snp/certificate_table.h
  verifier/snp/chain.h verifier/snp/fields.h verifier/snp/leaf.h verifier/snp/product.h
  verifier/snp/report.h verifier/snp/verify.h
  verifier/tdx/authenticate.h verifier/tdx/documents.h verifier/tdx/grade.h verifier/tdx/pck.h
  verifier/tdx/quote.h verifier/tdx/verify.h)

# Released paths whose header is now in compat/.
set(forwarding_headers
  policy/audit/checks.h policy/audit/made_up_request.h policy/audit/trial.h
  policy/diagnosis/way.h
  policy/harden/added_rules.h policy/harden/notes.h
  verifier/basis.h)

function(install_headers source_folder)
  foreach(header IN LISTS ARGN)
    cmake_path(GET header PARENT_PATH folder)
    install(FILES ${source_folder}/${header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/verbatim/${folder})
  endforeach()
endfunction()
install_headers(${PROJECT_SOURCE_DIR} ${recommended_headers} ${supporting_headers})
install_headers(${PROJECT_SOURCE_DIR}/compat ${forwarding_headers})
