#include "policy/explain/denial.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/escape.h"
#include "base/text.h"
#include "base/utf8.h"
#include "policy/explain/copied_text.h"
#include "policy/explain/message.h"
#include "policy/rego/value_json.h"
#include "policy/request_log.h"

namespace verbatim::policy {
namespace {

// A field that only one of the requests with rules of their own has.
constexpr std::pair<std::string_view, std::string_view> kTellingFields[] = {
    {"OCI", "CreateContainerRequest"},       {"process", "ExecProcessRequest"},
    {"file_mode", "CopyFileRequest"},        {"kernel_modules", "CreateSandboxRequest"},
    {"routes", "UpdateRoutesRequest"},       {"interface", "UpdateInterfaceRequest"},
    {"neighbors", "AddARPNeighborsRequest"}, {"policy", "SetPolicyRequest"},
};

std::string kind_by_fields(const rego::Value& body) {
  for (const auto& [field, kind] : kTellingFields) {
    if (body[field].is_defined()) return std::string(kind);
  }
  throw BadInput("denial_kind",
                 "this JSON has no message with \"is blocked by policy\", and its fields do not "
                 "tell what request it is; if it is one, name it with --kind");
}

Denials from_log(std::string_view text) {
  Denials denials{Denials::Form::kLog};
  for (Request& request : read_request_log(text)) denials.items.push_back({std::move(request)});
  return denials;
}

// Nothing for other JSON, such as events. A request may itself quote a message, so this goes first.
std::optional<Denials> from_requests(std::string_view text,
                                     const std::optional<std::string>& kind) {
  size_t at = after_comments(text, 0);
  const size_t start = at;
  if (text.substr(at).starts_with("[\"ep\"")) return from_log(text);
  if (!text.substr(at).starts_with('{')) return std::nullopt;
  rego::Value first;
  try {
    first = rego::parse_json_at(text, at);
  } catch (const BadInput&) {
    if (has_message(text)) return std::nullopt;
    throw;
  }
  if (first["kind"].is_defined() && first["request"].is_defined()) return from_log(text);
  const bool is_request = kind || std::ranges::any_of(kTellingFields, [&](const auto& telling) {
                            return first[telling.first].is(rego::Value::Type::kObject);
                          });
  if (!is_request && has_message(text)) return std::nullopt;
  Request request{kind ? *kind : kind_by_fields(first), rego::parse_json(text.substr(start)), 1};
  return Denials{Denials::Form::kBareRequest, {{std::move(request)}}};
}

}  // namespace

Denials read_denials(std::string_view bytes, const std::optional<std::string>& kind) {
  if (kind && !is_message_name(*kind)) {
    throw BadInput("usage",
                   "--kind takes a name such as CopyFileRequest, not " + quote_start(*kind));
  }
  // A message that was cut short can end inside a character.
  const std::optional<size_t> invalid = utf8::find_invalid(bytes);
  if (invalid > 0U && *invalid + utf8::decode(bytes.substr(*invalid)).size == bytes.size()) {
    bytes = bytes.substr(0, *invalid);
  }
  const std::string text = without_colours(decode_text_file(bytes));
  if (utf8::trim(text).empty()) throw BadInput("denial_empty", "there is no text");

  std::optional<Denials> requests = from_requests(text, kind);
  if (kind && (!requests || requests->form != Denials::Form::kBareRequest)) {
    throw BadInput("usage", "--kind is for a bare request, and this is none");
  }
  return requests ? std::move(*requests) : read_messages(text);
}

}  // namespace verbatim::policy
