#include "gate/gate.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "base/escape.h"
#include "base/hex.h"
#include "gate/refusal.h"

namespace verbatim::gate {
namespace {

constexpr std::string_view kUncheckedRef = "refs/unchecked/main";

void require_bare_repository(const std::filesystem::path& folder) {
  std::error_code as_if_absent;
  if (exists(folder / "HEAD", as_if_absent)) return;
  throw BadInput("not_a_gate",
                 fmt::format("{}: {}", printable(folder.string()),
                             exists(folder / ".git", as_if_absent)
                                 ? "this is a work tree; make a copy with `verbatim gate clone`"
                                 : "no gate can be read here; `verbatim gate init` makes one"));
}

std::string pin_of(Repository& repository, const std::optional<std::string>& given) {
  const Words stored = repository.setting(kPinSetting);
  if (!given && stored.empty()) {
    throw CannotDecide("pin_missing",
                       fmt::format("{}: nothing says which gate this must be; give the root that "
                                   "`gate init` printed as the pin, or set {} with `git config`",
                                   printable(repository.folder()), kPinSetting));
  }
  std::string pin =
      within("the pin", [&] { return to_hex(from_hex(given ? *given : stored.back())); });
  if (!is_hex(pin, 64)) throw BadInput("usage", "a pin has 64 hexadecimal digits");
  return pin;
}

// Held while a clone fetches. A repository's configuration can name programs for git to run then,
// so it must be this user's own.
Descriptor lock_own_clone(const std::string& folder) {
  Descriptor lock(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  struct stat status = {};
  if (!lock || fstat(lock.get(), &status) != 0 || status.st_uid != geteuid()) {
    throw BadInput("not_owner",
                   printable(folder) + ": only its owner can fetch into it; use --offline");
  }
  if (flock(lock.get(), LOCK_EX) != 0) {
    throw BadInput("cannot_write", printable(folder) + ": cannot lock it");
  }
  return lock;
}

bool has_line(const std::string& text, std::string_view start, std::string_view part) {
  const size_t at = text.find(fmt::format("\n{}", start));
  return at != text.npos && text.find(part, at) < text.find('\n', at + 1);
}

}  // namespace

Gate::Gate(const std::string& folder, const GateOptions& options)
    : repository_(folder, options.objects), checkpoint_(folder), offline_(options.offline) {
  require_bare_repository(folder);
  pin_ = pin_of(repository_, options.pin);
  has_remote_ = !repository_.setting(kRemoteSetting).empty();
  within(folder,
         [&] { read(options.on_step ? std::nullopt : checkpoint_.load(), options.on_step); });
}

std::string Gate::commit_at(std::string_view ref) {
  return repository_.refs(ref)[std::string(ref)];
}

void Gate::refresh() { read(state_); }

void Gate::read(std::optional<State> known, const OnStep& on_step) {
  const std::string before = known ? known->commit() + known->head() : "";
  state_ = has_remote_ && !offline_ ? follow_remote(std::move(known), on_step)
                                    : replay_to(kAuthorityRef, std::move(known), on_step);
  if (state_.commit() + state_.head() != before) checkpoint_.save(state_);
}

State Gate::replay_to(std::string_view ref, std::optional<State> known, const OnStep& on_step) {
  const std::string tip = commit_at(ref);
  if (tip.empty()) throw BadInput("not_a_gate", fmt::format("there is no {}", kAuthorityRef));
  State state = replay(repository_, tip, std::move(known), on_step);
  require_pin(state, pin_);
  return state;
}

// The copy's own ref moves only forwards, and only to what has been replayed.
State Gate::follow_remote(std::optional<State> known, const OnStep& on_step) {
  const Descriptor lock = lock_own_clone(repository_.folder());
  const Finished fetched = repository_.git_with_remote(
      {"fetch", "--quiet", "--prune", "--no-tags", "--no-recurse-submodules", "--refmap=", "origin",
       fmt::format("+{}:{}", kAuthorityRef, kUncheckedRef),
       fmt::format("+{0}*:{0}*", kProposalRefs), fmt::format("+{0}*:{0}*", kApprovalRefs)});
  if (!fetched.succeeded()) {
    throw CannotDecide("remote_unreadable", "cannot read the remote: " + fetched.complaint());
  }
  const std::string own = commit_at(kAuthorityRef);
  State state = replay_to(kUncheckedRef, std::move(known), on_step);
  // Git's names for commits prove nothing, so the two are compared by their heads.
  if (!own.empty() && own != state.first_commit) {
    const Commit commit = repository_.commit(own);
    const Request last = read_request(repository_, commit);
    if (!state.length_at(read_acceptance(repository_, commit, last).head)) {
      throw Refusal("history_rewound", "the remote has lost the accepted transition " + last.id() +
                                           ", or has changed the history before it");
    }
  }
  if (own != state.commit()) {
    repository_.git({"update-ref", "--no-deref", std::string(kAuthorityRef), state.commit(), own});
  }
  return state;
}

Delivery Gate::move(const std::string& ref, const std::string& from, const std::string& to) {
  using enum Delivery::Result;
  if (!has_remote_) {
    Finished updated = repository_.update_ref(ref, from, to);
    return {updated.succeeded() ? kDone : kUnconfirmed, std::move(updated)};
  }
  if (offline_) throw BadInput("usage", "a clone cannot be changed offline");
  Finished pushed = repository_.git_with_remote(
      {"push", "--porcelain", "--no-follow-tags", "--no-signed", "--recurse-submodules=no",
       fmt::format("--force-with-lease={}:{}", ref, from), "origin", to + ':' + ref});
  const bool is_declined = has_line(pushed.out, "!\t", "hook declined");
  return {pushed.succeeded() ? kDone : is_declined ? kDeclined : kUnconfirmed, std::move(pushed)};
}

void require_done(const Delivery& delivery) {
  if (delivery.result == Delivery::Result::kDeclined) {
    throw Refusal("declined", "the server declined it: " + delivery.git.complaint());
  }
  if (delivery.result == Delivery::Result::kUnconfirmed) {
    throw CannotDecide(
        "unconfirmed",
        fmt::format("git did not confirm it ({}); trying again is safe", delivery.git.complaint()));
  }
}

}  // namespace verbatim::gate
