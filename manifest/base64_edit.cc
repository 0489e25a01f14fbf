// The readers do not give a value's bytes in the file. So this looks for the digits, and has the
// reader judge each replacement: it stands only if just the intended values have changed.

#include "manifest/base64_edit.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <map>
#include <vector>

#include "base/base64.h"
#include "manifest/carrier.h"
#include "manifest/documents.h"

namespace verbatim::manifest {
namespace {

struct Span {
  size_t begin;
  size_t end;
};

// A file without what YAML, JSON and UTF-16 may put between two digits.
class Digits {
 public:
  explicit Digits(std::string_view bytes) {
    std::string plain;
    std::vector<uint32_t> offsets;
    for (size_t at = 0; at < bytes.size(); ++at) {
      if (bytes[at] == '\0') continue;
      plain += bytes[at];
      offsets.push_back(static_cast<uint32_t>(at));
    }
    for (size_t at = 0, size = 1; at < plain.size(); at += size) {
      const char character = first_of(std::string_view(plain).substr(at), size);
      if (std::string_view(" \t\r\n\\").find(character) != std::string_view::npos) continue;
      text_ += character;
      spans_.emplace_back(offsets[at], offsets[at + size - 1] + 1);
    }
  }

  // From the last to the first, so that replacing one does not move the next.
  std::vector<Span> find(std::string_view digits) const {
    std::vector<Span> found;
    for (size_t at = 0; (at = text_.find(digits, at)) != text_.npos; at += digits.size()) {
      found.push_back({spans_[at].first, spans_[at + digits.size() - 1].second});
    }
    std::ranges::reverse(found);
    return found;
  }

  // The first at or after `cursor`, which then moves past it.
  std::optional<Span> next(std::string_view digits, size_t& cursor) const {
    const size_t at = text_.find(digits, cursor);
    if (at == text_.npos) return std::nullopt;
    cursor = at + digits.size();
    return Span{spans_[at].first, spans_[cursor - 1].second};
  }

 private:
  static char first_of(std::string_view text, size_t& size) {
    size = text.starts_with("\\n") || text.starts_with("\\r") ? 2 : 1;
    if (!text.starts_with("\\u00") || text.size() < 6) return text[0];
    uint8_t code = 0;
    if (std::from_chars(&text[4], &text[5] + 1, code, 16).ptr != &text[5] + 1) return text[0];
    size = 6;
    return static_cast<char>(code);
  }

  std::string text_;
  std::vector<std::pair<uint32_t, uint32_t>> spans_;
};

std::string spliced(std::string_view bytes, Span span, std::string_view digits) {
  const bool is_utf16 = bytes.substr(span.begin, span.end - span.begin).find('\0') != bytes.npos;
  std::string result(bytes.substr(0, span.begin));
  for (const char& digit : digits) {
    if (is_utf16 && &digit != digits.data()) result += '\0';
    result += digit;
  }
  return result.append(bytes.substr(span.end));
}

// Each workload's full name, and the annotation's value.
using Values = std::vector<std::pair<std::string, std::string>>;

Values values_in(std::string_view bytes, std::string_view name) {
  Values values;
  const auto add = [&](const Object& object) {
    for (const auto& [kind, workload] : carriers_of(object)) {
      const NodePointer value = find_annotation(*workload.pod, name);
      values.emplace_back(workload.full_name(), value ? without_line_breaks(value->text) : "");
    }
  };
  visit_documents(bytes, [&](const NodePointer& document) { visit_objects(document, add); });
  return values;
}

bool is_step_towards(const Values& goal, const Values& before, const Values& after) {
  if (after == before || after.size() != before.size()) return false;
  for (size_t i = 0; i < after.size(); ++i) {
    if (after[i] != before[i] && after[i] != goal[i]) return false;
  }
  return true;
}

BadInput cannot_edit() {
  return {"annotation_not_editable",
          "the annotation cannot be replaced by itself; write its value out on one line, and not "
          "as an alias that other workloads share"};
}

}  // namespace

std::string with_digits(std::string_view bytes, std::string_view old_digits,
                        std::string_view new_digits) {
  const std::vector<Span> spans = Digits(bytes).find(old_digits);
  if (spans.size() != 1) throw cannot_edit();
  return spliced(bytes, spans[0], new_digits);
}

std::string with_annotation(std::string_view bytes, std::span<const std::string> workloads,
                            std::string_view name, std::string_view old_digits,
                            std::string_view new_digits) {
  Values values = values_in(bytes, name);
  Values goal = values;
  for (auto& [workload, value] : goal) {
    if (value == old_digits && std::ranges::count(workloads, workload) > 0) value = new_digits;
  }
  std::string result(bytes);
  for (const Span span : Digits(bytes).find(old_digits)) {
    std::string attempt = spliced(result, span, new_digits);
    try {
      Values after = values_in(attempt, name);
      if (!is_step_towards(goal, values, after)) continue;
      values = std::move(after);
      result = std::move(attempt);
    } catch (const BadInput&) {
      continue;  // These digits were no value.
    }
  }
  if (values != goal) throw cannot_edit();
  return result;
}

std::optional<std::string> with_annotations(std::string_view bytes,
                                            std::span<const NewValue> changes) {
  const Digits digits(bytes);
  std::string result;
  size_t cursor = 0;
  size_t done = 0;
  std::map<std::string_view, std::map<Values::value_type, std::string_view>> by_annotation;
  for (const NewValue& change : changes) {
    const std::optional<Span> span = digits.next(change.old_digits, cursor);
    if (!span) return std::nullopt;
    result += spliced(bytes.substr(done, span->end - done), {span->begin - done, span->end - done},
                      change.new_digits);
    done = span->end;
    by_annotation[change.annotation][{change.workload, change.old_digits}] = change.new_digits;
  }
  result += bytes.substr(done);
  try {
    for (const auto& [annotation, new_digits] : by_annotation) {
      Values goal = values_in(bytes, annotation);
      for (Values::value_type& value : goal) {
        const auto found = new_digits.find(value);
        if (found != new_digits.end()) value.second = found->second;
      }
      if (values_in(result, annotation) != goal) return std::nullopt;
    }
  } catch (const BadInput&) {
    return std::nullopt;  // Some of these digits were no value.
  }
  return result;
}

}  // namespace verbatim::manifest
