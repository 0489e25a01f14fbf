#include "manifest/yaml_hint.h"

#include <fmt/core.h>

#include <algorithm>

namespace verbatim::manifest {
namespace {

std::string_view oddity_of(std::string_view line) {
  const size_t start = std::min(line.find_first_not_of(' '), line.size());
  const std::string_view content = line.substr(start);
  if (content.starts_with('\t')) return "is indented with a tab, where YAML takes only spaces";
  if (content.starts_with("```")) return "is the fence of a Markdown block";
  if (content.starts_with("//")) return "is a // comment, which neither YAML nor JSON has";
  if (line.find("\u00A0") != line.npos) return "has a no-break space (U+00A0)";
  if (line.starts_with("WARNING: ")) return "is a tool's message; keep its standard error apart";
  if (line.find("{{") != line.npos) return "has a template's {{, so render the file first";
  return "";
}

}  // namespace

std::string hint_for_line(std::string_view text, size_t line) {
  std::string hint;
  for (size_t number = 1; number <= line && !text.empty(); ++number) {
    const size_t end = std::min(text.find('\n'), text.size() - 1);
    const std::string_view oddity = number + 1 >= line ? oddity_of(text.substr(0, end + 1)) : "";
    if (!oddity.empty()) hint = fmt::format("; line {} {}", number, oddity);
    text.remove_prefix(end + 1);
  }
  return hint;
}

}  // namespace verbatim::manifest
