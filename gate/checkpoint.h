#pragma once

#include <optional>
#include <string>

#include "base/descriptor.h"
#include "gate/state.h"

namespace verbatim::gate {

// The state that this user last replayed a gate to, so that only later commits need checking.
//
// It is believed as the program itself is, so it lives outside the gate, in a folder that only this
// user can open. Where there is no such folder, nothing is kept, which costs only time. All that it
// trusts follows from its head, which replay() compares with the repository's.
class Checkpoint {
 public:
  explicit Checkpoint(const std::string& gate_folder);

  // Nothing if there is none, or it is damaged or of another release.
  std::optional<State> load() const;
  void save(const State& state) const;

 private:
  Descriptor folder_;
  std::string path_;  // Through `folder_`, so that no rename can swap it. Empty without one.
};

}  // namespace verbatim::gate
