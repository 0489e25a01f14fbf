#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

namespace verbatim::regex {

// A pattern in the dialect of Rust's regex crate. Patterns and texts are valid UTF-8. Where Rust's
// answer is not certain, a call throws CannotDecide and names the feature. Threads may share one.
class Regex {
 public:
  // The text of each group, group 0 first. One that took no part has a null data().
  using Match = std::vector<std::string_view>;

  // Null for a pattern that Rust refuses.
  static std::unique_ptr<Regex> compile(std::string_view pattern);

  virtual ~Regex() = default;

  // This and find_all() add their work to `steps`, so that a caller can bound many calls.
  bool is_match(std::string_view text, uint64_t* steps = nullptr) const;

  // The first `limit` matches, as Rust's captures_iter gives them. They point into `text`.
  std::vector<Match> find_all(std::string_view text, size_t limit, uint64_t* steps = nullptr) const;

 private:
  virtual bool test(std::string_view text, uint64_t& steps) const = 0;
  virtual std::vector<Match> find(std::string_view text, size_t limit, uint64_t& steps) const = 0;
};

}  // namespace verbatim::regex
