// `audit`, `diff` and a gate's review, for a pod of many containers under Kata 4.1.0's rules.

#include <fmt/core.h>

#include "base/file.h"
#include "base/text.h"
#include "bench/programs.h"
#include "initdata/pack.h"
#include "policy/rego/value_json.h"
#include "tests/support/stack_pods.h"

namespace verbatim::bench {
namespace {

using namespace testing;

// Each container has its own name and variable. `last_mode` is that of the last.
std::string document_of(size_t count, std::string_view last_mode) {
  constexpr std::string_view kStart = "\npolicy_data := ";
  const std::string stock = StackPod{"plain"}.policy();
  const size_t start = stock.rfind(kStart) + kStart.size();
  Json::Object data = Json::parse(stock.substr(start)).object();
  Json& listed = std::ranges::find(data, "containers", &Json::Object::value_type::first)->second;
  const std::string app = listed.array().at(1).dump();
  Json::Array containers(1, listed.array().at(0));
  for (size_t i = 0; i < count; ++i) {
    const std::string mode = fmt::format("APP_MODE={}-{}", i + 1 < count ? "live" : last_mode, i);
    containers.push_back(Json::parse(replaced(
        replaced(app, "\"app\"", fmt::format("\"app-{}\"", i)), "APP_MODE=production", mode)));
  }
  listed = std::move(containers);
  // The agent refuses long lines.
  const std::string text = stock.substr(0, start) + replaced(Json(data).dump(), "\",\"", "\",\n\"");
  return initdata::make_document(HashAlgorithm::kSha256, {{"policy.rego", text}});
}

// A gate that trusts `before`. Returns the command that reviews the change to `after`.
Words review_of(const TemporaryFolder& folder, const std::string& before,
                const std::string& after) {
  const std::string key = folder.path("key");
  const std::string gate = folder.path("gate");
  const auto propose = [&](const std::string& path) {
    const std::string out = run_verbatim({"gate", "propose", gate, "pod", path}).out;
    return out.substr(0, out.find('\n'));
  };
  run_program({"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key});
  run_verbatim({"gate", "init", gate, "--approvers",
                folder.write("approvers", "approver@example.com " + read_file(key + ".pub"))});
  const std::string first = propose(before);
  const Json review = Json::parse(run_verbatim({"gate", "review", gate, first, "--json"}).out);
  run_verbatim({"gate", "approve", gate, first, "--key", key, "--review-digest",
                review.at("review_digest").string()});
  if (run_verbatim({"gate", "accept", gate, first}).exit_code != 0) return {"false"};
  return {build_path("bin/verbatim"), "gate", "review", gate, propose(after)};
}

void time_command(State& state, std::string_view command, size_t count) {
  const TemporaryFolder folder;
  const std::string before = folder.write("old.toml", document_of(count, "live"));
  const std::string after = folder.write("new.toml", document_of(count, "debug"));
  const std::string program = build_path("bin/verbatim");
  if (command == "audit") time_program(state, {program, "audit", after}, 1);
  if (command == "diff") time_program(state, {program, "diff", before, after}, 1);
  if (command == "review") time_program(state, review_of(folder, before, after), 0);
}

const bool kAdded = [] {
  for (const char* command : {"audit", "diff", "review"}) {
    for (const size_t count : {10U, 100U, 1000U}) {
      add(fmt::format("containers/{}/{}", command, count),
          [=](State& state) { time_command(state, command, count); });
    }
  }
  return true;
}();

}  // namespace
}  // namespace verbatim::bench
