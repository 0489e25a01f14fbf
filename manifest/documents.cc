#include "manifest/documents.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "manifest/readers.h"
#include "manifest/workload.h"

namespace verbatim::manifest {
namespace {

constexpr std::string_view kSpace = " \t\r\n";
constexpr std::string_view kFaultsOfSyntax[] = {"not_yaml", "unknown_alias", "yaml_binary"};

bool is_helm_message(std::string_view line) {
  for (const std::string_view start :
       {"WARNING:", "Warning:", "warning:", "Pulled: ", "Digest: ", "level=", "time=",
        // Of --dependency-update, and of helmfile.
        "Hang tight ", "Getting updates ", "...Successfully ", "Update Complete. ", "Saving ",
        "Downloading ", "Dependency ", "Deleting outdated ", "Adding repo ", "Building dependency ",
        "Templating release="}) {
    if (line.starts_with(start)) return true;
  }
  // Go's own logger starts with the time: "2026/01/02 03:04:05 ...".
  if (line.find_first_not_of("0123456789/: ") == 20 && line.size() > 20 && line[4] == '/')
    return true;
  // Go's loggers name their source file: "walk.go:75: ...", or "W0102 03:04:05 1 loader.go:9] ...".
  constexpr std::string_view kSource = ".go:";
  const size_t source = line.find(kSource);
  return source != line.npos && line.substr(0, source).find(": ") == line.npos &&
         line.find_first_of("0123456789", source) == source + kSource.size();
}

std::vector<NodePointer> read_json_or_yaml(std::string_view text, size_t brace) {
  try {
    return read_json_documents(text);
  } catch (const BadInput& json_error) {
    try {
      return read_yaml_documents(text);
    } catch (const BadInput&) {
      const size_t second = text.find_first_not_of(kSpace, brace + 1);
      if (second != text.npos && text[second] == '"') throw BadInput(json_error);
      throw;
    }
  }
}

// Returns the number of lines that were Helm's.
size_t visit_text(std::string_view text, const OnDocument& visit) {
  if (const size_t size = size_of_helm_messages(text)) {
    const auto lines = static_cast<size_t>(std::ranges::count(text.substr(0, size), '\n'));
    // Empty lines take their place, so that errors still name the right line.
    visit_yaml_documents(std::string(lines, '\n').append(text.substr(size)), visit);
    return lines;
  }
  const size_t first = text.find_first_not_of(kSpace);
  if (first != text.npos && text[first] == '{') {
    std::ranges::for_each(read_json_or_yaml(text, first), visit);
  } else {
    visit_yaml_documents(text, visit);
  }
  return 0;
}

}  // namespace

// Every line before the "---" must be a message. kubectl then finds no object there either.
size_t size_of_helm_messages(std::string_view text) {
  bool has_message = false;
  for (size_t at = 0, end = 0; (end = text.find('\n', at)) != text.npos; at = end + 1) {
    std::string_view line = text.substr(at, end - at);
    line = line.substr(0, line.find_last_not_of(kSpace) + 1);  // npos wraps to 0.
    if (line == "---") return has_message ? at : 0;
    if (line.empty()) continue;
    // YAML would start a new line at each of these.
    for (const std::string_view line_break : {"\r", "\u0085", "\u2028", "\u2029"}) {
      if (line.find(line_break) != line.npos) return 0;
    }
    if (line.find_first_of("{[ \t#") == 0 || !is_helm_message(line)) return 0;
    has_message = true;
  }
  return 0;
}

std::vector<NodePointer> read_documents(std::string_view text) {
  std::vector<NodePointer> documents;
  visit_text(text, [&](const NodePointer& document) { documents.push_back(document); });
  return documents;
}

std::optional<std::string> visit_documents(std::string_view bytes, const OnDocument& visit,
                                           const OnProblem& on_problem) {
  std::string text = decode_text_file(bytes);
  // kubectl ends the last line, which shows in a block scalar there.
  if (!text.ends_with('\n')) text += '\n';
  size_t lines = 0;
  try {
    lines = visit_text(text, visit);
  } catch (const BadInput& fault) {
    if (!on_problem || std::ranges::count(kFaultsOfSyntax, fault.reason()) == 0) throw;
    const bool has_several = text.find("\n---") != text.npos;
    on_problem({fault.reason(),
                std::string(fault.what()) + (has_several ? "; nothing after it is read" : "")});
  }
  if (lines == 0) return std::nullopt;
  return fmt::format("passed over Helm's messages before line {}; kubectl would refuse them",
                     lines + 1);
}

}  // namespace verbatim::manifest
