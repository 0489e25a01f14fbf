// Statements do not simply run from top to bottom. Tests and assignments whose needs are met go
// first, as written. The rest are taken in the alphabetical order of the variables they define.
// The order decides which prints appear and which errors are reached, so it must be regorus's.

#include "policy/rego/statement_order.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace verbatim::rego {
namespace {

class Ordering {
 public:
  Ordering(const std::vector<std::vector<Dependency>>& statements, Budget& budget)
      : statements_(statements), budget_(budget), placed_(statements.size()) {
    for (size_t i = 0; i < statements.size(); ++i) {
      for (const Dependency& dependency : statements[i]) definers_[dependency.defines].push_back(i);
    }
  }

  std::vector<size_t> run() {
    const std::vector<size_t>& tests = definers_[""];
    place_ready(tests);
    for (bool progress = true; progress;) {
      progress = false;
      for (const auto& [variable, definers] : definers_) {
        if (!place_ready(definers)) continue;
        progress = true;
        place_ready(tests);
      }
    }
    if (order_.size() < statements_.size()) {
      // With a cycle, regorus falls back on the order as written.
      order_.resize(statements_.size());
      std::iota(order_.begin(), order_.end(), 0);
    }
    return order_;
  }

 private:
  // A statement may define what it needs itself, as `a[i] == i` does.
  bool is_ready(const std::vector<Dependency>& statement) {
    NameSet own;
    std::vector<const Dependency*> waiting;
    waiting.reserve(statement.size());
    for (const Dependency& dependency : statement) waiting.push_back(&dependency);
    const auto is_known = [&](std::string_view name) {
      budget_.spend(1);
      return defined_.contains(name) || own.contains(name);
    };
    const auto resolve = [&](const Dependency* dependency) {
      if (!std::all_of(dependency->needs.begin(), dependency->needs.end(), is_known)) return false;
      own.insert(dependency->defines);
      return true;
    };
    while (std::erase_if(waiting, resolve) > 0) {
    }
    return waiting.empty();
  }

  bool place_ready(const std::vector<size_t>& candidates) {
    budget_.spend(candidates.size());
    const size_t before = order_.size();
    for (const size_t i : candidates) {
      if (placed_[i] || !is_ready(statements_[i])) continue;
      placed_[i] = true;
      order_.push_back(i);
      for (const Dependency& dependency : statements_[i]) defined_.insert(dependency.defines);
    }
    return order_.size() > before;
  }

  const std::vector<std::vector<Dependency>>& statements_;
  Budget& budget_;
  std::map<std::string_view, std::vector<size_t>> definers_;
  NameSet defined_;
  std::vector<bool> placed_;
  std::vector<size_t> order_;
};

}  // namespace

std::vector<size_t> order_statements(const std::vector<std::vector<Dependency>>& statements,
                                     Budget& budget) {
  // regorus numbers statements in 16 bits.
  if (statements.size() > UINT16_MAX) exceed_limit("the number of statements in a body");
  return Ordering(statements, budget).run();
}

}  // namespace verbatim::rego
