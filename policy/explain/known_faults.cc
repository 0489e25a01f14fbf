#include "policy/explain/known_faults.h"

#include <fmt/core.h>

#include "base/escape.h"
#include "policy/model/disagreements.h"
#include "policy/model/environment.h"
#include "policy/regex/regex.h"
#include "policy/values.h"

namespace verbatim::policy {
namespace {

void name(const model::Disagreement& disagreement, Cause& cause) {
  cause.problem = disagreement.problem;
  cause.change = disagreement.change;
}

// Whether the request has what the kubelet could have made of the listed value.
bool is_filled_in(const Cause& cause, const model::Container& container) {
  std::string_view found = text_of(cause.found);
  std::string_view listed = text_of(cause.wanted);
  std::optional<std::string_view> variable;
  if (cause.field.find(".Env[") != std::string::npos) {
    variable = variable_name(listed);
    if (variable_name(found) != *variable) return false;
    found = variable_value(found);
    listed = variable_value(listed);
  } else if (cause.field.find("OCI.Process.Args[") == std::string::npos) {
    return false;
  }
  if (found == listed || !model::is_composed(listed, container, variable)) return false;
  const auto shape =
      regex::Regex::compile(model::shape_of(model::parts_of(listed, container, variable)));
  return shape && shape->is_match(found);
}

// Kata 3.29 and 3.30 look for ".." with its dots unescaped.
void name_two_characters(Cause& cause) {
  if (cause.statement.find(R"x("(^|/)..($|/)")x") == std::string::npos) return;
  const auto parts = regex::Regex::compile("(?:^|/)(..)(?:$|/)")->find_all(text_of(cause.found), 1);
  if (parts.empty() || text_of(cause.found).find("..") != std::string_view::npos) return;
  cause.problem = fmt::format(
      R"(the rule means to deny "..", but its dots are not escaped, so it denies {} and any other two characters)",
      quote(parts[0][1]));
  cause.change = "rename that file or folder, or use the rules of Kata 3.31 or later";
}

}  // namespace

void name_known_fault(const model::Container* container, Cause& cause) {
  name_two_characters(cause);
  if (container == nullptr || !cause.wanted_from.starts_with(kPolicyData)) return;
  if (cause.field == "process.NoNewPrivileges" && !cause.found.is_truthy()) {
    name(model::kExecWithoutNoNewPrivileges, cause);
  } else if (is_filled_in(cause, *container)) {
    name(model::kComposedValue, cause);
  } else if (cause.field.ends_with("OCI.Process.Cwd") && cause.found.is_defined()) {
    // Nothing in a request shows whether the folder is the pod's or the image's.
    cause.change = fmt::format("{}. If the pod sets it, {}", model::kWorkingFolderIgnored.problem,
                               model::kWorkingFolderIgnored.change);
  } else if (cause.wanted_from.starts_with("policy_data.common.") &&
             cause.wanted_from.ends_with("_caps")) {
    cause.change = fmt::format(
        "if the pod's securityContext is as genpolicy saw it, set {} in genpolicy's settings to "
        "what "
        "this node's runtime gives, and generate again",
        cause.wanted_from.substr(std::string_view("policy_data.").size()));
  }
}

}  // namespace verbatim::policy
