#pragma once

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "initdata/source.h"
#include "policy/audit/baseline.h"
#include "policy/audit/listed_containers.h"

namespace verbatim::review {

// One thing that a document says. All but `value` is quoted already where it is the document's.
struct Fact {
  // Whether genpolicy writes it for every pod, and as what.
  enum class Usual { kNo, kCapability, kMount, kSetting };

  std::string label;
  std::string value;
  bool is_text = false;          // Raw bytes, rather than JSON or prose.
  std::string remark;            // What is known of its enforcement.
  bool is_remark_plain = false;  // It says only what a reader takes for granted under these rules.
  Usual usual = Usual::kNo;
};

struct Topic {
  std::string heading;
  std::vector<Fact> facts;
  std::set<std::string_view> missing;  // Of the fields that genpolicy always writes.
  bool is_of_rules = false;            // Rather than of their data.
};

// A finding of the audit, in a form that does not depend on the containers' order.
struct Risk {
  const policy::audit::FindingKind* kind;
  std::string text;
  policy::audit::FindingKey key;

  const std::string& container() const { return key[2]; }

  auto operator<=>(const Risk&) const = default;
};

// A document, taken apart so that two can be compared.
struct Meaning {
  std::string rules;  // What they are, in a phrase.
  bool has_known_rules = false;
  bool is_understood = false;  // They are known, or under the guard.
  std::string rules_text;      // The policy without its data or its hardening.
  std::vector<Topic> topics;   // All of policy_data, and the rules' defaults. Headings differ.
  rego::Value data;            // policy_data, to catch a change that no topic shows.
  initdata::Entries other_entries;
  std::vector<Risk> findings;
};

// Give two documents that are to be compared the same `memory`. Throws as the audit does.
Meaning meaning_of(const initdata::Source& source, policy::audit::ContainerMemory& memory);

}  // namespace verbatim::review
