#include "gate/trustee.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/base64.h"
#include "base/hex.h"
#include "base/json.h"
#include "base/text.h"

namespace verbatim::gate {
namespace {

// Trustee's name for each TEE, and what its claim `init_data` holds there.
constexpr std::pair<const char*, std::string (Revision::*)() const> kTees[] = {
    {"snp", &Revision::host_data},
    {"tdx", &Revision::mr_config_id},
    {"az-snp-vtpm", &Revision::vtpm_pcr},
    {"az-tdx-vtpm", &Revision::vtpm_pcr},
};
constexpr const char* kSample = "sample";

// The lists of a guest's registers that Trustee's default CPU policy reads.
constexpr const char* kDefaultLists[] = {
    "snp_launch_measurement", "mr_td", "rtmr_1", "rtmr_2", "measurement", "snp_pcr11", "tdx_pcr11"};

// Trustee's `configuration` has fallbacks that pass without any reference value. Its default policy
// leaves `sourced_data` unused, so this claim can be appended, and no other branch gets round it.
constexpr std::string_view kAttestationRules = R"(
# Written by `verbatim gate export`. Append it to Trustee's CPU policy.
# 2 is affirming. 96 is contraindicated, and makes the whole appraisal so.
sourced_data := 2 if {{
	verbatim_approved
	guests := query_reference_value({guests})
	is_array(guests)
	some guest in guests
	verbatim_is_guest(input, guest)
}} else := 96

verbatim_approved if {{
	workloads := query_reference_value({expiring})
	is_array(workloads)
	some workload in workloads
	verbatim_is_workload(input, workload)
}}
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
	some guest in verbatim_guests
	verbatim_is_guest(evidence, guest)
	some workload in verbatim_workloads
	verbatim_is_workload(evidence, workload)

	# A workload gets the repository of its own name, and shares "default" with the others.
	data["resource-path"][0] in {workload.name, "default"}
}
)";

constexpr std::string_view kSharedRules = R"(
verbatim_is_workload(evidence, workload) if {
	verbatim_is_in_time(workload)
	some tee, digest in workload.init_data
	evidence[tee]
	evidence.init_data == digest
}

# One guest must have all of the registers. A gate without guests lists one that names none.
verbatim_is_guest(evidence, guest) if {
	verbatim_is_in_time(guest)
	every claim in guest.claims {
		object.get(evidence, claim.path, null) == claim.value
	}
}

verbatim_is_in_time(entry) if entry.until == null

verbatim_is_in_time(entry) if {
	entry.until != null
	time.now_ns() / 1000000000 < entry.until
}
)";

Json until_of(const Revision& revision) {
  return revision.until ? Json(revision.until->time_since_epoch().count()) : Json();
}

struct Claim {
  Json::Array path;
  std::string value;
  std::string default_list;  // One of kDefaultLists, or another name.
};

std::vector<Claim> claims_of(const verifier::boot::Guest& guest, bool is_azure) {
  const bool is_tdx = guest.inputs.tdx || std::ranges::any_of(guest.rtmrs, [](const auto& value) {
                        return value.has_value();
                      });
  const std::string family = is_tdx ? "tdx" : "snp";
  const std::string tee = is_azure ? fmt::format("az-{}-vtpm", family) : family;
  std::vector<Claim> claims;
  const auto add_to_body = [&](const std::string& name, const std::string& bytes) {
    claims.push_back({{tee, "quote", "body", name}, to_hex(bytes), name});
  };
  const std::string& measurement = guest.measurement.value();
  if (is_tdx) {
    add_to_body("mr_td", measurement);
  } else if (is_azure) {
    claims.push_back({{tee, "measurement"}, to_base64(measurement), "measurement"});
  } else {
    claims.push_back({{tee, "measurement"}, to_hex(measurement), "snp_launch_measurement"});
  }
  for (size_t i = 0; i < guest.rtmrs.size(); ++i) {
    if (guest.rtmrs[i]) add_to_body(fmt::format("rtmr_{}", i), *guest.rtmrs[i]);
  }
  for (const auto& [index, value] : guest.pcrs) {
    const std::string name = fmt::format("pcr{:02}", index);
    claims.push_back({{tee, "tpm", name}, to_hex(value), fmt::format("{}_{}", family, name)});
  }
  return claims;
}

