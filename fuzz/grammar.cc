#include "fuzz/grammar.h"

#include <sstream>
#include <stdexcept>

#include "base/file.h"
#include "base/hex.h"
#include "base/utf8.h"
#include "tests/support/files.h"
#include "tests/support/split.h"

namespace verbatim::fuzz {
namespace {

constexpr size_t kMaxDepth = 12;
constexpr size_t kMaxSize = 1500;

size_t repetitions(char mark, Random& random) {
  if (mark == '?') return random.below(2);
  return random.below(4) + (mark == '+' ? 1 : 0);
}

}  // namespace

Grammar::Grammar(std::string_view name) {
  read("common");
  read(name);
}

void Grammar::read(std::string_view name) {
  std::istringstream lines(
      read_file(testing::source_path("fuzz/grammars/" + std::string(name) + ".txt")));
  std::string rule;
  for (std::string line; std::getline(lines, line);) {
    if (line.empty() || line[0] == '#') continue;
    if (line[0] != ' ') {
      rule = line.substr(0, line.find(':'));
      line.erase(0, rule.size() + 1);
    }
    if (line.empty()) continue;
    for (const std::string_view choice : testing::split(line, " ;; ")) {
      rules_[rule].emplace_back(utf8::trim(choice));
    }
  }
}

void Grammar::append(std::string_view rule, size_t depth, Random& random, std::string& text) const {
  if (rule.size() == 3 && rule[0] == 'x') {
    text += from_hex(rule.substr(1));
    return;
  }
  const auto choices = rules_.find(rule);
  if (choices == rules_.end()) throw std::logic_error("no rule " + std::string(rule));
  const bool must_end = depth > kMaxDepth || text.size() > kMaxSize;
  std::string_view rest = choices->second[must_end ? 0 : random.below(choices->second.size())];
  for (size_t at = 0; (at = rest.find("${")) != rest.npos;) {
    text += rest.substr(0, at);
    std::string_view name = rest.substr(at + 2, rest.find('}', at) - at - 2);
    rest.remove_prefix(at + name.size() + 3);
    size_t count = 1;
    if (name.find_first_of("?*+") != name.npos) {
      count = repetitions(name.back(), random);
      name.remove_suffix(1);
    }
    for (; count > 0; --count) append(name, depth + 1, random, text);
  }
  text += rest;
}

std::string Grammar::expand(std::string_view rule, Random& random) const {
  std::string text;
  append(rule, random.below(kMaxDepth / 2), random, text);
  return text;
}

std::string Grammar::fragment(Random& random) const {
  const auto rule = std::next(rules_.begin(), static_cast<ptrdiff_t>(random.below(rules_.size())));
  return expand(rule->first, random);
}

}  // namespace verbatim::fuzz
