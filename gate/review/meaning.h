#pragma once

#include <string>
#include <utility>
#include <vector>

#include "initdata/source.h"

namespace verbatim::gate {

// One thing that a document says. All but `value` is quoted already where it is the document's.
struct Fact {
  std::string label;
  std::string value;
  bool is_text = false;  // Raw bytes, rather than JSON or prose.
  std::string remark;    // What is known of its enforcement.
};

struct Topic {
  std::string heading;
  std::vector<Fact> facts;
};

// A document, taken apart so that two can be compared.
struct Meaning {
  std::string rules;  // What they are, in a phrase.
  bool has_known_rules = false;
  std::string rules_text;     // The policy without its data.
  std::vector<Topic> topics;  // All of policy_data, and the rules' defaults. Headings differ.
  initdata::Entries other_entries;
  std::vector<std::string> findings;
  std::vector<std::string> high_findings;  // Their ids.
};

// Throws BadInput and CannotDecide, as the audit does.
Meaning meaning_of(const initdata::Source& source);

}  // namespace verbatim::gate
