#include "base/json.h"
#include "base/text.h"
#include "policy/harden/v1/v1.h"
#include "policy/model/environment.h"
#include "policy/values.h"

namespace verbatim::policy::v1 {
namespace {

// " IF {" opens a body in either dialect.
constexpr std::string_view kEnvironment = R"rego(
# These rules only take away from what the ones above allow.

# Each listed variable is there, and no name comes twice.
verbatim_environment(p_process, i_process) IF {
    p_names := [verbatim_name(entry) | some entry in p_process.Env]
    i_names := {verbatim_name(entry) | some entry in i_process.Env}
    count(i_names) == count(i_process.Env)
    every p_name in p_names {
        p_name in i_names
    }
    taken := {trim_space(name) | some name in p_names}
    every i_var in i_process.Env {
        verbatim_variable(p_process.Env, p_names, taken, i_var)
        verbatim_deliverable(i_var)
    }
}

# A listed name has its last listed value: the pod's, where the image has one too.
verbatim_variable(p_env, p_names, taken, i_var) IF {
    i_name := verbatim_name(i_var)
    listed := [p_env[i] | some i, name in p_names; name == i_name]
    verbatim_fits(listed[count(listed) - 1], i_var)
}

# genpolicy lists the runtime's two defaults after the image's values, which replace them.
verbatim_variable(p_env, p_names, taken, i_var) IF {
    i_name := verbatim_name(i_var)
    listed := [p_env[i] | some i, name in p_names; name == i_name]
    count(listed) == 2
    listed[1] in {"TERM=xterm", "HOSTNAME=$(host-name)"}
    listed[0] == i_var
}

# Another name must not become a listed one when the agent trims it.
verbatim_variable(p_env, p_names, taken, i_var) IF {
    i_name := verbatim_name(i_var)
    i_name == trim_space(i_name)
    not i_name in taken
}

# The runtime sets this for an exec with a terminal.
verbatim_variable(p_env, p_names, taken, i_var) IF {
    i_var == "TERM=xterm"
    input.process.Terminal
}
)rego";

constexpr std::string_view kValues = R"rego(
verbatim_fits(p_var, i_var) IF {
    p_var == i_var
    not verbatim_shapes[p_var]
}

verbatim_fits(p_var, i_var) IF {
    shape := replace(verbatim_shapes[p_var], "$(sandbox-name)", verbatim_pod_name)
    regex.match(shape, verbatim_value(i_var))
}

verbatim_pod_name := pattern IF {
    request := verbatim_create_request
    name := request.OCI.Annotations["io.kubernetes.cri.sandbox-name"]
    regex.match("^[a-z0-9.-]+$", name)
    pattern := replace(name, ".", "[.]")
}

# An exec does not name its pod.
verbatim_pod_name := "[a-z0-9.-]+" IF {
    input.process
}

verbatim_create_request := input IF {
    input.OCI
}

# As the agent of Microsoft's fork wraps it.
verbatim_create_request := input.base IF {
    not input.OCI
}

verbatim_name(entry) := name IF {
    parts := split(entry, "=")
    name := parts[0]
}

verbatim_value(entry) := value IF {
    value := trim_prefix(entry, concat("", [verbatim_name(entry), "="]))
}
)rego";

constexpr std::string_view kDeliverable = R"rego(
# The agent would drop any other entry.
verbatim_deliverable(i_var) IF {
    regex.match(`^[^=\x00]+=[^\x00]*$`, i_var)
}
)rego";

// regorus's trim_space is Rust's str::trim, which the agent applies.
constexpr std::string_view kDeliverableUntrimmed = R"rego(
# The agent would drop or trim any other entry.
verbatim_deliverable(i_var) IF {
    regex.match(`^[^=\x00]+=[^\x00]*$`, i_var)
    verbatim_name(i_var) == trim_space(verbatim_name(i_var))
    verbatim_value(i_var) == trim_space(verbatim_value(i_var))
}
)rego";

// All rules that leave an exec's environment unchecked have allow_var with these four parameters.
constexpr std::string_view kExec = R"rego(
# An exec has the environment of one of these containers, and never the pause container's.
verbatim_exec(p_containers) IF {
    some p_container in p_containers
    p_container.OCI.Annotations["io.kubernetes.cri.container-type"] == "container"
    verbatim_environment(p_container.OCI.Process, input.process)
    every i_var in input.process.Env {
        verbatim_listed_or_allowed(p_container.OCI.Process, i_var)
    }
}

verbatim_listed_or_allowed(p_process, i_var) IF {
    some p_var in p_process.Env
    verbatim_name(p_var) == verbatim_name(i_var)
}

verbatim_listed_or_allowed(p_process, i_var) IF {
    allow_var(p_process, input.process, i_var, "")
}
)rego";

}  // namespace

std::string shape_of(std::string_view entry, const model::PolicyData& policy_data) {
  const std::string_view value = variable_value(entry);
  const model::TextMap& patterns = policy_data.request_defaults.patterns_by_variable;
  const auto in_settings = patterns.find(variable_name(entry));
  if (value == kSettingsPlaceholder && in_settings != patterns.end()) return in_settings->second;
  std::string shape = "^";
  for (const auto& [text, placeholder] : pieces_of(value)) {
    if (placeholder == nullptr) {
      shape += model::pattern_for_text(text);
    } else {
      shape += text == kPodNamePlaceholder ? text : placeholder->shape;
    }
  }
  return shape + "$";
}

std::string rules_around(std::string_view environment, const model::TextMap& shapes,
                         rego::Dialect dialect, Hardening hardening, bool checks_exec) {
  std::string rules = std::string(kAddedHeading).append(environment).append(kValues);
  rules += hardening == Hardening::kRefuseTrimmed ? kDeliverableUntrimmed : kDeliverable;
  if (checks_exec) rules += kExec;
  rules = replaced(rules, " IF {", dialect == rego::Dialect::kV1 ? " if {" : " {");
  rules += "\n# The values that an entry with a placeholder stands for.\nverbatim_shapes := {\n";
  for (const auto& [entry, shape] : shapes) {
    rules += "    " + Json(entry).dump() + ":\n        " + Json(shape).dump() + ",\n";
  }
  return rules + "}\n\n";
}

std::string added_rules(const model::PolicyData& policy_data, rego::Dialect dialect,
                        Hardening hardening, bool checks_exec) {
  model::TextMap shapes;
  for (const model::Container& container : policy_data.containers) {
    for (const ListedVariable& variable : container.process.variables) {
      const std::string& entry = variable.entries.back();
      if (has_placeholder(variable_value(entry))) shapes[entry] = shape_of(entry, policy_data);
    }
  }
  return rules_around(kEnvironment, shapes, dialect, hardening, checks_exec);
}

}  // namespace verbatim::policy::v1
