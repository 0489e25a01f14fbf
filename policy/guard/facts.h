#pragma once

#include "base/json.h"
#include "policy/guard/guard.h"
#include "policy/model/policy_data.h"

// policy_data, turned into the exact values and patterns that guard.rego compares a request with.
// Each function throws as with_guard() does.
namespace verbatim::policy::guard {

// The value of `strict_pod`.
Json facts_of(const model::PolicyData& data, const Settings& settings);

std::vector<std::string> notes_on(const model::PolicyData& data, const Settings& settings);

// The patterns by which the host may add a variable, beside those of Services.
model::Texts added_variable_patterns(const model::PolicyData& data);
bool has_service_links(const model::PolicyData& data, const Settings& settings);

// One container's root, storages, mounts and devices. Adds the volumes that CopyFile may fill.
Json::Object file_facts(const model::Container& container, const model::PolicyData& data,
                        const Settings& settings, std::set<std::string>& volumes);
// The sandbox's storages.
Json::Object sandbox_facts(const model::PolicyData& data, const Settings& settings);

[[noreturn]] void cannot_cover(const std::string& field, std::string_view cause);
[[noreturn]] void needs_opening(Opening opening, const std::string& cause);

inline Json matching(std::string pattern) { return Json::Object{{"matches", std::move(pattern)}}; }
inline Json array_of(const auto& items) { return Json::Array(items.begin(), items.end()); }

}  // namespace verbatim::policy::guard
