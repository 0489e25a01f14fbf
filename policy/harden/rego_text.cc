#include "policy/harden/rego_text.h"

#include <algorithm>

#include "base/text.h"

namespace verbatim::policy {
namespace {

void write(const Json& value, size_t depth, std::string& text) {
  constexpr size_t kLongestLine = 160;
  if (!value.is_array() && !value.is_object()) {
    text += value.dump();
    return;
  }
  // Written out first and then joined, so that nothing is written twice.
  const size_t start = text.size();
  const std::string margin = "\n" + std::string(2 * depth, ' ');
  const auto add_item = [&](const std::string& label, const Json& item) {
    text.append(margin).append("  ").append(label);
    write(item, depth + 1, text);
    text += ',';
  };
  text += value.is_array() ? '[' : '{';
  if (value.is_array()) {
    for (const Json& item : value.array()) add_item("", item);
  } else {
    for (const auto& [key, item] : value.object()) add_item(Json(key).dump() + ": ", item);
  }
  if (text.back() == ',') text.pop_back();
  if (text.size() - start > kLongestLine + 4 * margin.size()) {
    text += margin;
  } else {
    const std::string joined =
        replaced(replaced(text.substr(start), "," + margin + "  ", ", "), margin + "  ", "");
    text.replace(start, text.npos, joined);
  }
  text += value.is_array() ? ']' : '}';
}

}  // namespace

std::string edited(std::string_view original, std::vector<TextEdit> edits) {
  std::ranges::stable_sort(edits, {}, &TextEdit::begin);
  std::string text;
  size_t done = 0;
  for (const TextEdit& edit : edits) {
    if (edit.begin < done) continue;
    text.append(original.substr(done, edit.begin - done)).append(edit.text);
    done = edit.end;
  }
  return text.append(original.substr(done));
}

std::string in_dialect(std::string_view rules, rego::Dialect dialect) {
  return dialect == rego::Dialect::kV1 ? std::string(rules) : replaced(rules, " if {\n", " {\n");
}

std::string as_rego(const Json& value) {
  std::string text;
  write(value, 0, text);
  return text;
}

}  // namespace verbatim::policy
