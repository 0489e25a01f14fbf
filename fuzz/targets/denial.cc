// Any text as a denial. If it is a JSON object, it is also a request that regorus prints and Rust
// quotes, and must come back from each form of that message.

#include "policy/explain/denial.h"

#include "base/json.h"
#include "fuzz/regorus.h"
#include "fuzz/target.h"
#include "policy/rego/value_json.h"

namespace verbatim::fuzz {
namespace {

constexpr std::string_view kPolicy = R"(package t
r if { print("ExecProcessRequest: input =", input); print("then =", input.process); false })";

Answer first_request_of(std::string_view text) {
  return answer_of([&] {
    const policy::Denials denials = policy::read_denials(text, std::nullopt);
    for (const std::string& message : denials.unreadable) require_printable(message);
    const policy::Request& request = denials.items.at(0).request;
    return Parts{request.kind, typed_text(request.body)};
  });
}

std::string rust_quoted(const std::string& text) {
  return agent_oracle().ask({"debug", text}).parts.at(0);
}

void check(std::string_view input) {
  count("as a denial", first_request_of(input).is_value() ? "read" : "refused");
  rego::Value request;
  const Answer expected = answer_of([&] {
    request = rego::parse_json(input);
    // Printing a double and reading it again can change it, in the agent too.
    return Parts{"ExecProcessRequest", typed_text(rego::parse_json(rego::to_json(request)))};
  });
  if (!expected.is_value() || request.keys().empty()) return;

  agent_oracle().ask({"load", kPolicy, "v1"});
  const Parts prints = agent_oracle().ask({"query", "t.r", input}).parts;
  const std::string message =
      rust_quoted("ExecProcessRequest is blocked by policy: " + prints.at(1) + " " + prints.at(2));
  const Json event = Json::Object{{"kind", "Event"}, {"message", "Error: " + message}};
  for (const std::string& form :
       {"rpc error: code = PermissionDenied desc = " + message, event.dump(),
        "Others(" + rust_quoted(rust_quoted(message)) + ")"}) {
    require_same(first_request_of(form).parts, expected.parts,
                 "the request comes back from " + form);
    count("as a request", "recovered");
  }
}

}  // namespace

const Target kDenial = {"denial", check};

}  // namespace verbatim::fuzz
