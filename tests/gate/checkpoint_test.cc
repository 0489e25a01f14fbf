#include "gate/checkpoint.h"

#include <filesystem>

#include "base/file.h"
#include "tests/gate/world.h"

namespace verbatim::testing {
namespace {

namespace fs = std::filesystem;

class Checkpoint : public GateTest {
 protected:
  fs::path object(const std::string& name) const {
    const std::string id = git({"rev-parse", name}).out;
    return fs::path(gate_) / "objects" / id.substr(0, 2) / id.substr(2, id.size() - 3);
  }

  // As if the gate trusted nothing, which shows whether a checkpoint is believed.
  void plant_empty_state() const {
    gate::State state = gate::Gate(gate_).state();
    state.entries.clear();
    gate::Checkpoint(gate_).save(state);
  }

  fs::path file() const { return fs::directory_iterator(path("cache/verbatim-gates"))->path(); }
};

TEST_F(Checkpoint, SparesAllButStatusTheOldCommits) {
  accepted("web", document());
  accepted("web", document("a"));
  fs::remove(object(kMain + "^:approval-1.sig"));
  accepted("api", document("b"));
  EXPECT_EQ(exported().size(), 2);
  EXPECT_TRUE(refused(run("status"), "history_invalid"));
  fs::remove(file());
  EXPECT_TRUE(refused(run("export"), "history_invalid"));
}

TEST_F(Checkpoint, HoldsAllOfTheState) {
  accepted("web", document());
  const std::string stale = approved("api", document());
  settle({"--approvers", "-", "--threshold", "1"}, signer("approver-1@example.com", "key-1"));
  settle({"web", "-", "--keep-old-until", "2999-01-01"}, document("a"));
  accepted("guest", R"({"measurement": ")" + std::string(96, 'a') + "\"}");
  settle({"guest", "--revoke"});
  const auto answers = [&] {
    const Outcome outcome = run("export", {"--guests", "--json", "--trustee", path("out")});
    return outcome.out + outcome.err + read_file(path("out/resource-policy.rego")) + accept(stale);
  };
  const std::string remembered = answers();
  fs::remove(file());
  EXPECT_EQ(answers(), remembered);
}

TEST_F(Checkpoint, IsNotBelievedWhereOthersCouldWriteIt) {
  accepted("web", document());
  plant_empty_state();
  ASSERT_EQ(exported().size(), 0);
  const fs::path folder = file().parent_path();
  fs::permissions(folder, fs::perms::group_write, fs::perm_options::add);
  EXPECT_EQ(exported().size(), 1);
  fs::permissions(folder, fs::perms::owner_all);

  fs::rename(path("cache"), gate_ + "/cache");
  fs::create_directory_symlink(gate_ + "/cache", path("cache"));
  EXPECT_EQ(exported().size(), 1);
  fs::remove(path("cache"));
  fs::rename(gate_ + "/cache", path("cache"));
  ASSERT_EQ(exported().size(), 0);

  REQUIRE_ROOT();
  ASSERT_EQ(chown(folder.c_str(), 65534, 65534), 0);
  EXPECT_EQ(exported().size(), 1);
}

TEST_F(Checkpoint, IsReplacedWhenItIsDamagedOrStatusRuns) {
  accepted("web", document());
  plant_empty_state();
  const std::string whole = read_file(file());
  for (const std::string& bytes : {std::string(), whole.substr(0, 100), whole + '\0',
                                   whole.substr(0, whole.size() - 1) + '\1'}) {
    write_file(file(), bytes);
    EXPECT_EQ(exported().size(), 1);
  }
  plant_empty_state();
  EXPECT_EQ(status("workload").size(), 1);
  EXPECT_EQ(exported().size(), 1);
}

// Git does not check that an object has its name. For a while, the last commit reads as the one
// before the revocation.
TEST_F(Checkpoint, CannotBePoisonedThroughGitsNames) {
  accepted("web", document());
  const std::string head = settle({"web", "--revoke"});
  const fs::path tip = object(kMain);
  const fs::path before = object(kMain + '^');
  fs::rename(tip, path("honest"));
  fs::copy(before, tip);
  run("export");
  EXPECT_NE(run("export", {"--pin", head}).exit_code, 0);
  fs::rename(path("honest"), tip);
  EXPECT_EQ(exported(), Words());

  gate::State state = gate::Gate(gate_).state();
  git({"update-ref", kMain, kMain + '^'});
  gate::State poisoned = gate::Gate(gate_).state();
  poisoned.history.back().commit = state.commit();
  gate::Checkpoint(gate_).save(poisoned);
  git({"update-ref", kMain, state.commit()});
  EXPECT_EQ(exported(), Words());
}

TEST_F(Checkpoint, VouchesForNoDocumentAndNoOtherPin) {
  accepted("web", document("a"));
  accepted("web", document());
  EXPECT_TRUE(refused(run("export", {"--pin", std::string(64, '0')}), "pin_mismatch"));
  const Words verify = Words{"verify", "--gate", gate_} + simulate("guest", document());
  ASSERT_EQ(run_verbatim(verify).exit_code, 0);
  const fs::path content = object(kMain + ':' + host_data_of(document()));
  fs::remove(content);
  fs::copy(object(kMain + "^:" + host_data_of(document("a"))), content);
  EXPECT_TRUE(refused(run_verbatim(verify), "is not what its record names", 2));
}

}  // namespace
}  // namespace verbatim::testing
