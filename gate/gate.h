#pragma once

#include <optional>
#include <string>

#include "gate/checkpoint.h"
#include "gate/history.h"

namespace verbatim::gate {

inline constexpr std::string_view kProposalRefs = "refs/proposals/";
inline constexpr std::string_view kApprovalRefs = "refs/approvals/";

// Keys of the repository's configuration, which no fetch or push can change.
inline constexpr std::string_view kPinSetting = "verbatim.pin";
inline constexpr std::string_view kRemoteSetting = "remote.origin.url";
inline constexpr std::string_view kExecutorSetting = "verbatim.executor";

struct GateOptions {
  std::optional<std::string> pin;  // By default, the repository's own.
  bool offline = false;            // Read a clone as it was last fetched.
  Repository::Objects objects = Repository::Objects::kStored;
  OnStep on_step;  // With it, the whole history is checked again, whatever a checkpoint says.
};

// What became of an attempt to move a ref.
struct Delivery {
  enum class Result {
    kDone,
    kDeclined,     // By the server's hook.
    kUnconfirmed,  // The ref was elsewhere, or the answer was lost. Only reading it tells.
  };

  Result result;
  Finished git;
};

// A repository whose history has been replayed. If it has a remote, that is the authority, and the
// repository a checked copy of it.
class Gate {
 public:
  // Throws as replay() and require_pin() do, and CannotDecide if there is no pin or the remote
  // cannot be read.
  explicit Gate(const std::string& folder, const GateOptions& options = {});

  Repository& repository() { return repository_; }
  const State& state() const { return state_; }
  bool has_remote() const { return has_remote_; }

  // Reads the authority again.
  void refresh();

  // Moves one of the authority's refs if it is still at `from`. An empty commit stands for no ref.
  Delivery move(const std::string& ref, const std::string& from, const std::string& to);

 private:
  std::string commit_at(std::string_view ref);
  State replay_to(std::string_view ref, std::optional<State> known, const OnStep& on_step);
  State follow_remote(std::optional<State> known, const OnStep& on_step);
  void read(std::optional<State> known, const OnStep& on_step = {});

  Repository repository_;
  Checkpoint checkpoint_;
  std::string pin_;
  bool has_remote_ = false;
  bool offline_;
  State state_;
};

// Throws Refusal if it was declined, and CannotDecide if it is unconfirmed.
void require_done(const Delivery& delivery);

}  // namespace verbatim::gate
