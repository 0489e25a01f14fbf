#pragma once

#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "base/json.h"
#include "gate/gate.h"
#include "tests/support/expect.h"
#include "tests/support/npm.h"
#include "tests/support/process.h"

#define REQUIRE_ROOT() SKIP_UNLESS(geteuid() == 0 && has_program("setpriv"), "root and setpriv")

namespace verbatim::testing {

inline const std::string kMain = "refs/heads/main";

bool has_program(const std::string& name);

// Init-data with examples/key-checker.rego, in which `suffix` follows the PEM value as Rego text.
std::string document(const std::string& suffix = "");
std::string host_data_of(const std::string& document);
// A Pod's manifest with that init-data.
std::string pod(const std::string& name, const std::string& document);

// The one line of JSON of a command that must have succeeded.
Json json_of(const Outcome& outcome);
::testing::AssertionResult refused(const Outcome& outcome, std::string_view part,
                                   int exit_code = 1);

// Before a command, runs it as another user.
Words as_user(uid_t user);

// A gate whose approvers are approver-1@example.com to approver-3@example.com, with the keys
// key-1 to key-3. The key named agent is nobody's.
class GateTest : public ::testing::Test {
 protected:
  void SetUp() override;

  std::string path(std::string_view name) const { return folder_.path(name); }
  std::string write(std::string_view name, std::string_view bytes) const {
    return folder_.write(name, bytes);
  }
  // A line of an approvers file.
  std::string signer(const std::string& names, const std::string& key) const;
  // Each makes a new repository, on which the calls below then work.
  void use_new_gate(const std::string& name, const std::string& approvers, int threshold,
                    const std::string& format = "2");
  void use_clone(const std::string& name);

  // `verbatim gate COMMAND DIR WORDS...`
  Outcome run(const std::string& command, const Words& words = {},
              std::string_view input = "") const;
  std::string propose(const std::string& name, const std::string& text) const;
  // `words` follow `gate propose DIR`. Each returns the id; settle() also approves and accepts.
  std::string propose_with(const Words& words, std::string_view input = "") const;
  std::string settle(const Words& words, std::string_view input = "") const;
  std::string review(const std::string& id) const;
  Outcome approve(const std::string& id, const std::string& key = "key-1") const;
  // Each returns the id.
  std::string approved(const std::string& name, const std::string& text) const;
  std::string accepted(const std::string& name, const std::string& text) const;
  // The outcome of `gate accept`, and then why each approval was ignored.
  std::string accept(const std::string& id) const;
  // Each "NAME HOST_DATA".
  Words exported() const;
  // The items of `gate status` of one type.
  std::vector<Json> status(std::string_view type, const Words& words = {}) const;

  // Makes a SIMULATED report. Returns its path, and the options under which it is authentic.
  Words simulate(const std::string& name, const std::string& text) const;

  // What someone who can write the repository could do, behind the gate's back.
  Outcome git(const Words& words) const;
  gate::Files files_at(const std::string& ref) const;
  void edit(const std::string& ref, const std::function<void(gate::Files&)>& change) const;
  // The file of a commit that holds its only document.
  static std::string& content_in(gate::Files& files);
  std::string only_ref(std::string_view prefix) const;
  std::string sign(const std::string& text, const std::string& key,
                   const std::string& name_space = "verbatim-gate") const;

  // Returns a command that runs `verbatim` with `script` as its git and its ssh-keygen. In that,
  // "$real" is the program that was meant.
  Words with_wrapped_programs(const std::string& script) const;
  // Copies the programs to where any user can run them, and returns `verbatim`'s path.
  std::string install() const;

  // Starts all commands at once.
  static std::vector<Outcome> at_once(const std::vector<Words>& commands);

  std::string gate_;
  std::string root_;

 private:
  TemporaryFolder folder_;
};

// `git daemon` on loopback, as the user who owns `gate`. It STANDS IN for sshd: it authenticates
// nobody, and tells the hook that every client is `identity`.
class StandInServer {
 public:
  StandInServer(const std::string& gate, uid_t owner, const std::string& identity);
  ~StandInServer();

  const std::string& url() const { return url_; }

 private:
  Descriptor listener_;
  std::string url_;
  std::thread thread_;
};

// The list of tools, and then each call's answer, as the official SDK gets them from `server`.
std::vector<Json> call_with_sdk(const Words& server, const Json::Array& calls,
                                const std::string& protocol = "2025-11-25");

}  // namespace verbatim::testing
