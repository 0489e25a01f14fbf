// Uses every name of version 0.1.0 that has since moved. It builds against that version too.

#include <iostream>

#include "policy/audit/audit.h"
#include "policy/audit/checks.h"
#include "policy/audit/made_up_request.h"
#include "policy/diagnosis/way.h"
#include "policy/harden/added_rules.h"
#include "policy/harden/notes.h"
#include "policy/loopholes.h"
#include "policy/policy_data.h"
#include "verifier/verify.h"

namespace {

using namespace verbatim;
using namespace verbatim::policy;

constexpr std::string_view kPolicy = R"rego(package agent_policy
CreateContainerRequest := true
ExecProcessRequest := true
SetPolicyRequest := true
policy_data := {
  "containers": [{"OCI": {
    "Annotations": {"io.kubernetes.cri.container-name": "web"},
    "Root": {"Path": "/root"},
    "Process": {"Args": ["sh"], "Env": ["A=1", "A=2", "N=$(node-name)"]}}}],
  "request_defaults": {"CreateContainerRequest": {
    "allow_env_regex": ["^B=x$"], "allow_env_regex_map": {"C": "^y$"}}}}
)rego";

int failures = 0;

void expect(bool holds, std::string_view what) {
  if (holds) return;
  std::cerr << "wrong: " << what << '\n';
  ++failures;
}

void use_policy_data(const rego::Value& data, const rego::Value& container) {
  expect(container_name(container) == "web" && !is_pause_container(container), "container_name");
  expect(listed_variables(container).at(0).entries.size() == 2, "listed_variables");
  expect(pattern_in_settings(data, "C").as_string() == "^y$", "pattern_in_settings");
  expect(added_rules(data, rego::Dialect::kV1, Hardening::kExact, false).starts_with(kAddedHeading),
         "added_rules");
  expect(notes_on(data, Hardening::kExact).size() == 1, "notes_on");
  expect(!audit::has_layers(container), "has_layers");
  const rego::Value create = audit::made_up_requests(data, container).at(0);
  expect(audit::with_honest_environment(create, data, container) == create, "made_up_requests");
  expect(audit::with_other_id(create) != create, "with_other_id");
  expect(audit::filled_in("$(node-name)", create) == "node", "filled_in");
  expect(audit::pulled_image(create, "x")["source"].as_string() == "x", "pulled_image");
}

void use_trial(const rego::Outline& outline, const rego::Value& data) {
  std::vector<audit::Finding> findings;
  audit::Trial trial(outline.policy(), data, 0, findings);
  expect(trial.has_request() && trial.policy_data() == data, "Trial");
  expect(trial.environment() == std::vector<std::string>{"A=2", "N=node"}, "Trial::environment");
  expect(trial.admits(trial.with_environment({})) && trial.admits(trial.executing({})) &&
             audit::admits(outline.policy(), trial.creating(trial.in_pod_with(kPodName, "p"))),
         "Trial::admits");
  expect(trial.claim("env_addable", "", trial.with_entry("B=x")), "Trial::claim");
  trial.note("env_blank_name", "", "B");
  expect(findings.at(1).kind == &audit::finding_kind("env_blank_name"), "Trial::note");

  const std::vector<audit::Pattern> patterns = audit::environment_patterns(outline, data);
  expect(check_environment(trial, patterns).at(0).example == "B=x", "check_environment");
  expect(check_variable(trial, listed_variables(trial.container())[0], patterns, {}).name == "A",
         "check_variable");
  check_creation(trial);
  expect(findings.back().kind->id == "container_repeatable", "check_creation");
  check_exec(trial);
  expect(findings.back().kind->id == "exec_env_unchecked", "check_exec");
}

// A member added to one of these would break such a program.
void take_structs_apart(const rego::Outline& outline) {
  const auto [fingerprint, name, hardening] = recognise(outline);
  expect(fingerprint.size() == 64 && !name && hardening == Hardening::kNone, "recognise");
  const auto [id, message, example] = find_loopholes(std::string(kPolicy)).at(0);
  const auto [kind_id, severity, summary] = audit::finding_kind(id);
  expect(kind_id == "policy_replaceable" && severity == audit::Severity::kHigh, "finding_kind");
}

}  // namespace

int main() try {
  const rego::Outline outline{rego::Policy(kPolicy)};
  const rego::Value data = policy_data_of(outline.policy());
  use_policy_data(data, data["containers"].values()[0]);
  use_trial(outline, data);
  take_structs_apart(outline);
  expect(diagnosis::Way::none().distance == diagnosis::kNoBound, "Way");
  const verifier::Context context = {.roots = verifier::TrustRoots::pinned()};
  const verifier::Basis basis = basis_for(verifier::Evidence{}, context);
  expect(&basis.roots == &context.roots, "Basis");
  if (failures == 0) std::cout << "the released names work\n";
  return failures;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