class Export {
 public:
  Export(const State& state, SampleTee sample) : state_(state), sample_(sample) {
    // An empty list is sent too: it is what revokes the last value.
    for (const auto& [tee, value_of] : kTees) lists_[digests_name(tee)];
    lists_[digests_name(kSample)];
    if (state.decides_guests) {
      for (const char* name : kDefaultLists) lists_[name];
    } else {
      guests_.emplace_back(Json::Object{{"claims", Json::Array()}, {"until", Json()}});
    }
  }

  void add_workload(const Revision& revision) {
    Json::Object digests;
    for (const auto& [tee, value_of] : kTees)
      digests.emplace_back(tee, to_hex((revision.*value_of)()));
    if (sample_ == SampleTee::kInsecurelyTrusted)
      digests.emplace_back(kSample, to_base64(revision.digest));
    workloads_.emplace_back(Json::Object{
        {"name", revision.name}, {"until", until_of(revision)}, {"init_data", digests}});
    // Rules from an earlier release read only the lists, and would never let it expire.
    if (revision.until) return expiring_.push_back(workloads_.back());
    for (const auto& [tee, digest] : digests) lists_[digests_name(tee)].insert(digest.string());
  }

  void add_guest(const TrustedGuest& trusted) {
    for (const verifier::boot::Guest& guest : trusted.expected.guests) {
      Json::Array claims;
      for (const Claim& claim : claims_of(guest, trusted.expected.azure_vtpm)) {
        claims.emplace_back(Json::Object{{"path", claim.path}, {"value", claim.value}});
        if (lists_.contains(claim.default_list)) lists_[claim.default_list].insert(claim.value);
      }
      guests_.emplace_back(Json::Object{{"name", trusted.revision->name},
                                        {"until", until_of(*trusted.revision)},
                                        {"claims", std::move(claims)}});
    }
  }

  std::string reference_values() const {
    Json::Object values = {{name_of("expiring"), expiring_}, {name_of("guests"), guests_}};
    for (const auto& [name, list] : lists_)
      values.emplace_back(name, Json::Array(list.begin(), list.end()));
    const Json message = Json::Object{
        {"version", "0.1.0"}, {"type", "sample"}, {"payload", to_base64(Json(values).dump())}};
    return message.dump() + '\n';
  }

  std::string attestation_rules() const {
    std::string text =
        fmt::format(kAttestationRules, fmt::arg("guests", Json(name_of("guests")).dump()),
                    fmt::arg("expiring", Json(name_of("expiring")).dump()));
    const auto add_rule = [&](const char* tee) {
      text += fmt::format(
          "\nverbatim_approved if {{\n\tinput[{}]\n\tinput.init_data in "
          "query_reference_value({})\n}}\n",
          Json(tee).dump(), Json(digests_name(tee)).dump());
    };
    for (const auto& [tee, value_of] : kTees) add_rule(tee);
    if (sample_ == SampleTee::kInsecurelyTrusted) add_rule(kSample);
    return text.append(kSharedRules);
  }

  std::string resource_policy() const {
    return fmt::format("# Written by `verbatim gate export` at the head {}.{}{}{}{}", state_.head(),
                       kResourceRules, kSharedRules, as_rule("verbatim_workloads", workloads_),
                       as_rule("verbatim_guests", guests_));
  }

 private:
  // Registering a name overwrites it, so two gates with other audiences can share one Trustee.
  std::string name_of(std::string_view what) const {
    return fmt::format("verbatim.{}.{}", state_.audience, what);
  }
  std::string digests_name(std::string_view tee) const {
    return name_of(fmt::format("init_data.{}", tee));
  }

  // With short lines, since regorus refuses long ones. No value holds a comma.
  static std::string as_rule(std::string_view name, const Json::Array& items) {
    std::string text = fmt::format("\n{} := [\n", name);
    for (const Json& item : items)
      text += fmt::format("\t{},\n", replaced(item.dump(), "},{", "},\n\t\t{"));
    return text + "]\n";
  }

  const State& state_;
  SampleTee sample_;
  std::map<std::string, std::set<std::string>> lists_;
  Json::Array workloads_;
  Json::Array expiring_;
  Json::Array guests_;
};

}  // namespace

Files trustee_files(const State& state, const std::vector<TrustedGuest>& guests, Time now,
                    SampleTee sample) {
  Export files(state, sample);
  for (const Revision* revision : state.trusted_at(now)) {
    if (!revision->is_guest()) files.add_workload(*revision);
  }
  for (const TrustedGuest& guest : guests) files.add_guest(guest);
  return {{"reference-values.json", files.reference_values()},
          {"attestation-rules.rego", files.attestation_rules()},
          {"resource-policy.rego", files.resource_policy()}};
}

}  // namespace verbatim::gate
