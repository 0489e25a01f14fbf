#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace verbatim::shim {

// An approved environment, and a disguise for it that the agent's trim leaves alone.
//
// In the masked entries, each whitespace character at the edge of a name or value is replaced by
// another of the same size: "A=x\n" becomes "A=x\x0F". The kernel then lays out an environment of
// exactly the right shape, which the tracer overwrites with the approved bytes.
class MaskedEnvironment {
 public:
  // Throws for what exact_environment() refuses, and for a name that another name's mask spells.
  explicit MaskedEnvironment(std::span<const std::string> entries);

  const std::vector<std::string>& masked() const { return masked_; }

  // Given the NUL-terminated entries that a new process has, those that it must have instead.
  // Empty unless they are the masked ones, followed at most by a HOME that the agent may add.
  std::optional<std::string> unmask(std::string_view block, bool agent_adds_home) const;

  // Whether the two would look alike when masked, though they differ.
  bool is_confusable_with(const MaskedEnvironment& other) const {
    return masked_ == other.masked_ && approved_ != other.approved_;
  }

 private:
  std::vector<std::string> approved_;
  std::vector<std::string> masked_;
};

}  // namespace verbatim::shim
