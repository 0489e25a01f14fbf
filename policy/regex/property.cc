#include "policy/regex/property.h"

#include <fmt/core.h>

#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "base/error.h"

namespace verbatim::regex {
namespace {

// Symbols by category, yet letters to Unicode: circled and squared A to Z.
constexpr std::string_view kEnclosedCapitals =
    R"(\x{24B6}-\x{24CF}\x{1F130}-\x{1F149}\x{1F150}-\x{1F169}\x{1F170}-\x{1F189})";
constexpr std::string_view kEnclosedSmalls = R"(\x{24D0}-\x{24E9})";

// Rust's 10 MiB limit, divided by the highest count at which it still compiles the class.
constexpr Property::CompiledSize kWordSize{50'100, 46'600};
constexpr Property::CompiledSize kDigitSize{5'120, 12'750};
constexpr Property::CompiledSize kLetterSize{42'900, 42'900};

std::string alphabetic_except_marks() {
  return fmt::format(R"(\pL\p{{Nl}}{}{})", kEnclosedCapitals, kEnclosedSmalls);
}

CodeSet core_members(const BorrowedTable& table) {
  std::vector<CodeRange> members;
  for (const CodeRange range : core_characters().ranges()) {
    for (char32_t code = range.first; code <= range.last; ++code) {
      if (table.contains(code)) members.push_back({code, code});
    }
  }
  return CodeSet(std::move(members));
}

}  // namespace

const CodeSet& core_characters() {
  static const CodeSet core{{0, kLastAscii}, {kLongS, kLongS}, {kKelvinSign, kKelvinSign}};
  return core;
}

Property::Property(const Definition& definition)
    : members_(definition.members),
      core_(definition.core ? *definition.core : core_members(members_)),
      compiled_size_(definition.compiled_size) {
  if (!definition.doubtful.empty()) doubtful_.emplace(definition.doubtful);
}

bool Property::contains(char32_t code) const {
  if (core_characters().contains(code)) return core_.contains(code);
  require_settled_properties(code);
  if (members_.contains(code)) return true;
  if (doubtful_ && doubtful_->contains(code)) {
    throw CannotDecide("unicode_property",
                       fmt::format("whether {} is Alphabetic or Lowercase does not follow from its "
                                   "general category",
                                   code_name(code)));
  }
  return false;
}

const Property& word_property() {
  static const Property word({
      .members = alphabetic_except_marks() + R"(\pM\p{Nd}\p{Pc}\x{200C}\x{200D})",
      .core = core_characters() &
              CodeSet{{'0', '9'}, {'A', 'Z'}, {'_', '_'}, {'a', 'z'}, {kLongS, kKelvinSign}},
      .compiled_size = kWordSize,
  });
  return word;
}

const Property& digit_property() {
  static const Property digit(
      {.members = R"(\p{Nd})", .core = CodeSet{{'0', '9'}}, .compiled_size = kDigitSize});
  return digit;
}

const Property& alphabetic_property() {
  static const Property alphabetic({.members = alphabetic_except_marks(), .doubtful = R"(\pM)"});
  return alphabetic;
}

const Property& lowercase_property() {
  static const Property lowercase({
      .members = R"(\p{Ll}\xAA\xBA\x{345}\x{2170}-\x{217F})" + std::string(kEnclosedSmalls),
      .doubtful = R"(\p{Lm})",
  });
  return lowercase;
}

const Property& uppercase_property() {
  static const Property uppercase(
      {.members = R"(\p{Lu}\x{2160}-\x{216F})" + std::string(kEnclosedCapitals)});
  return uppercase;
}

const Property* borrowed_property(std::string_view names) {
  if (names == "Nd") return &digit_property();

  // Only names that RE2 knows are kept, so hostile patterns cannot make this grow.
  static std::map<std::string, Property, std::less<>> known;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (const auto found = known.find(names); found != known.end()) return &found->second;

  Property::Definition definition{
      .members = R"(\p{)", .compiled_size = names == "L" ? kLetterSize : Property::CompiledSize()};
  for (const char letter : names) {
    definition.members += letter == ' ' ? R"(}\p{)" : std::string(1, letter);
  }
  definition.members += '}';
  const BorrowedTable table(definition.members);
  if (!table.exists()) return nullptr;
  definition.core = core_members(table);
  return &known.try_emplace(std::string(names), definition).first->second;
}

}  // namespace verbatim::regex
