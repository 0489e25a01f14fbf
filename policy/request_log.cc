#include "policy/request_log.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/escape.h"
#include "base/text.h"
#include "policy/rego/value_json.h"

namespace verbatim::policy {
namespace {

using rego::Value;
using Type = Value::Type;

class LogReader {
 public:
  explicit LogReader(std::string_view text) : text_(text) {}

  bool at_end() {
    at_ = after_comments(text_, at_);
    return at_ == text_.size();
  }

  Request next() {
    line_ += static_cast<size_t>(std::count(&text_[counted_], &text_[at_], '\n'));
    counted_ = at_;
    if (text_[at_] == '{') {
      const Value entry = rego::parse_json_at(text_, at_);
      if (!entry["kind"].is_defined()) {
        throw BadInput("log_kind",
                       fmt::format(R"(line {}: there is no "kind"; write a bare request as )"
                                   R"({{"kind":"CreateContainerRequest","request":...}})",
                                   line_));
      }
      return checked(entry["kind"], entry["request"]);
    }
    const bool has_bracket = accept("[");
    if (has_bracket && accept("{")) {
      --at_;
      fail("one request after another, not a JSON array; `jq -c '.[]'` converts it");
    }
    if (!has_bracket || !accept("\"ep\"") || !accept(":")) {
      fail(R"({"kind":...,"request":...} or ["ep":...], as in the agent's policy log)");
    }
    const Value kind = value_starting("\"");
    expect(",");
    const Value body = value_starting("{");
    expect("]");
    accept(",");
    return checked(kind, body);
  }

 private:
  void skip_space() { at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }

  bool accept(std::string_view token) {
    skip_space();
    const bool found = text_.substr(at_).starts_with(token);
    if (found) at_ += token.size();
    return found;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(quote(token));
  }

  Value value_starting(std::string_view token) {
    expect(token);
    return rego::parse_json_at(text_, --at_);
  }

  [[noreturn]] void fail(std::string_view expected) const {
    throw BadInput("log_syntax",
                   fmt::format("{}: expected {}", line_and_column(text_, at_), expected));
  }

  Request checked(const Value& kind, const Value& body) const {
    if (!kind.is(Type::kString) || !is_message_name(kind.as_string())) {
      throw BadInput("log_kind",
                     fmt::format("line {}: \"kind\" must be the name of a request, such as "
                                 "\"CreateContainerRequest\"",
                                 line_));
    }
    if (!body.is(Type::kObject)) {
      throw BadInput("log_request", fmt::format("line {}: \"request\" must be an object", line_));
    }
    return {std::string(kind.as_string()), body, line_};
  }

  std::string_view text_;
  size_t at_ = 0;
  size_t counted_ = 0;  // Lines are counted up to here.
  size_t line_ = 1;
};

// No message of the agent's has a field named "allowed". Any further key makes the entry a request
// all the same, so that adding "allowed" cannot hide one.
bool is_result(const Value& body) {
  return body["allowed"].is(Type::kBoolean) &&
         body.keys().size() == (body["ops"].is_defined() ? 2 : 1);
}

}  // namespace

size_t after_comments(std::string_view text, size_t at) {
  while ((at = text.find_first_not_of(" \t\r\n", at)) != text.npos &&
         (text[at] == '#' || text.substr(at).starts_with("//"))) {
    at = text.find_first_of("\r\n", at);
  }
  return std::min(at, text.size());
}

std::vector<Request> read_request_log(std::string_view bytes) {
  const std::string text = decode_text_file(bytes);
  std::vector<Request> requests;
  bool may_be_result = false;
  for (LogReader reader(text); !reader.at_end();) {
    Request request = reader.next();
    const bool skip =
        may_be_result && request.kind == requests.back().kind && is_result(request.body);
    may_be_result = !skip;
    if (!skip) requests.push_back(std::move(request));
  }
  if (requests.empty()) throw BadInput("log_empty", "the log has no request");
  return requests;
}

}  // namespace verbatim::policy
