#include "policy/listed_variables.h"

#include <algorithm>

#include "base/utf8.h"
#include "policy/values.h"

namespace verbatim::policy {
namespace {

constexpr std::string_view kHostName = "[A-Za-z0-9._-]+";
constexpr std::string_view kAddress = R"((0|[1-9][0-9]{0,2})(\.(0|[1-9][0-9]{0,2})){3})";
constexpr std::string_view kAnyText = R"([^\x00]*)";

constexpr Placeholder kPlaceholders[] = {
    {"$(host-name)", kHostName, "pod"},
    {"$(node-name)", kHostName, "node"},
    {"$(pod-uid)", "[0-9a-f-]+", "11111111-1111-4111-8111-111111111111"},
    {"$(pod-ip)", kAddress, "10.0.0.2"},
    {"$(host-ip)", kAddress, "10.0.0.1"},
    {"$(resource-field)", "[0-9]+", "1"},
    {"$(todo-annotation)", kAnyText, "text"},
    {kSettingsPlaceholder, kAnyText, "1"},
    {kPodNamePlaceholder, "[a-z0-9.-]+", "pod"},
    {kNamespacePlaceholder, "[a-z0-9-]+", "default"},
};

}  // namespace

std::vector<Piece> pieces_of(std::string_view value) {
  std::vector<Piece> pieces;
  size_t done = 0;
  for (size_t at = value.find("$("); at != value.npos; at = value.find("$(", at + 1)) {
    for (const Placeholder& placeholder : kPlaceholders) {
      if (!value.substr(at).starts_with(placeholder.text)) continue;
      if (at > done) pieces.push_back({value.substr(done, at - done)});
      pieces.push_back({placeholder.text, &placeholder});
      done = at + placeholder.text.size();
    }
  }
  if (done < value.size()) pieces.push_back({value.substr(done)});
  return pieces;
}

bool has_placeholder(std::string_view value) {
  return std::ranges::any_of(pieces_of(value),
                             [](const Piece& piece) { return piece.placeholder != nullptr; });
}

bool is_trimmed(std::string_view entry) {
  const std::string_view name = variable_name(entry);
  const std::string_view value = variable_value(entry);
  return utf8::trim(name) != name || utf8::trim(value) != value;
}

std::string as_trimmed(std::string_view entry) {
  std::string name(utf8::trim(variable_name(entry)));
  return name.append("=").append(utf8::trim(variable_value(entry)));
}

}  // namespace verbatim::policy
