#include "gate/review/review.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/escape.h"
#include "base/hex.h"
#include "gate/admission.h"
#include "gate/refusal.h"
#include "gate/review/changes.h"
#include "gate/review/diff.h"

namespace verbatim::gate {
namespace {

using enum Page::Mark;

void show_request(const Proposal& proposal, const State& state, Page& page) {
  const Request& request = proposal.request;
  const auto field = [&](std::string_view name, std::string_view value) {
    page.line(kSame, fmt::format("{:<12} {}", name, value));
  };
  page.section("Review: " + request.summary());
  field("transition", request.id());
  field("predecessor", request.predecessor);
  field("gate", request.gate);
  field("audience", request.audience);
  field("proposer", request.proposer);
  field("needs",
        fmt::format("{} of {} approvers", state.approvers.threshold, state.approvers.people()));
  field("versions", fmt::format("format {}, renderer {}", kFormat, kRendererVersion));
  if (!proposal.note.empty()) page.value(kSame, "the proposer claims", proposal.note);
}

std::vector<std::string> lines_about(const Approvers& approvers) {
  std::vector<std::string> lines = {
      fmt::format("a change needs {} of {}", approvers.threshold, approvers.people())};
  for (const Signer& signer : approvers.signers) {
    lines.push_back(fmt::format("{}: {} {}", fmt::join(signer.names, ", "), signer.key_type,
                                signer.fingerprint()));
  }
  return lines;
}

void show_digests(const Proposal& proposal, const State& state, Page& page) {
  const Request& request = proposal.request;
  page.section("Trusted digest");
  if (const auto old = state.workloads.find(request.name); old != state.workloads.end()) {
    const Revision& revision = old->second;
    page.line(kRemoved,
              fmt::format("{} {}", name_of(revision.request.algorithm), to_hex(revision.digest)));
    for (const auto& [name, other] : state.workloads) {
      if (name == request.name || other.digest != revision.digest) continue;
      page.line(kRemark, "it STAYS TRUSTED as the workload " + name);
    }
  }
  if (!request.has_document()) return;
  page.line(kAdded, fmt::format("{} {}", name_of(request.algorithm),
                                to_hex(digest(request.algorithm, proposal.content))));
  if (request.is_bare_policy) {
    page.line(kRemark, "this is a bare policy; today's Kata measures only init-data");
  }
}

// What an earlier release accepted must stay replaceable, even if this one cannot read it.
Meaning meaning_of_accepted(const Revision& revision) {
  try {
    return meaning_of(parse_document(revision.request, revision.content));
  } catch (const Error& error) {
    if (error.reason() == "memory_limit") throw;
    return {.rules = fmt::format("a document that cannot be judged ({})", error.reason())};
  }
}

void show_rules(const Meaning& before, const Meaning& after, bool is_new, Page& page) {
  page.section("Rules");
  if (before.rules != after.rules && !is_new) page.line(kRemoved, before.rules);
  page.line(before.rules == after.rules ? kSame : kAdded, after.rules);
  page.line(kSame,
            after.has_known_rules
                ? "Values below are what the policy lists. One is known to be enforced "
                  "only where it says so."
                : "NOTHING below is known to be enforced: such rules may ignore their data.");
  if (after.has_known_rules && (is_new || before.rules != after.rules)) return;
  page.section("Lines of the rules");
  show_changed_lines(before.rules_text, after.rules_text, page);
}

void show_topics(const Meaning& before, const Meaning& after, Page& page) {
  for (const Topic& topic : before.topics) {
    if (std::ranges::count(after.topics, topic.heading, &Topic::heading) > 0) continue;
    page.section(topic.heading + " (removed)");
    show_change(topic.facts, {}, page);
  }
  for (const Topic& topic : after.topics) {
    const auto old = std::ranges::find(before.topics, topic.heading, &Topic::heading);
    const bool is_new = old == before.topics.end();
    page.section(topic.heading + (is_new ? " (new)" : ""));
    show_change(is_new ? std::vector<Fact>() : old->facts, topic.facts, page);
  }
}

void show_entries(const initdata::Entries& before, const initdata::Entries& after, Page& page) {
  for (const auto& [key, text] : before) {
    if (after.contains(key)) continue;
    page.section("Init-data key " + quote(key) + " (removed)");
    page.value(kRemoved, "text", text);
  }
  for (const auto& [key, text] : after) {
    const auto old = before.find(key);
    page.section("Init-data key " + quote(key) + (old == before.end() ? " (new)" : ""));
    if (old == before.end()) {
      page.value(kAdded, "text", text);
    } else {
      show_changed_lines(old->second, text, page);
    }
  }
}

void show_findings(const Meaning& before, const Meaning& after, Page& page) {
  page.section("Audit findings, gained (+) and lost (-)");
  if (before.findings == after.findings) page.line(kSame, "none is gained or lost");
  show_change(before.findings, after.findings, page);
  if (after.high_findings.empty()) return;
  page.line(kRemark, fmt::format("high findings after this change: {}",
                                 fmt::join(after.high_findings, ", ")));
}

// All of a new document is a change, and the sections above have dealt with its entries.
void show_new_bytes(const initdata::Source& source, Page& page) {
  page.section("Bytes");
  page.line(kSame, fmt::format("All {} are new. Not shown are the layout of policy_data, and the "
                               "text and comments of known rules.",
                               source.measured.size()));
  if (!source.data) return;
  std::set<std::string> inside;
  for (const auto& [key, text] : *source.data) {
    for (std::string& line : lines_in(text)) inside.insert(std::move(line));
  }
  size_t number = 0;
  for (const std::string& line : lines_in(source.measured)) {
    ++number;
    if (!inside.contains(line)) page.value(kAdded, std::to_string(number), line);
  }
}

void show_document(const Proposal& proposal, const State& state, Page& page) {
  const auto old = state.workloads.find(proposal.request.name);
  const bool is_new = old == state.workloads.end();
  const initdata::Source source = parse_document(proposal.request, proposal.content);
  const Meaning before = is_new ? Meaning() : meaning_of_accepted(old->second);
  const Meaning after = meaning_of(source);
  show_rules(before, after, is_new, page);
  show_topics(before, after, page);
  show_entries(before.other_entries, after.other_entries, page);
  show_findings(before, after, page);
  if (is_new) return show_new_bytes(source, page);
  // This rests on no parser, so whatever the sections above may miss is here.
  page.section("Every changed byte, by line of the measured document");
  show_changed_lines(old->second.content, proposal.content, page);
}

}  // namespace

Review render_review(const Proposal& proposal, const State& state) {
  const Request& request = proposal.request;
  Page page;
  show_request(proposal, state, page);
  if (request.operation == Operation::kApprovers) {
    page.section("Approvers");
    show_change(lines_about(state.approvers),
                lines_about(parse_stored_approvers(proposal.content, request.threshold)), page);
  } else {
    show_digests(proposal, state, page);
    if (request.has_document()) show_document(proposal, state, page);
  }
  if (page.text().size() > kMaxReviewSize) {
    throw Refusal("too_large", "the review would be too long to store; make smaller changes");
  }
  return {kRendererVersion, page.text()};
}

std::string to_markdown(const Review& review) {
  size_t longest = 2;
  size_t run = 0;
  for (const char c : review.text) longest = std::max(longest, run = c == '`' ? run + 1 : 0);
  return fmt::format("{0}diff\n{1}{0}\n\nReview digest: `{2}`\n", std::string(longest + 1, '`'),
                     review.text, review.digest());
}

}  // namespace verbatim::gate
