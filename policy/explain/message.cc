// The agent's message is "KIND is blocked by policy: " and then all that the policy printed, which
// in Kata's rules begins with the request:
//
//   CreateContainerRequest is blocked by policy: agent_policy:135: ...: input = {"OCI": {...
//
// The agent quotes that, and the runtime, containerd and kubectl may each quote it again. Each
// time, n backslashes before a quote become 2n + 1, so the request's first quote tells how often to
// unquote, whatever the wrappers were. Only the request is used, and never the trace after it,
// in which a value can imitate a print.

#include "policy/explain/message.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <charconv>

#include "base/error.h"
#include "base/escape.h"
#include "base/utf8.h"
#include "policy/guard/guard.h"
#include "policy/rego/value_json.h"
#include "policy/values.h"

namespace verbatim::policy {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr std::string_view kPrintStart = "agent_policy:";
constexpr std::string_view kBlanks = " \t\r\n";
// More than the wrappers put before the agent's words.
constexpr size_t kMaxPreamble = 2048;
constexpr size_t kMaxQuotings = 6;
constexpr size_t kMaxMessages = 50'000;
// Each takes a pass over all the text.
constexpr size_t kMaxSecondReadings = 8;

bool is_name_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) || c == '_'; }

// Where `word` ends, if it is the next thing after any blanks, folds and quoting marks.
size_t after_word(std::string_view text, size_t at, std::string_view word) {
  if (at != kNowhere) at = text.find_first_not_of(" \t\r\n\\#>", at);
  return at != kNowhere && text.substr(at).starts_with(word) ? at + word.size() : kNowhere;
}

struct Marker {
  size_t begin;  // Of the kind.
  size_t end;
  std::string_view kind;
};

std::vector<Marker> find_markers(std::string_view text) {
  constexpr std::string_view kSuffix = "Request";
  std::vector<Marker> markers;
  for (size_t at = text.find(kSuffix); at != kNowhere; at = text.find(kSuffix, at + 1)) {
    size_t end = at + kSuffix.size();
    for (const std::string_view word : {"is", "blocked", "by", "policy"}) {
      end = after_word(text, end, word);
    }
    if (end == kNowhere) continue;
    size_t begin = at;
    while (begin > 0 && std::isalpha(static_cast<unsigned char>(text[begin - 1]))) --begin;
    // The "n" of an escaped line break is no part of the name.
    while (!std::isupper(static_cast<unsigned char>(text[begin]))) ++begin;
    if (!markers.empty() && begin < markers.back().end) continue;
    markers.push_back({begin, end, text.substr(begin, at + kSuffix.size() - begin)});
  }
  return markers;
}

// The quote that opens the YAML scalar which `before` ends in, or NUL.
char yaml_quote(std::string_view before) {
  before.remove_prefix(before.size() - std::min(before.size(), kMaxPreamble));
  for (size_t at = before.size(); at-- > 0;) {
    for (const std::string_view key : {"message: ", "note: "}) {
      if (!before.substr(at).starts_with(key) || at + key.size() >= before.size()) continue;
      const size_t previous = at == 0 ? kNowhere : before.find_last_not_of(" -#>", at - 1);
      if (previous != kNowhere && before[previous] != '\n') continue;
      const char quote = before[at + key.size()];
      return quote == '\'' || quote == '"' ? quote : '\0';
    }
  }
  return '\0';
}

// The agent's message has no line break. YAML puts one in place of a space; a terminal, anywhere.
std::string unfold(std::string_view text, char quote) {
  std::string line;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\r') continue;
    if (text[at] != '\n') {
      line += text[at];
      if (quote == '\'' && text.substr(at).starts_with("''")) ++at;
    } else if (quote != '\0') {
      const size_t backslashes = line.size() - (line.find_last_not_of('\\') + 1);
      if (quote == '"' && backslashes % 2 == 1) {
        line.pop_back();
      } else {
        line += ' ';
      }
      if (text.substr(at + 1).starts_with("# ") || text.substr(at + 1).starts_with("> ")) ++at;
      at = std::min(text.find_first_not_of(' ', at + 1), text.size()) - 1;
    }
  }
  return line;
}

