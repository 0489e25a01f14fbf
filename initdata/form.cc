#include "initdata/form.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "initdata/disk_image.h"
#include "initdata/gzip.h"
#include "initdata/toml/scanner.h"
#include "initdata/toml/string.h"
#include "manifest/documents.h"

namespace verbatim::initdata {
namespace {

constexpr std::string_view kSpace = " \t\r\n";

std::string_view from(std::string_view text, size_t offset) {
  return text.substr(std::min(offset, text.size()));
}

// A text file may begin with the same word, but a real length has a zero byte.
bool is_disk_image(std::string_view bytes) {
  if (!bytes.starts_with(kDiskImageMagic)) return false;
  const std::string_view rest = bytes.substr(kDiskImageMagic.size());
  return rest.size() < 8 || rest.substr(0, 8).find('\0') != rest.npos || is_gzip(rest.substr(8));
}

// A run of digits that is too long to be a key, or a whole line of them with nothing else.
bool is_base64(std::string_view text) {
  constexpr size_t kShortestLine = 12;
  constexpr size_t kLongerThanAKey = 60;
  const auto end = std::ranges::find_if_not(text, [](unsigned char byte) {
    return std::isalnum(byte) != 0 || byte == '+' || byte == '/';
  });
  const auto size = static_cast<size_t>(end - text.begin());
  const std::string_view after = from(text, text.find_first_not_of("=\"' \t", size));
  const bool whole_line = after.empty() || after.front() == '\n' || after.front() == '\r';
  return text.starts_with("H4sI") || size >= kLongerThanAKey ||
         (size >= kShortestLine && whole_line);
}

// What follows the first key or word, which may be quoted or dotted.
std::string_view after_first_key(std::string_view line) {
  while (!line.empty()) {
    const char first = line.front();
    if (toml::is_quote(first)) {
      line = from(from(line, line.find(first, 1)), 1);
    } else if (toml::is_bare_key_character(first) || first == '.' || first == '/' || first == ' ' ||
               first == '\t') {
      line.remove_prefix(1);
    } else {
      break;
    }
  }
  return line;
}

// For text whose first line says too little: the first line that only one form would have.
Form find_landmark(std::string_view text) {
  for (; !text.empty(); text = skip_comments(from(text, text.find('\n')))) {
    if (text.starts_with("apiVersion:") || text.starts_with("kind:") ||
        text.starts_with("\"kind\":")) {
      return Form::kManifest;
    }
    if (text.starts_with("[data]") || text.starts_with("algorithm =") ||
        text.starts_with("algorithm=")) {
      return Form::kToml;
    }
  }
  return Form::kUnknown;
}

// Rego that lacks its package line, where `default allow = true` would pass for broken TOML.
bool is_rego_rule(std::string_view line) {
  constexpr std::string_view kDefault = "default ";
  return line.starts_with(kDefault) && line.size() > kDefault.size() &&
         toml::is_bare_key_character(line[kDefault.size()]);
}

Form detect_text_form(std::string_view text) {
  if (manifest::size_of_helm_messages(text) > 0) return Form::kManifest;
  text = skip_comments(text);
  if (text.empty()) return Form::kUnknown;
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  for (const std::string_view yaml : {"{", "---", "%YAML", "%TAG", "- ", "&", "!", "? ", "<<"}) {
    if (line.starts_with(yaml)) return Form::kManifest;
  }
  if (line.starts_with('[')) {
    return skip_comments(text.substr(1)).starts_with('{') ? Form::kManifest : Form::kToml;
  }
  if (constexpr std::string_view kPackage = "package"; text.starts_with(kPackage)) {
    const std::string_view rest = text.substr(kPackage.size());
    const std::string_view name = skip_comments(rest);
    if (name.size() < rest.size() && !name.empty() && toml::is_bare_key_character(name.front())) {
      return Form::kRego;
    }
  }
  const std::string_view separator = after_first_key(line);
  if (separator == ":" || separator.starts_with(": ") || separator.starts_with(":\t")) {
    return Form::kManifest;
  }
  const bool assigns = separator.starts_with('=') && !is_rego_rule(line);
  // A TOML string may hold a whole manifest.
  const Form landmark = find_landmark(text);
  if (landmark != Form::kUnknown) return assigns ? Form::kToml : landmark;
  if (is_base64(toml::is_quote(line.front()) ? line.substr(1) : line)) return Form::kAnnotation;
  return assigns ? Form::kToml : Form::kUnknown;
}

}  // namespace

Form detect_form(std::string_view bytes) {
  if (is_disk_image(bytes)) return Form::kDiskImage;
  if (is_gzip(bytes)) return Form::kGzip;
  if (is_utf16(bytes)) return detect_text_form(decode_text_file(bytes));
  return detect_text_form(bytes.substr(bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0));
}

std::string_view name_of(Form form) {
  switch (form) {
    case Form::kManifest:
      return "manifest";
    case Form::kAnnotation:
      return "annotation";
    case Form::kDiskImage:
      return "image";
    case Form::kGzip:
      return "gzip";
    case Form::kToml:
      return "toml";
    case Form::kRego:
      return "rego";
    case Form::kUnknown:
      break;
  }
  return "unknown";
}

// YAML, TOML and Rego write comments alike.
std::string_view skip_comments(std::string_view text) {
  while (true) {
    text = from(text, text.find_first_not_of(kSpace));
    if (!text.starts_with('#')) return text;
    text = from(text, text.find_first_of("\r\n"));
  }
}

bool is_utf16(std::string_view bytes) {
  return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
}

}  // namespace verbatim::initdata
