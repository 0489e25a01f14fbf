// Whether a pattern is valid, whether it matches, and where each group does. The input is a pattern
// and then a text.

#include "policy/regex/regex.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/utf8.h"
#include "fuzz/target.h"

namespace verbatim::fuzz {
namespace {

std::string places_of(const regex::Regex::Match& match, std::string_view text) {
  std::string places;
  for (const std::string_view group : match) {
    places += group.data() == nullptr ? "none "
                                      : fmt::format("{}-{} ", group.data() - text.data(),
                                                    group.data() + group.size() - text.data());
  }
  return places;
}

void check(std::string_view input) {
  const Parts parts = parts_of(utf8::replace_invalid(input), 2);
  const std::string& text = parts[1];
  std::unique_ptr<regex::Regex> pattern;
  const Answer matches = answer_of([&] {
    pattern = regex::Regex::compile(parts[0]);
    if (!pattern) throw BadInput("invalid", "the pattern is invalid");
    const bool is_match = pattern->is_match(text);
    // A pattern that is used often goes to another engine.
    for (int use = 0; use < 65 && text.size() < 256; ++use) {
      require(pattern->is_match(text) == is_match, "all engines agree");
    }
    return Parts{is_match ? "true" : "false"};
  });
  const testing::Reply theirs = agent_oracle().ask({"regex", parts[0], text});
  testing::Reply verdict = theirs;
  verdict.parts.resize(1);
  require_agreement("regex, matching", matches, verdict);
  if (!matches.is_value()) return;

  const Answer groups = answer_of([&] {
    Parts found = matches.parts;
    for (const auto& match : pattern->find_all(text, SIZE_MAX)) {
      found.push_back(places_of(match, text));
    }
    return found;
  });
  require_agreement("regex, finding", groups, theirs);
}

}  // namespace

const Target kRegex = {"regex", check};

}  // namespace verbatim::fuzz