// The character of a numeric escape, whose letter `text` starts with and moves past.
std::optional<char32_t> take_code(std::string_view& text) {
  const bool is_braced = text.starts_with("u{");
  const size_t width = is_braced        ? text.substr(2, 7).find('}')
                       : text[0] == 'x' ? 2
                       : text[0] == 'u' ? 4
                                        : 8;
  const size_t size = width + (is_braced ? 3 : 1);
  if (width == kNowhere || width == 0 || size > text.size()) return std::nullopt;
  const std::string_view digits = text.substr(is_braced ? 2 : 1, width);
  uint32_t code = 0;
  if (std::from_chars(digits.begin(), digits.end(), code, 16).ptr != digits.end()) return {};
  if (code > 0x10FFFF) return std::nullopt;
  text.remove_prefix(size);
  return code;
}

void append_numeric_escape(std::string& plain, std::string_view& text) {
  std::optional<char32_t> code = take_code(text);
  if (code >= 0xD800U && code < 0xDC00U && text.starts_with("\\u")) {
    text.remove_prefix(1);
    const char32_t low = take_code(text).value_or(0);
    if (low >= 0xDC00 && low <= 0xDFFF) code = 0x10000 + ((*code - 0xD800) << 10) + (low - 0xDC00);
  }
  if (code && (code < 0xD800U || code > 0xDFFFU)) {
    utf8::append(plain, *code);
  } else {
    plain += "\\?";  // Which no reader takes, so the request is refused rather than changed.
  }
}

// Undoes one quoting by Rust, Go, JSON or YAML, whose escapes do not conflict.
std::string unquote(std::string_view text) {
  constexpr std::string_view kLetters = "\\\"'/ nrtabfve";
  constexpr std::string_view kMeanings = "\\\"'/ \n\r\t\a\b\f\v\x1B";
  std::string plain;
  for (size_t at = 0; (at = text.find('\\')) != kNowhere && at + 1 < text.size();) {
    plain += text.substr(0, at);
    text.remove_prefix(at + 1);
    if (const size_t letter = kLetters.find(text[0]); letter != kNowhere) {
      plain += kMeanings[letter];
      text.remove_prefix(1);
    } else if (text[0] == 'x' || text[0] == 'u' || text[0] == 'U') {
      append_numeric_escape(plain, text);
    } else {
      plain += '\\';
    }
  }
  return plain.append(text);
}

// JSON has neither "\u{a0}" nor a backslash before a character beyond ASCII, but pastes do.
std::string without_stray_escapes(std::string_view text) {
  std::string json;
  for (size_t at = 0; (at = text.find('\\')) != kNowhere && at + 1 < text.size();) {
    json += text.substr(0, at);
    text.remove_prefix(at + 1);
    if (text.starts_with("u{")) {
      append_numeric_escape(json, text);
    } else if (utf8::is_ascii(text.substr(0, 1))) {
      json += {'\\', text[0]};
      text.remove_prefix(1);
    }
  }
  return json.append(text);
}

// Where the object that `json` starts with ends.
size_t end_of_object(std::string_view json) {
  size_t depth = 0;
  bool in_string = false;
  for (size_t at = 0; at < json.size(); ++at) {
    if (json[at] == '\\') {
      ++at;
    } else if (json[at] == '"') {
      in_string = !in_string;
    } else if (!in_string && json[at] == '{') {
      ++depth;
    } else if (!in_string && json[at] == '}' && --depth == 0) {
      return at + 1;
    }
  }
  throw BadInput("denial_cut",
                 "the message is cut short inside its request; `kubectl get events -o json` has "
                 "all of it");
}

rego::Value read_printed_request(std::string json, std::vector<std::string>& guesses) {
  const size_t first = std::min(json.find_first_not_of(kBlanks, 1), json.size());
  const size_t first_quote = json.find_first_not_of('\\', first);
  const size_t backslashes = first_quote == kNowhere ? 0 : first_quote - first;
  const auto quotings = static_cast<size_t>(std::countr_one(backslashes));
  if (!std::has_single_bit(backslashes + 1) || quotings > kMaxQuotings) {
    throw BadInput("denial_syntax",
                   "the request's backslashes have been changed; use the original");
  }
  for (size_t i = 0; i < quotings; ++i) json = unquote(json);
  json.resize(end_of_object(json));
  const std::string repaired = without_stray_escapes(json);
  if (repaired != json) {
    guesses.emplace_back("an escape such as \\u{a0} that JSON lacks stands for its character");
  }
  return within("its request", [&] { return rego::parse_json(repaired); });
}

