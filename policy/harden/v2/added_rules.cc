#include <fmt/core.h>

#include <algorithm>

#include "policy/harden/rego_text.h"
#include "policy/harden/v1/v1.h"
#include "policy/harden/v2/v2.h"
#include "policy/values.h"

namespace verbatim::policy::v2 {
namespace {

using model::ExpectedVariable;

constexpr std::string_view kManifestRule = "verbatim_manifest";

constexpr std::string_view kEnvironment = R"rego(
# These rules only take away from what the ones above allow.

# Each listed variable ends up with its approved value. The agent keeps the last entry of a name.
verbatim_environment(p_process, i_process) IF {
    some index, p_container in policy_data.containers
    p_container.OCI.Process.Env == p_process.Env
    listed := verbatim_variables[index]
    last := object.union_n([{verbatim_name(entry): place} | some place, entry in i_process.Env])
    missing := object.remove(listed, last)
    every wanted in missing {
        wanted.optional
    }
    taken := {trim_space(name) | some name in object.keys(listed)}
    every place, i_var in i_process.Env {
        is_last := place == last[verbatim_name(i_var)]
        verbatim_variable(listed, taken, is_last, i_var)
        verbatim_deliverable(i_var)
    }
}

verbatim_variable(listed, taken, is_last, i_var) IF {
    is_last
    i_name := verbatim_name(i_var)
    some p_var in listed[i_name].approved
    verbatim_fits(p_var, i_var)
}

# containerd sends the image's entry first, and then the pod's.
verbatim_variable(listed, taken, is_last, i_var) IF {
    not is_last
    i_name := verbatim_name(i_var)
    i_var in listed[i_name].earlier
}

verbatim_variable(listed, taken, is_last, i_var) IF {
    is_last
    i_name := verbatim_name(i_var)
    listed[i_name].or_service
    regex.match(verbatim_services, i_var)
}

# Another name must not become a listed one when the agent trims it.
verbatim_variable(listed, taken, is_last, i_var) IF {
    is_last
    i_name := verbatim_name(i_var)
    i_name == trim_space(i_name)
    not i_name in taken
}

# The runtime sets this for an exec with a terminal.
verbatim_variable(listed, taken, is_last, i_var) IF {
    i_var == "TERM=xterm"
    input.process.Terminal
}
)rego";

// genpolicy's rules allow a value that the kubelet has filled in only beside a placeholder, or
// for a name that one of their patterns for Services takes.
std::optional<std::string> shape_with_reference(const std::string& entry,
                                                const model::Container& container) {
  const auto parts = model::parts_of(variable_value(entry), container, variable_name(entry));
  const bool has_reference =
      std::ranges::count(parts, model::ValuePart::Kind::kReference, &model::ValuePart::kind) > 0;
  const bool may_be_filled =
      has_placeholder(variable_value(entry)) || model::is_service_variable(variable_name(entry));
  if (!has_reference || !may_be_filled) return std::nullopt;
  return model::shape_of(parts);
}

bool is_denied_by_v1(const ExpectedVariable& variable, const ListedVariable& listed,
                     const model::Container& container, const Manifest& manifest) {
  // containerd replaces its own defaults in place, so these come once.
  const bool comes_once = variable.name == "PATH" || variable.name == "HOSTNAME" ||
                          (variable.name == "TERM" && container.process.terminal);
  const std::string& last = listed.entries.back();
  return (variable.is_set_by_image && variable.is_set_by_pod && !comes_once) ||
         (variable.is_set_by_pod && std::ranges::count(variable.approved, last) == 0) ||
         variable.may_be_absent || is_replaced_by_service(variable, manifest) ||
         shape_with_reference(last, container);
}

Json variables_of(const model::Container& container, const model::PolicyData& policy_data,
                  const Manifest& manifest, model::TextMap& shapes) {
  Json::Object variables;
  for (const ExpectedVariable& variable : expected_variables(container, manifest)) {
    const auto& [approved, earlier] = std::tie(variable.approved, variable.earlier);
    Json::Object facts = {{"approved", Json::Array(approved.begin(), approved.end())}};
    if (!earlier.empty())
      facts.emplace_back("earlier", Json::Array(earlier.begin(), earlier.end()));
    if (variable.is_optional) facts.emplace_back("optional", true);
    if (is_replaced_by_service(variable, manifest)) facts.emplace_back("or_service", true);
    variables.emplace_back(variable.name, std::move(facts));
    for (const std::string& entry : approved) {
      if (std::optional<std::string> shape = shape_with_reference(entry, container)) {
        shapes[entry] = std::move(*shape);
      } else if (has_placeholder(variable_value(entry))) {
        shapes[entry] = v1::shape_of(entry, policy_data);
      }
    }
  }
  return variables;
}

}  // namespace

bool is_replaced_by_service(const ExpectedVariable& variable, const Manifest& manifest) {
  const auto is_of = [&](const std::string& service) {
    return variable.name.starts_with(service + "_PORT") ||
           variable.name.starts_with(service + "_SERVICE_");
  };
  return variable.yields_to_service &&
         (is_of("KUBERNETES") || (manifest && std::ranges::any_of(manifest->services, is_of)));
}

bool needs_correction(const model::PolicyData& policy_data, const Manifest& manifest) {
  return std::ranges::any_of(policy_data.containers, [&](const model::Container& container) {
    const ListedVariable* listed = container.process.variables.data();
    return std::ranges::any_of(expected_variables(container, manifest), [&](const auto& variable) {
      return is_denied_by_v1(variable, *listed++, container, manifest);
    });
  });
}

std::string with_hardening(const rego::Outline& stock, Hardening hardening,
                           const Manifest& manifest) {
  const model::PolicyData policy_data(stock.policy());
  if (!needs_correction(policy_data, manifest)) return v1::with_hardening(stock, hardening, {});
  model::TextMap shapes;
  Json::Array variables;
  for (const model::Container& container : policy_data.containers) {
    variables.push_back(variables_of(container, policy_data, manifest, shapes));
  }
  return v1::with_rules(stock, [&](bool checks_exec) {
    return fmt::format(
        "{}verbatim_services := {}\n\n# For each of policy_data.containers.\n"
        "verbatim_variables := {}\n\n# What they were made from, beside policy_data.\n{} := {}\n\n",
        v1::rules_around(kEnvironment, shapes, stock.policy().dialect(), hardening, checks_exec),
        as_rego("^(?:" + model::service_entries(true) + ")$"), as_rego(variables), kManifestRule,
        as_rego(to_json(manifest)));
  });
}

Manifest manifest_in(const rego::Outline& outline) {
  if (outline.rule_named(kManifestRule) == nullptr) return std::nullopt;
  try {
    return model::declared_pod_from(json_of(constant_of(outline.policy(), kManifestRule)));
  } catch (const BadInput&) {
    return std::nullopt;  // Then these rules are not made again, and so stay unknown.
  }
}

}  // namespace verbatim::policy::v2
