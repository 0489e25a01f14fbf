#pragma once

#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "policy/audit/baseline.h"
#include "verifier/verify.h"

namespace verbatim::operations {

// "May this guest have the key?" Threads may share one.
class Strict {
 public:
  explicit Strict(policy::audit::Baseline baseline) : baseline_(std::move(baseline)) {}

  // Adds the check `strict` to a verification under `context`.
  void judge(const verifier::Context& context, verifier::Verification& verification) const;

 private:
  std::vector<verifier::Obstacle> obstacles_in(const initdata::Source& source) const;

  mutable std::mutex mutex_;
  mutable policy::audit::Baseline baseline_;
  // A fleet has few policies, and an audit costs a thousand verifications.
  mutable std::map<std::string, std::vector<verifier::Obstacle>> by_digest_;
};

}  // namespace verbatim::operations
