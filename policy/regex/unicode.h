#pragma once

// Verbatim carries no Unicode tables. It borrows categories and scripts from RE2, and case mappings
// from the C library. Those may be as old as Unicode 14, while Rust's regex has 16 and its standard
// library 17, so every answer is confined to characters on which the versions agree.

#include <memory>
#include <mutex>
#include <string>
#include <string_view>

namespace re2 {
class RE2;
}

namespace verbatim::regex {

// A class in RE2's syntax, without its brackets. It is compiled when first asked.
class BorrowedTable {
 public:
  explicit BorrowedTable(std::string members);
  ~BorrowedTable();

  // False if RE2 does not know a name in it.
  bool exists() const;
  bool contains(char32_t code) const;

 private:
  const re2::RE2& compiled() const;

  std::string members_;
  mutable std::once_flag once_;
  mutable std::unique_ptr<re2::RE2> compiled_;
};

// Throws CannotDecide (unicode_version) unless the character's category and script are the same
// from Unicode 14 to 17.
void require_settled_properties(char32_t code);

// Whether the same holds of its partners in other cases. Throws CannotDecide: unicode_locale.
bool has_settled_case(char32_t code);

// The one-to-one case mappings. They throw CannotDecide: unicode_version or unicode_locale.
char32_t simple_lowercase(char32_t code);
char32_t simple_uppercase(char32_t code);

// The two to four characters that (?i) takes for `code`, itself included, or none if it has no
// other case. Throws as above.
std::u32string_view case_variants(char32_t code);

// "U+00E9", for messages.
std::string code_name(char32_t code);

}  // namespace verbatim::regex
