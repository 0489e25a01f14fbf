// `verify --gate` on a history of many changes, each with its own approval and a real pod's policy.

#include "gate/gate.h"

#include <fmt/core.h>

#include <map>

#include "base/file.h"
#include "base/text.h"
#include "bench/programs.h"
#include "gate/draft.h"
#include "initdata/pack.h"
#include "tests/support/stack_pods.h"

namespace verbatim::bench {
namespace {

using namespace testing;

class History {
 public:
  // A third of the changes are to workloads that exist. To save an audit for each, the review is a
  // STAND-IN of the usual length; replaying only hashes it.
  explicit History(size_t changes) {
    run_program({"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder_.path("key")});
    run_verbatim({"gate", "init", folder_.path("gate"), "--approvers", "-"},
                 "approver " + read_file(folder_.path("key.pub")));
    gate::Repository repository(folder_.path("gate"));
    gate::State state = gate::replay(repository, repository.refs("refs/heads").begin()->second);
    const std::string policy = StackPod{"plain"}.policy();
    std::string document;
    for (size_t i = 0; i < changes; ++i) {
      document = initdata::make_document(
          HashAlgorithm::kSha256,
          {{"policy.rego", replaced(policy, "=production", fmt::format("=v{}", i))}});
      accept(fmt::format("web-{}", i % (changes * 2 / 3)), document, repository, state);
    }
    repository.git({"update-ref", std::string(gate::kAuthorityRef), state.commit()});
    run_program({build_path("bin/verbatim-simulate-snp"), "-", folder_.path("sim")}, document);
  }

  Words verify(const std::string& cache) const {
    return {"env",
            "XDG_CACHE_HOME=" + cache,
            build_path("bin/verbatim"),
            "verify",
            folder_.path("sim/report.bin"),
            "--gate",
            folder_.path("gate"),
            "--collateral",
            folder_.path("sim/collateral"),
            "--expect",
            folder_.path("sim/expect.json"),
            "--insecure-trust-root",
            folder_.path("sim/collateral/ark.pem")};
  }

 private:
  void accept(const std::string& name, const std::string& document, gate::Repository& repository,
              gate::State& state) const {
    const gate::Time now = verifier::current_time();
    gate::Draft draft(repository, state, now);
    draft.add_workload(name, initdata::read_source(document, name));
    gate::Proposal proposal = std::move(draft).finish("");
    gate::Request& request = proposal.request;
    request.proposer = "pipeline";
    const std::string review = request.id() + std::string(4000, '\n');
    const std::string statement =
        text_of(gate::Terms{1, gate::sha256_of(review), now, now + std::chrono::hours(1)}, request);
    const Outcome signature = run_program(
        {"ssh-keygen", "-Y", "sign", "-f", folder_.path("key"), "-n", "verbatim-gate"}, statement);
    gate::Files files = files_of(proposal);
    gate::add_files({statement, signature.out, review}, gate::approval_stem(0), files);
    files["acceptance.json"] =
        text_of(gate::Acceptance{now, gate::new_nonce(), state.head_after(request)}, request);
    apply(proposal, repository.write_commit(files, state.commit(), message_of(request)), state);
  }

  TemporaryFolder folder_;
};

void time_verify(State& state, size_t changes, bool is_first) {
  static std::map<size_t, History> histories;
  const History& history = histories.try_emplace(changes, changes).first->second;
  const TemporaryFolder cache;
  // No checkpoint can be kept in a device.
  const Words command = history.verify(is_first ? "/dev/null" : cache.path());
  run_program(command);
  time_program(state, command, 0);
}

const bool kAdded = [] {
  for (const size_t changes : {10U, 1000U}) {
    add(fmt::format("gate/first/{}", changes),
        [=](State& state) { time_verify(state, changes, true); });
    add(fmt::format("gate/again/{}", changes),
        [=](State& state) { time_verify(state, changes, false); });
  }
  return true;
}();

}  // namespace
}  // namespace verbatim::bench
