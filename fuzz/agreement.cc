#include "fuzz/agreement.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/escape.h"

namespace verbatim::fuzz {
namespace {

using Status = testing::Reply::Status;

// Where only one side refuses. Two different values are never tolerated.
struct Tolerated {
  std::string_view reference;
  std::string_view our_reason;   // Empty if it is the reference that refuses...
  std::string_view their_words;  // ...with a message that has these.
};

constexpr Tolerated kTolerated[] = {
    // Kata's own parts differ on these, so no digest would be right. See
    // docs/reference/differences.md.
    {"flate2", "gzip_members"},
    {"flate2", "gzip_trailing_bytes"},
    {"kubectl", "duplicate_key"},
    {"kubectl", "ambiguous_merge"},
    {"kubectl", "ambiguous_separator"},
    {"kubectl", "yaml_binary"},
    {"kubectl", "yaml_directive"},
    // kubectl passes over some damage: bytes that are not UTF-8, an item of a list that has no
    // kind, and whatever follows an object without a "---".
    {"kubectl", "not_utf8"},
    {"kubectl", "not_kubernetes"},
    {"kubectl", "not_yaml"},
    {"kubectl", "json_syntax"},
    // kubectl would send these on, for the API server to refuse.
    {"kubectl", "manifest_type"},
    {"kubectl", "manifest_name"},
    // What the cluster refuses starts no pod. Verbatim is no validator of manifests.
    {"kubectl", "", ""},
    // Evidence, collateral and the shim's messages must have one meaning.
    {"serde_json", "json_duplicate_key"},
    // The agent raises this limit of the released crate.
    {"regorus", "", "exceeds maximum column width"},
};

constexpr std::string_view kUndecided = "undecided: ";

std::map<std::string, std::map<std::string, size_t>>& counts() {
  static auto* const kCounts = new std::map<std::string, std::map<std::string, size_t>>;
  return *kCounts;  // Never destroyed, since it is printed at exit.
}

std::string show(const Parts& parts) {
  std::string text;
  for (const std::string& part : parts) text += "\n    " + quote(part);
  return text;
}

Finding difference(std::string_view reference, const Answer& ours, const testing::Reply& theirs) {
  return Finding(fmt::format("Verbatim {}:{}\n  {} {}:{}", ours.is_value() ? "gives" : "refuses",
                             show(ours.parts), reference,
                             theirs.status == Status::kValue   ? "gives"
                             : theirs.status == Status::kError ? "refuses"
                                                               : "crashes",
                             show(theirs.parts)));
}

Answer refusal(Answer::Kind kind, const Error& error) {
  require(!error.reason().empty() && *error.what() != '\0', "a refusal has a reason and a message");
  require_printable(error.what());
  return {kind, {error.reason(), error.what()}};
}

const Tolerated* find_tolerated(std::string_view reference, const Answer& ours,
                                const testing::Reply& theirs) {
  const auto* const found = std::ranges::find_if(kTolerated, [&](const Tolerated& entry) {
    if (entry.reference != reference) return false;
    if (!ours.is_value()) return entry.our_reason == ours.parts[0];
    return entry.our_reason.empty() && theirs.status == Status::kError &&
           theirs.parts[0].find(entry.their_words) != std::string::npos;
  });
  return found == std::end(kTolerated) ? nullptr : found;
}

}  // namespace

Answer answer_of(const std::function<Parts()>& product) {
  try {
    return {Answer::Kind::kValue, product()};
  } catch (const CannotDecide& error) {
    return refusal(Answer::Kind::kUndecided, error);
  } catch (const Error& error) {
    return refusal(Answer::Kind::kRefusal, error);
  }
}

void require_agreement(std::string_view reference, const Answer& ours,
                       const testing::Reply& theirs) {
  if (ours.kind == Answer::Kind::kUndecided) {
    count(reference, std::string(kUndecided) + ours.parts[0]);
  } else if (theirs.status == Status::kTimeout) {
    count(reference, std::string(kUndecided) + "the reference timed out");
  } else if (!ours.is_value() && theirs.status != Status::kValue) {
    count(reference, "both refuse: " + ours.parts[0]);
  } else if (ours.is_value() && theirs.status == Status::kValue && ours.parts == theirs.parts) {
    count(reference, "same value");
  } else if (const Tolerated* entry = find_tolerated(reference, ours, theirs)) {
    count(reference, entry->our_reason.empty()
                         ? fmt::format("tolerated: only it refuses{}{}",
                                       entry->their_words.empty() ? "" : ": ", entry->their_words)
                         : fmt::format("tolerated: {}", entry->our_reason));
  } else {
    throw difference(reference, ours, theirs);
  }
}

void require_warning_of_difference(std::string_view reference, const Answer& ours, bool has_warned,
                                   const testing::Reply& theirs) {
  if (!ours.is_value()) return count(reference, "Verbatim refuses");
  const bool is_same = theirs.status == Status::kValue && ours.parts == theirs.parts;
  if (!is_same && !has_warned) throw difference(reference, ours, theirs);
  count(reference, is_same ? "same value" : "differs, and Verbatim warns");
}

void require(bool holds, std::string_view property) {
  if (!holds) throw Finding("it is not true that " + std::string(property));
}

void require_same(const Parts& found, const Parts& expected, std::string_view property) {
  if (found == expected) return;
  require(false,
          fmt::format("{}\n  found:{}\n  expected:{}", property, show(found), show(expected)));
}

void require_printable(std::string_view text) {
  if (printable(text) != text) require(false, "this is safe on a terminal: " + quote(text));
}

void count(std::string_view subject, std::string_view outcome) {
  ++counts()[std::string(subject)][std::string(outcome)];
}

std::string tally() {
  std::string text;
  for (const auto& [subject, outcomes] : counts()) {
    for (const auto& [outcome, number] : outcomes) {
      text += fmt::format("{:>10}  {}: {}\n", number, subject, outcome);
    }
  }
  return text;
}

void require_few_undecided() {
  constexpr size_t kFewestToJudge = 200;
  for (const auto& [subject, outcomes] : counts()) {
    size_t total = 0;
    size_t undecided = 0;
    for (const auto& [outcome, number] : outcomes) {
      total += number;
      if (outcome.starts_with(kUndecided)) undecided += number;
    }
    require(total < kFewestToJudge || undecided * 10 <= total,
            "nine in ten comparisons with " + subject + " are decided");
  }
}

}  // namespace verbatim::fuzz
