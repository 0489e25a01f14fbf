#pragma once

#include <map>
#include <random>
#include <string>
#include <string_view>
#include <vector>

namespace verbatim::fuzz {

class Random {
 public:
  explicit Random(unsigned seed) : engine_(seed) {}

  size_t below(size_t limit) { return engine_() % limit; }
  bool one_in(size_t count) { return below(count) == 0; }

 private:
  std::mt19937 engine_;
};

// Makes mostly valid text from a file of fuzz/grammars, together with common.txt there.
//
//   list: [] ;; [${item}${more*}]      A rule and its choices, which may go on in indented lines.
//
// ${name} is any choice of that rule; ${name?} that or nothing; ${name*} up to three of them, and
// ${name+} one to four. ${x0A} is a byte. Where the text has grown deep or long enough, every rule
// takes its first choice, which must therefore lead to an end.
class Grammar {
 public:
  explicit Grammar(std::string_view name);

  std::string expand(std::string_view rule, Random& random) const;
  // From any rule: something to splice into an input.
  std::string fragment(Random& random) const;

 private:
  void read(std::string_view name);
  void append(std::string_view rule, size_t depth, Random& random, std::string& text) const;

  std::map<std::string, std::vector<std::string>, std::less<>> rules_;
};

}  // namespace verbatim::fuzz
