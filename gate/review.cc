#include "gate/review.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/escape.h"
#include "base/hex.h"
#include "gate/admission.h"
#include "gate/guest.h"
#include "gate/refusal.h"
#include "review/brief.h"
#include "review/changes.h"
#include "review/comparison.h"
#include "review/waivers.h"

namespace verbatim::gate {
namespace {

using policy::audit::Baseline;
using review::Meaning;
using review::Page;
using enum Page::Mark;

// What an earlier release accepted must stay replaceable, even if this one cannot read it.
template <typename Read, typename Instead>
auto read_accepted(Read read, Instead instead) {
  try {
    return read();
  } catch (const Error& error) {
    if (error.reason() == "memory_limit") throw;
    return instead(fmt::format("a document that cannot be judged ({})", error.reason()));
  }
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

// One change, with the bytes on both sides of it.
class ChangeView {
 public:
  ChangeView(const Change& change, const Proposal& proposal, const State& state, Page& page)
      : change_(change),
        proposal_(proposal),
        state_(state),
        old_(state.current(change.name)),
        page_(page) {}

  void show_brief() {
    if (change_.operation == Operation::kUpgrade) return show_upgrade();
    if (change_.operation == Operation::kApprovers) {
      page_.section("Approvers");
      return show_change(lines_about(state_.approvers),
                         lines_about(parse_stored_approvers(content(), change_.threshold)), page_);
    }
    page_.section(heading());
    show_digests();
    if (!change_.has_document()) return;
    Baseline waivers;
    if (!change_.waivers.empty())
      waivers = review::read_baseline(proposal_.contents.at(change_.waivers));
    show_change(old_waivers(), review::lines_about(waivers), page_);
    if (is_guest()) {
      show_guest(waivers);
    } else {
      show_workload(waivers);
    }
  }

  void show_details() {
    if (!change_.has_document()) return;
    if (!is_guest()) {
      page_.section(heading() + ", in full");
      page_.line(kSame, fmt::format("{} bytes", content().size()));
      const auto [before, after] = compare();
      show_comparison(before.meaning, after.meaning, page_);
    }
    // This rests on no parser, so whatever the sections above may miss is here.
    page_.section(fmt::format("Every changed byte of {}, by line", change_.name));
    show_changed_lines(old_ != nullptr ? old_content() : "", content(), page_);
  }

 private:
  struct Side {
    Meaning meaning;
    std::string layout;
  };

  const std::string& content() const { return proposal_.contents.at(change_.to); }
  const std::string& old_content() const { return proposal_.replaced.at(old_->content); }
  bool is_guest() const {
    return old_ != nullptr ? old_->is_guest() : change_.document == Document::kGuest;
  }
  std::string heading() const { return (is_guest() ? "Guest " : "Workload ") + change_.name; }

  void show_upgrade() {
    page_.section("Format");
    page_.line(kRemoved, "1");
    page_.line(kAdded, "2");
    page_.line(kSame, "What is trusted stays the same, and so do the root, pins and old records.");
    page_.line(kRemark, "Releases that read only format 1 will refuse this gate.");
    page_.line(kRemark, "Other waiting proposals will be stale.");
  }

  void show_digests() {
    for (const Revision& revision : state_.revisions_of(change_.name)) {
      if (revision.content == change_.to) continue;
      const auto kept = std::ranges::find(change_.kept, revision.content, &Kept::content);
      const std::string text =
          fmt::format("{} {}", name_of(revision.algorithm), to_hex(revision.digest));
      page_.line(kept == change_.kept.end() ? kRemoved : kSame, text);
      if (kept == change_.kept.end()) continue;
      const bool is_moved = revision.is_old && revision.until != kept->until;
      if (is_moved) page_.line(kRemoved, "it was trusted until " + end_of(revision.until));
      page_.line(is_moved ? kAdded : kRemark,
                 "this old digest STAYS TRUSTED until " + end_of(kept->until));
      if (!revision.waivers.empty()) page_.line(kRemark, "it keeps its own waivers");
    }
    if (!change_.has_document()) return;
    page_.line(change_.from == change_.to ? kSame : kAdded,
               fmt::format("{} {}", name_of(change_.algorithm),
                           to_hex(digest(change_.algorithm, content()))));
    if (change_.document == Document::kPolicy) {
      page_.line(kRemark, "this is a bare policy; today's Kata measures only init-data");
    }
  }

  std::vector<std::string> old_waivers() const {
    if (old_ == nullptr || old_->waivers.empty()) return {};
    return read_accepted(
        [&] {
          return review::lines_about(review::read_baseline(proposal_.replaced.at(old_->waivers)));
        },
        [](const std::string& text) { return std::vector{text}; });
  }

  std::pair<Side, Side> compare() const {
    policy::audit::ContainerMemory memory;
    const auto side_of = [&](const initdata::Source& source) {
      return Side{review::meaning_of(source, memory), review::unusual_layout(source)};
    };
    Side before;
    if (old_ != nullptr) {
      before = read_accepted(
          [&] { return side_of(parse_document(old_->document, old_->algorithm, old_content())); },
          [](const std::string& text) { return Side{{.rules = text}}; });
    }
    return {std::move(before), within(change_.name, [&] {
              return side_of(parse_document(change_.document, change_.algorithm, content()));
            })};
  }

  void show_workload(Baseline& waivers) {
    const auto [before, after] = compare();
    const size_t changes = page_.changes().size();
    const bool old_stays = std::ranges::count(change_.kept, change_.from, &Kept::content) > 0;
    show_in_brief(before.meaning, after.meaning, {waivers, old_stays}, page_);
    page_.section("Init-data outside its files");
    if (before.layout != after.layout) {
      if (!before.layout.empty()) page_.value(kRemoved, "text", before.layout);
      if (!after.layout.empty()) page_.value(kAdded, "text", after.layout);
    }
    if (page_.changes().size() > changes || change_.from == change_.to) return;
    page_.section("Layout");
    page_.line(kAdded, "the bytes differ, but only in their layout or comments");
  }

  void show_guest(Baseline& waivers) {
    // Those of a guest can depend on each other, so they are all listed each time.
    std::set<std::string> shown;
    for (const verifier::GuestFinding& finding : findings_of_guest(content())) {
      const bool is_waived =
          review::weakens_guest(finding.id) && waivers.waiver_of(finding.id, finding.subject);
      const std::string text = fmt::format(
          "{}{}: {}", is_waived ? "" : "not fit for a secret: ", finding.id, finding.message);
      if (shown.insert(text).second) page_.line(kRemark, text);
    }
    std::vector<review::Topic> before;
    if (old_ != nullptr) {
      before = read_accepted([&] { return topics_of_guest(old_content()); },
                             [](const std::string& text) {
                               return std::vector<review::Topic>{{"Before", {{"guest", text}}}};
                             });
    }
    show_topics(before, topics_of_guest(content()), page_);
  }

  const Change& change_;
  const Proposal& proposal_;
  const State& state_;
  const Revision* old_;
  Page& page_;
};

}  // namespace

Review render_review(const Proposal& proposal, const State& state) {
  const Request& request = proposal.request;
  Page page;
  page.section("Review: " + request.summary());
  page.line(kSame, fmt::format("proposed by {} for the audience {}; it needs {} of {} approvers",
                               request.proposer, request.audience, state.approvers.threshold,
                               state.approvers.people()));
  if (!proposal.note.empty()) page.value(kSame, "the proposer claims", proposal.note);
  if (request.changes.size() > 1) {
    for (const Change& change : request.changes) page.line(kSame, change.summary());
  }
  for (const Change& change : request.changes)
    ChangeView(change, proposal, state, page).show_brief();
  page.section("You approve every byte behind this id; `gate review --full` shows them all");
  page.line(kSame, "transition " + request.id());
  if (page.text().size() > kMaxReviewSize) {
    throw Refusal("too_large", "the review would be too long to store; make smaller changes");
  }
  return {kRendererVersion, page.text()};
}

std::string render_details(const Proposal& proposal, const State& state) {
  const Request& request = proposal.request;
  Page page;
  page.section("The request");
  page.line(kSame, "gate         " + request.gate);
  page.line(kSame, "predecessor  " + request.predecessor);
  page.line(kSame, fmt::format("format       {}", static_cast<int>(request.format)));
  for (const Change& change : request.changes)
    ChangeView(change, proposal, state, page).show_details();
  return page.text();
}

void check_review(const ValidApproval& approval, const Review& review) {
  const std::string& person = approval.signer.person();
  if (approval.terms.renderer > review.renderer) {
    throw Refusal("renderer_unknown",
                  fmt::format("{} signed a review by renderer {}, and this release has {}", person,
                              approval.terms.renderer, review.renderer));
  }
  if (approval.terms.renderer == review.renderer && approval.stored.review != review.text) {
    throw Refusal("review_differs", person + " signed another review than this change has");
  }
}

}  // namespace verbatim::gate
