// A request as the agent's regorus reads it, and the strict reader behind all other JSON.

#include "base/json.h"

#include "fuzz/regorus.h"
#include "fuzz/target.h"
#include "policy/rego/value_json.h"

namespace verbatim::fuzz {
namespace {

void check(std::string_view input) {
  require_agreement("regorus",
                    answer_of([&] { return Parts{typed_text(rego::parse_json(input))}; }),
                    agent_oracle().ask({"request", input}));
  // Both go through serde_json, which sorts keys and spells numbers in its own way.
  const Answer strict = answer_of([&] {
    return agent_oracle().ask({"json", Json::parse(input).dump()}).parts;
  });
  require_agreement("serde_json", strict, agent_oracle().ask({"json", input}));
}

}  // namespace

const Target kJson = {"json", check};

}  // namespace verbatim::fuzz
