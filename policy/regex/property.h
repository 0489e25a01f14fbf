#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "policy/regex/code_set.h"
#include "policy/regex/unicode.h"

namespace verbatim::regex {

inline constexpr char32_t kLongS = 0x17F;
inline constexpr char32_t kKelvinSign = 0x212A;

// ASCII and the two other characters that (?i) confuses with it. On these, every class is worked
// out in full while the pattern is parsed.
const CodeSet& core_characters();

// A Unicode property with too many members to list, so it is asked one character at a time.
class Property {
 public:
  // Bytes that Rust compiles the class to, or zero where that has not been measured.
  struct CompiledSize {
    double plain = 0;
    double negated = 0;
  };

  struct Definition {
    std::string members;          // In RE2's class syntax.
    std::string doubtful;         // Likewise: others that may be members, for all RE2 can tell.
    std::optional<CodeSet> core;  // The core members, to save compiling the table to find them.
    CompiledSize compiled_size;
  };

  explicit Property(const Definition& definition);

  // Throws CannotDecide: unicode_version or unicode_property.
  bool contains(char32_t code) const;

  const CodeSet& core() const { return core_; }
  CompiledSize compiled_size() const { return compiled_size_; }

 private:
  BorrowedTable members_;
  std::optional<BorrowedTable> doubtful_;
  CodeSet core_;
  CompiledSize compiled_size_;
};

// Properties live as long as the process, and there is one of each.
const Property& word_property();
const Property& digit_property();
const Property& alphabetic_property();
const Property& lowercase_property();
const Property& uppercase_property();

// A general category or script by RE2's name for it, or several as "Lu Ll Lt". Null if RE2 has
// none.
const Property* borrowed_property(std::string_view names);

}  // namespace verbatim::regex
