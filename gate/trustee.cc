#include "gate/trustee.h"

#include <fmt/core.h>

#include <set>

#include "base/base64.h"
#include "base/hex.h"
#include "base/json.h"

namespace verbatim::gate {
namespace {

// Trustee's name for each TEE, and what its claim `init_data` holds there.
constexpr std::pair<const char*, std::string (Revision::*)() const> kTees[] = {
    {"snp", &Revision::host_data},
    {"tdx", &Revision::mr_config_id},
    {"az-snp-vtpm", &Revision::vtpm_pcr},
    {"az-tdx-vtpm", &Revision::vtpm_pcr},
};

// Trustee's `configuration` has fallbacks that pass without any reference value. Its default policy
// leaves `sourced_data` unused, so this claim can be appended, and no other branch gets round it.
constexpr std::string_view kAttestationRules = R"(
# Written by `verbatim gate export`. Append it to Trustee's CPU policy.
# 2 is affirming. 96 is contraindicated, and makes the whole appraisal so.
sourced_data := 2 if {
	verbatim_approved
} else := 96
)";

constexpr std::string_view kResourceRules = R"(
package policy

import rego.v1

default allow := false

allow if {
	data.plugin == "resource"
	every submod in input.submods {
		submod["ear.status"] == "affirming"
	}
	evidence := input.submods.cpu0["ear.veraison.annotated-evidence"]
	some name, digests in verbatim_workloads
	some tee, digest in digests
	evidence[tee]
	evidence.init_data == digest

	# A workload gets the repository of its own name, and shares "default" with the others.
	data["resource-path"][0] in {name, "default"}
}
)";

// Registering a name overwrites it, so two gates with other audiences can share one Trustee.
std::string reference_name(const State& state, std::string_view tee) {
  return fmt::format("verbatim.{}.init_data.{}", state.audience, tee);
}

// An empty list is sent too: it is what revokes the last digest.
std::string reference_values(const State& state) {
  Json::Object lists;
  for (const auto& [tee, value_of] : kTees) {
    std::set<std::string> values;
    for (const auto& [name, revision] : state.workloads) {
      values.insert(to_hex((revision.*value_of)()));
    }
    lists.emplace_back(reference_name(state, tee), Json::Array(values.begin(), values.end()));
  }
  const Json message = Json::Object{
      {"version", "0.1.0"}, {"type", "sample"}, {"payload", to_base64(Json(lists).dump())}};
  return message.dump() + '\n';
}

std::string attestation_rules(const State& state) {
  std::string text(kAttestationRules);
  for (const auto& [tee, value_of] : kTees) {
    text += fmt::format(
        "\nverbatim_approved if {{\n\tinput[{}]\n\tinput.init_data in "
        "query_reference_value({})\n}}\n",
        Json(tee).dump(), Json(reference_name(state, tee)).dump());
  }
  return text;
}

std::string resource_policy(const State& state) {
  std::string text = fmt::format("# Written by `verbatim gate export` at transition {}.{}",
                                 state.head(), kResourceRules);
  text += "\nverbatim_workloads := {\n";
  for (const auto& [name, revision] : state.workloads) {
    Json::Object digests;
    for (const auto& [tee, value_of] : kTees) {
      digests.emplace_back(tee, to_hex((revision.*value_of)()));
    }
    text += fmt::format("\t{}: {},\n", Json(name).dump(), Json(digests).dump());
  }
  return text + "}\n";
}

}  // namespace

Files trustee_files(const State& state) {
  return {{"reference-values.json", reference_values(state)},
          {"attestation-rules.rego", attestation_rules(state)},
          {"resource-policy.rego", resource_policy(state)}};
}

}  // namespace verbatim::gate