// Older rules print single fields, as in "input.path = /run/x agent_policy:9: ...".
rego::Value printed_fields(std::string_view prints) {
  constexpr std::string_view kField = " input.";
  rego::Value body = rego::Value::object({});
  const size_t at = prints.find(kField);
  if (at == kNowhere) return body;
  const std::string_view rest = prints.substr(at + kField.size());
  const std::string_view name(rest.begin(), std::ranges::find_if_not(rest, is_name_character));
  if (!rest.substr(name.size()).starts_with(" = ")) return body;
  const std::string_view tail = rest.substr(name.size() + 3);
  const std::string_view text = tail.substr(0, tail.find(" " + std::string(kPrintStart)));
  const size_t end = text.find_first_of("\\\"");
  // Only a path is known to be a string, and only one without escapes is read exactly.
  const bool is_closed = end == kNowhere ? text.size() < tail.size()
                                         : text.find_first_not_of('\\', end) == text.find('"');
  if (!text.starts_with('/') || !is_closed) return body;
  return with(body, {name}, rego::Value::string(text.substr(0, end)));
}

uint32_t last_printed_line(std::string_view prints) {
  uint32_t line = 0;
  if (const size_t at = prints.rfind(kPrintStart); at != kNowhere) {
    std::from_chars(prints.begin() + at + kPrintStart.size(), prints.end(), line);
  }
  return line;
}

Denial read_message(std::string_view kind, std::string_view folded, char quote) {
  constexpr std::string_view kRequestStart = " input = {";
  const std::string prints = unfold(folded, quote);
  Denial denial{{std::string(kind)}};
  const size_t at = prints.find(kRequestStart);
  // Text within a printed request is the host's. The guard speaks before any is printed.
  if (const size_t said = prints.substr(0, at).find(guard::kSays); said != kNowhere) {
    const std::string rest = prints.substr(said + guard::kSays.size());
    denial.objection = utf8::trim(std::string_view(rest).substr(0, rest.find('\n')));
  }
  if (at == kNowhere) {
    denial.request.body = printed_fields(prints);
    denial.is_whole = false;
    return denial;
  }
  denial.printed_at = last_printed_line(std::string_view(prints).substr(0, at));
  denial.request.body =
      read_printed_request(prints.substr(at + kRequestStart.size() - 1), denial.guesses);
  return denial;
}

template <typename Action>
bool succeeds(const Action& action) {
  try {
    action();
    return true;
  } catch (const BadInput&) {
    return false;
  }
}

}  // namespace

bool has_message(std::string_view text) { return !find_markers(text).empty(); }

Denials read_messages(std::string_view text) {
  const std::vector<Marker> markers = find_markers(text);
  if (markers.empty()) {
    throw BadInput("denial_absent",
                   "expected a message with \"is blocked by policy\", the agent's policy log, or a "
                   "request as JSON; found " +
                       quote_start(utf8::trim(text)));
  }
  if (markers.size() > kMaxMessages) {
    throw BadInput("too_many_denials",
                   fmt::format("there are over {} messages; give fewer", kMaxMessages));
  }
  Denials denials{Denials::Form::kMessages};
  std::optional<BadInput> first_error;
  size_t line = 1;
  for (size_t i = 0, counted = 0; i < markers.size(); counted = markers[i++].begin) {
    const Marker& marker = markers[i];
    line +=
        static_cast<size_t>(std::ranges::count(text.substr(counted, marker.begin - counted), '\n'));
    const auto read_up_to = [&](size_t end) {
      denials.items.push_back(read_message(marker.kind, text.substr(marker.end, end - marker.end),
                                           yaml_quote(text.substr(0, marker.begin))));
      denials.items.back().request.line = line;
    };
    const bool is_last = i + 1 == markers.size();
    try {
      read_up_to(is_last ? text.size() : markers[i + 1].begin);
    } catch (BadInput& error) {
      // The next marker may be a value in this request, which the trace then repeats.
      if (!is_last && denials.unreadable.size() < kMaxSecondReadings &&
          succeeds([&] { read_up_to(text.size()); })) {
        denials.unreadable.push_back(fmt::format(
            "line {}: a value in this request imitates a denial, so no later one was read", line));
        break;
      }
      error.add_place(fmt::format("line {}", line));
      denials.unreadable.emplace_back(error.what());
      if (!first_error) first_error = error;
    }
  }
  if (denials.items.empty()) throw BadInput(*first_error);
  return denials;
}

}  // namespace verbatim::policy
