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
#include <exception>

#include "base/error.h"
#include "base/escape.h"
#include "base/utf8.h"
#include "policy/explain/copied_text.h"
#include "policy/explain/marker.h"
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

// The agent's message has no line break. YAML puts one in place of a space.
Joined unfold(std::string_view text, char quote) {
  Joined joined;
  std::string& line = joined.text;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\r') continue;
    if (text[at] != '\n') {
      line += text[at];
      if (quote == '\'' && text.substr(at).starts_with("''")) ++at;
      continue;
    }
    const size_t backslashes = line.size() - (line.find_last_not_of('\\') + 1);
    if (quote == '"' && backslashes % 2 == 1) {
      line.pop_back();
    } else {
      line += ' ';
    }
    if (text.substr(at + 1).starts_with("# ") || text.substr(at + 1).starts_with("> ")) ++at;
    // YAML indents each line after the first, and a terminal that wraps it does not.
    joined.breaks.push_back({line.size(), text.substr(at + 1).starts_with(' ')});
    at = std::min(text.find_first_not_of(' ', at + 1), text.size()) - 1;
  }
  return joined;
}

// What follows the marker, up to `end`, on one line.
Joined prints_after(std::string_view text, const Marker& marker, size_t end) {
  if (const char quote = yaml_quote(text.substr(0, marker.begin)); quote != '\0') {
    return unfold(text.substr(marker.end, end - marker.end), quote);
  }
  const size_t earliest = marker.begin - std::min(marker.begin, kMaxPreamble);
  const size_t first = earliest + (text.substr(earliest, marker.begin - earliest).rfind('\n') + 1);
  return join_wrapped(text.substr(first, end - first), marker.end - first);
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

[[noreturn]] void refuse_damage() {
  throw CannotDecide(
      "denial_damaged",
      "the message is damaged: it was broken into lines, as by a terminal, and a space "
      "may be lost or added at a line break. Save the original with `kubectl get "
      "events -o json > events.json`, or send the command's error to a file");
}

rego::Value read_printed_request(const Joined& prints, size_t begin,
                                 std::vector<std::string>& guesses) {
  std::string json = prints.text.substr(begin);
  const size_t first = std::min(json.find_first_not_of(kBlanks, 1), json.size());
  const size_t first_quote = json.find_first_not_of('\\', first);
  const size_t backslashes = first_quote == kNowhere ? 0 : first_quote - first;
  const auto quotings = static_cast<size_t>(std::countr_one(backslashes));
  const bool is_broken = !prints.breaks.empty() && prints.breaks.back().offset > begin;
  if (is_broken && !is_intact(prints, begin, std::min(quotings, kMaxQuotings))) refuse_damage();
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

// The offset of the brace in "input = {", where a line break may have taken a space.
size_t find_request(std::string_view prints) {
  constexpr std::string_view kWord = "input";
  for (size_t at = prints.find(kWord); at != kNowhere; at = prints.find(kWord, at + 1)) {
    if (at > 0 && is_name_character(prints[at - 1])) continue;
    const size_t sign = prints.find_first_not_of(' ', at + kWord.size());
    if (sign == kNowhere || prints[sign] != '=') continue;
    const size_t brace = prints.find_first_not_of(' ', sign + 1);
    if (brace != kNowhere && prints[brace] == '{') return brace;
  }
  return kNowhere;
}

// The prints up to the quote that closes them, or to a line break that no terminal made.
std::string_view first_words(const Joined& prints) {
  const auto doubt = std::ranges::find(prints.breaks, false, &Joined::Break::is_certain);
  std::string_view words = std::string_view(prints.text)
                               .substr(0, doubt == prints.breaks.end() ? kNowhere : doubt->offset);
  if (words.starts_with(':')) words.remove_prefix(1);
  return utf8::trim(words.substr(0, words.find_first_of("\\\"")));
}

Denial read_message(std::string_view kind, const Joined& joined) {
  const std::string_view prints = joined.text;
  Denial denial{{std::string(kind)}};
  const size_t at = find_request(prints);
  // Text within a printed request is the host's. The guard speaks before any is printed.
  if (const size_t said = prints.substr(0, at).find(guard::kSays); said != kNowhere) {
    const std::string_view rest = prints.substr(said + guard::kSays.size());
    denial.objection = utf8::trim(rest.substr(0, rest.find_first_of("\\\"")));
  }
  if (at != kNowhere) {
    denial.printed_at = last_printed_line(prints.substr(0, at));
    denial.request.body = read_printed_request(joined, at, denial.guesses);
    return denial;
  }
  std::string squeezed(prints.substr(0, kMaxPreamble));
  std::erase_if(squeezed, [](char byte) { return kFiller.find(byte) != kNowhere; });
  if (!joined.breaks.empty() && squeezed.find("input={") != kNowhere) refuse_damage();
  denial.is_whole = false;
  denial.words = first_words(joined);
  denial.request.body = printed_fields(prints);
  for (const rego::Value& field : denial.request.body.values()) {
    const size_t begin = prints.find(field.as_string());
    const auto is_in_doubt = [&](const Joined::Break& each) {
      return !each.is_certain && each.offset > begin &&
             each.offset < begin + field.as_string().size();
    };
    if (std::ranges::any_of(joined.breaks, is_in_doubt)) refuse_damage();
  }
  return denial;
}

// What such an error can still mean.
std::string_view hint_on(std::string_view text) {
  const auto has = [&](std::string_view part) { return text.find(part) != kNowhere; };
  if (has("ttrpc: closed")) {
    return "; the runtime lost the agent, as it can when a long denial is on its way, so see the "
           "guest's policy log";
  }
  return has("agent_policy:") ? "; it has a policy's prints, so copy the message from its start"
                              : "";
}

template <typename Action>
bool succeeds(const Action& action) {
  try {
    action();
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

bool has_message(std::string_view text) { return !find_markers(text).empty(); }

Denials read_messages(std::string_view text) {
  const std::vector<Marker> markers = find_markers(text);
  if (markers.empty()) {
    throw BadInput(
        "denial_absent",
        fmt::format("expected a message with \"is blocked by policy\", the agent's policy "
                    "log, or a request as JSON; found {}, which is not a policy denial{}",
                    quote_start(utf8::trim(text)), hint_on(text)));
  }
  if (markers.size() > kMaxMessages) {
    throw BadInput("too_many_denials",
                   fmt::format("there are over {} messages; give fewer", kMaxMessages));
  }
  Denials denials{Denials::Form::kMessages};
  std::exception_ptr first_error;
  size_t line = 1;
  for (size_t i = 0, counted = 0; i < markers.size(); counted = markers[i++].begin) {
    const Marker& marker = markers[i];
    line +=
        static_cast<size_t>(std::ranges::count(text.substr(counted, marker.begin - counted), '\n'));
    const auto read_up_to = [&](size_t end) {
      if (marker.is_cut) refuse_damage();
      denials.items.push_back(read_message(marker.kind, prints_after(text, marker, end)));
      denials.items.back().request.line = line;
    };
    const bool is_last = i + 1 == markers.size();
    try {
      read_up_to(is_last ? text.size() : markers[i + 1].begin);
    } catch (Error& error) {
      // The next marker may be a value in this request, which the trace then repeats.
      if (!is_last && denials.unreadable.size() < kMaxSecondReadings &&
          succeeds([&] { read_up_to(text.size()); })) {
        denials.unreadable.push_back(fmt::format(
            "line {}: a value in this request imitates a denial, so no later one was read", line));
        break;
      }
      error.add_place(fmt::format("line {}", line));
      denials.unreadable.emplace_back(error.what());
      if (!first_error) first_error = std::current_exception();
    }
  }
  if (denials.items.empty()) std::rethrow_exception(first_error);
  return denials;
}

}  // namespace verbatim::policy
