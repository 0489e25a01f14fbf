#pragma once

#include <cstddef>
#include <initializer_list>
#include <vector>

namespace verbatim::regex {

inline constexpr char32_t kLastAscii = 0x7F;
inline constexpr char32_t kBeforeSurrogates = 0xD7FF;
inline constexpr char32_t kAfterSurrogates = 0xE000;
inline constexpr char32_t kLastCode = 0x10FFFF;

struct CodeRange {
  char32_t first;
  char32_t last;

  bool operator==(const CodeRange&) const = default;
};

// A set of characters, as sorted ranges that do not touch. No range starts or ends at a surrogate.
class CodeSet {
 public:
  CodeSet() = default;
  CodeSet(std::initializer_list<CodeRange> ranges) : CodeSet(std::vector<CodeRange>(ranges)) {}
  // The ranges may overlap and come in any order.
  explicit CodeSet(std::vector<CodeRange> ranges);

  const std::vector<CodeRange>& ranges() const { return ranges_; }
  bool contains(char32_t code) const;
  size_t count() const;
  bool is_ascii() const { return ranges_.empty() || ranges_.back().last <= kLastAscii; }

  CodeSet operator~() const;
  CodeSet operator|(const CodeSet& other) const;
  CodeSet operator&(const CodeSet& other) const;
  bool operator==(const CodeSet&) const = default;

 private:
  std::vector<CodeRange> ranges_;
};

}  // namespace verbatim::regex
