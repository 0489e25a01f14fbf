#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "policy/regex/tree.h"

namespace re2 {
class RE2;
}

namespace verbatim::regex {

// Answers the common question, whether ASCII text matches, on RE2.
class AsciiMatcher {
 public:
  explicit AsciiMatcher(const Node& root);
  ~AsciiMatcher();

  // False if RE2 cannot express the pattern, or the text is not ASCII or could take too long.
  bool can_judge(std::string_view text) const;
  bool is_match(std::string_view text) const;
  // The instructions of RE2's program; 0 if there is none.
  size_t size() const { return size_; }

 private:
  std::unique_ptr<re2::RE2> compiled_;
  size_t size_ = 0;
};

}  // namespace verbatim::regex
