// The value and prints of `data.t.r`. The input is a module, and then optionally its `input`.

#include <algorithm>

#include "fuzz/regorus.h"
#include "fuzz/target.h"
#include "tests/support/split.h"

namespace verbatim::fuzz {
namespace {

bool has_long_line(std::string_view policy) {
  return std::ranges::any_of(testing::split(policy, "\n"), [](std::string_view line) {
    return std::ssize(line) + 3 * std::ranges::count(line, '\t') >= 1024;
  });
}

void check(std::string_view input) {
  const Parts parts = parts_of(input, 2);
  const std::string& policy = parts[0];
  const std::string request = parts[1].empty() ? "{}" : parts[1];
  const rego::Dialect dialect = policy.starts_with("#0") ? rego::Dialect::kV0 : rego::Dialect::kV1;

  std::optional<rego::Evaluator> evaluator;
  Answer ours = answer_of([&] {
    evaluator.emplace(rego::Policy(policy, dialect));
    return Parts();
  });
  if (ours.is_value()) ours = query(evaluator.value(), "t.r", request);
  // What Verbatim gives up on, regorus may run for ever.
  testing::Reply theirs = {testing::Reply::Status::kTimeout};
  if (ours.kind != Answer::Kind::kUndecided) {
    theirs = agent_oracle().ask({"load", policy, name_of(dialect)});
  }
  if (theirs.status == testing::Reply::Status::kValue) {
    theirs = agent_oracle().ask({"query", "t.r", request});
  } else if (theirs.status == testing::Reply::Status::kError && has_long_line(policy)) {
    // The parser backtracks from that error, and may then report another.
    theirs.parts[0].insert(0, "a line exceeds maximum column width: ");
  }
  try {
    require_agreement("regorus", ours, theirs);
  } catch (const Finding& finding) {
    if (!testing::has_oracle(testing::kOpa)) throw;
    throw Finding(finding.what() + ("\n  OPA gives " + opinion_of_opa(policy, dialect, request)));
  }
}

}  // namespace

const Target kRego = {"rego", check};

}  // namespace verbatim::fuzz
