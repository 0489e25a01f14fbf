#include "gate/review.h"

#include <fmt/format.h>

#include <set>

#include "base/error.h"
#include "base/escape.h"
#include "base/hex.h"
#include "gate/admission.h"
#include "gate/refusal.h"
#include "review/changes.h"
#include "review/comparison.h"
#include "review/hunks.h"

namespace verbatim::gate {
namespace {

using review::Meaning;
using review::Page;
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
Meaning meaning_of_accepted(const Revision& revision, policy::audit::ContainerMemory& memory) {
  try {
    return review::meaning_of(parse_document(revision.request, revision.content), memory);
  } catch (const Error& error) {
    if (error.reason() == "memory_limit") throw;
    return {.rules = fmt::format("a document that cannot be judged ({})", error.reason())};
  }
}

// All of a new document is a change, and the sections above have dealt with its entries.
void show_new_bytes(const initdata::Source& source, Page& page) {
  page.section("Bytes");
  page.line(kSame, fmt::format("All {} are new. Not shown are the layout of policy_data, and the "
                               "text and comments of known rules and of hardening.",
                               source.measured.size()));
  if (!source.data) return;
  std::set<std::string> inside;
  for (const auto& [key, text] : *source.data) {
    for (std::string& line : review::lines_in(text)) inside.insert(std::move(line));
  }
  size_t number = 0;
  for (const std::string& line : review::lines_in(source.measured)) {
    ++number;
    if (!inside.contains(line)) page.value(kAdded, std::to_string(number), line);
  }
}

void show_document(const Proposal& proposal, const State& state, Page& page) {
  const auto old = state.workloads.find(proposal.request.name);
  const bool is_new = old == state.workloads.end();
  const initdata::Source source = parse_document(proposal.request, proposal.content);
  policy::audit::ContainerMemory memory;
  const Meaning before = is_new ? Meaning() : meaning_of_accepted(old->second, memory);
  const Meaning after = review::meaning_of(source, memory);
  show_comparison(before, after, page);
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
  return fmt::format("{}\nReview digest: `{}`\n", review::as_markdown(review.text),
                     review.digest());
}

}  // namespace verbatim::gate
