#include "policy/regex/unicode.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <clocale>
#include <cstdint>
#include <cwctype>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "base/error.h"
#include "base/utf8.h"

namespace verbatim::regex {
namespace {

// These changed category after Unicode 14.
constexpr std::u32string_view kRecategorised = U"\u0295\U0001171E";
// These gained a partner in another case.
constexpr std::u32string_view kNewlyPaired =
    U"\u019B\u0264\u0390\u03B0\u1FD3\u1FE3\uA7D3\uA7D5\uFB05\uFB06";

constexpr char32_t kDottedCapitalI = 0x130;
constexpr char32_t kDotlessSmallI = 0x131;
constexpr char32_t kEndOfCasedPlanes = 0x20000;

bool is_assigned(char32_t code) {
  static const BorrowedTable assigned(R"(\pL\pM\pN\pP\pS\pZ\p{Cc}\p{Cf}\p{Co})");
  return assigned.contains(code);
}

[[noreturn]] void refuse_version(char32_t code) {
  throw CannotDecide("unicode_version",
                     fmt::format("{} is missing from this machine's Unicode tables or has changed "
                                 "since Unicode 14, so the agent may class it otherwise",
                                 code_name(code)));
}

// Independent of the process's own locale. It lives as long as the process.
locale_t unicode_locale() {
  static const locale_t locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  if (locale == nullptr) {
    throw CannotDecide("unicode_locale", "letter case beyond ASCII needs the C.UTF-8 locale");
  }
  return locale;
}

// Equal for exactly the characters that (?i) confuses. It leaves the Turkish letters alone.
char32_t fold(char32_t code) {
  if (code == kDottedCapitalI || code == kDotlessSmallI) return code;
  return towlower_l(towupper_l(code, unicode_locale()), unicode_locale());
}

std::unordered_map<char32_t, std::u32string> invert_fold() {
  std::unordered_map<char32_t, std::u32string> variants;
  for (char32_t code = 0; code < kEndOfCasedPlanes; ++code) {
    if (const char32_t folded = fold(code); folded != code) {
      variants.try_emplace(folded, 1, folded).first->second += code;
    }
  }
  return variants;
}

}  // namespace

BorrowedTable::BorrowedTable(std::string members) : members_(std::move(members)) {}
BorrowedTable::~BorrowedTable() = default;

const RE2& BorrowedTable::compiled() const {
  std::call_once(once_,
                 [&] { compiled_ = std::make_unique<RE2>("[" + members_ + "]", RE2::Quiet); });
  return *compiled_;
}

bool BorrowedTable::exists() const { return compiled().ok(); }

bool BorrowedTable::contains(char32_t code) const {
  std::string character;
  utf8::append(character, code);
  return RE2::FullMatch(character, compiled());
}

void require_settled_properties(char32_t code) {
  if (kRecategorised.find(code) != kRecategorised.npos || !is_assigned(code)) refuse_version(code);
}

bool has_settled_case(char32_t code) {
  const bool in_locale =
      iswprint_l(code, unicode_locale()) != 0 || iswcntrl_l(code, unicode_locale()) != 0;
  return in_locale && kNewlyPaired.find(code) == kNewlyPaired.npos && is_assigned(code);
}

char32_t simple_lowercase(char32_t code) {
  if (!has_settled_case(code)) refuse_version(code);
  return towlower_l(code, unicode_locale());
}

char32_t simple_uppercase(char32_t code) {
  if (!has_settled_case(code)) refuse_version(code);
  return towupper_l(code, unicode_locale());
}

std::u32string_view case_variants(char32_t code) {
  if (!has_settled_case(code)) refuse_version(code);
  static const auto variants = invert_fold();
  const auto found = variants.find(fold(code));
  return found == variants.end() ? std::u32string_view() : found->second;
}

std::string code_name(char32_t code) { return fmt::format("U+{:04X}", uint32_t{code}); }

}  // namespace verbatim::regex
