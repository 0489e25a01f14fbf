// Where an agent departs from the handshake, the shim notices and nothing runs. But it cannot
// notice an agent that never calls it, or that uses init-data without stopping at its gate
// (agent-shim/initdata_gate.cc). So each agent has to show those things before it goes in an image.

#include "vm-images/trial/trial.h"

#include <algorithm>

#include "agent-shim/agent_version.h"
#include "agent-shim/layout.h"
#include "base/escape.h"
#include "initdata/disk_image.h"
#include "initdata/pack.h"
#include "vm-images/survey.h"
#include "vm-images/trial/agent_client.h"
#include "vm-images/trial/libraries.h"

namespace verbatim::image {
namespace {

using namespace std::literals;

constexpr const char* kProbe = "/trial/probe";

// Both versions of Rego read these alike.
constexpr std::string_view kAllowNothing = "package agent_policy\n";
constexpr std::string_view kAllowTheTrial = R"(package agent_policy
default CreateSandboxRequest := true
default CreateContainerRequest := true
default StartContainerRequest := true
default ExecProcessRequest := true
default WaitProcessRequest := true
)";

void require(bool condition, const std::string& otherwise) {
  if (!condition) throw BadInput("agent_differs", otherwise);
}

template <typename Action>
auto step(const std::string& expected, const Action& action) {
  return within("the trial failed at the step \"" + expected + "\"", action);
}

// The text of the agent's refusal; empty if it does what `action` asks.
template <typename Action>
std::string refusal_of(const Action& action) {
  try {
    action();
  } catch (const AgentClient::Refusal& refusal) {
    return refusal.what();
  }
  return "";
}

AgentClient::Process probe() {
  const Words entries = {"A=value\n", "B= \t b ", "C=\u00A0c\u2003", " D =d"};
  AgentClient::Process process = {{kProbe}, entries};
  process.arguments.insert(process.arguments.end(), entries.begin(), entries.end());
  return process;
}

class AgentTrial {
 public:
  AgentTrial(const Root& root, const std::string& path, const GuestPrograms& programs,
             Workspace& workspace)
      : workspace_(workspace),
        document_(initdata::make_document(HashAlgorithm::kSha256,
                                          {{"policy.rego", std::string(kAllowTheTrial)}})) {
    for (const auto& [place, library] : libraries_of(root, path, read_file(programs.shim))) {
      give(place, root.read(library));
    }
    const std::string agent = root.read(path);
    give(shim::kAgentTree + path, agent);
    give(shim::kAgentTree + path + shim::kDigestSuffix, sha256_of(agent) + "\n");
    give(shim::kInsecureNoTee, "");
    give(shim::kDefaultPolicy, kAllowNothing);
    give("/trial/disk", initdata::make_disk_image(document_));
    setup_.files[path] = programs.shim;
    setup_.files[kProbe] = programs.probe;
    setup_.options = {"--setenv",
                      "LD_LIBRARY_PATH",
                      kLibraryFolder,
                      "--setenv",
                      "KATA_AGENT_LOG_LEVEL",
                      "error",
                      "--setenv",
                      "KATA_AGENT_POLICY_FILE",
                      shim::kDefaultPolicy,
                      "--setenv",
                      "KATA_AGENT_SERVER_ADDR",
                      "unix://"s + kAgentSocket,
                      "--dev-bind",
                      "/dev/null",
                      "/proc/cmdline"};
    setup_.command = {path};
  }

  std::string run() {
    require_sandbox();
    std::string version = step("it gives its version", [&] { return ask_version(); });
    step("without init-data, it keeps to its default policy", [&] { without_initdata(); });
    step("it saves init-data to a file before it serves", [&] { with_file_barred(); });
    start_container();
    step("it starts an exec through the shim", [&] { start_exec(); });
    return version;
  }

 private:
  void give(const std::string& path, std::string_view content) {
    const HostFile file = HostFile::create(workspace_.new_path());
    file.write(0, content);
    setup_.files[path] = file.path();
  }

  Sandbox::Setup with(const Words& options) const {
    Sandbox::Setup setup = setup_;
    setup.options.insert(setup.options.end(), options.begin(), options.end());
    return setup;
  }

  void require_sandbox() const {
    Sandbox sandbox({.files = {{kProbe, setup_.files.at(kProbe)}}, .command = {kProbe}});
    if (!sandbox.wait_for_end()) throw CannotDecide("no_sandbox", sandbox.last_words());
  }

  std::string ask_version() const {
    Sandbox::Setup setup = setup_;
    setup.command.emplace_back("--version");
    Sandbox sandbox(setup);
    const bool has_succeeded = sandbox.wait_for_end();
    require(has_succeeded, "it failed, saying " + sandbox.last_words());
    try {
      return shim::version_of_policy_agent(sandbox.output());
    } catch (const Error& error) {
      throw BadInput(error.reason(), error.what());
    }
  }

  static AgentClient connect(Sandbox& sandbox) {
    std::optional<AgentClient> agent = AgentClient::connect(sandbox);
    require(agent.has_value(), "it ended without serving, saying " + sandbox.last_words());
    return std::move(*agent);
  }

  void without_initdata() const {
    Sandbox sandbox(setup_);
    AgentClient agent = connect(sandbox);
    require(!refusal_of([&] { agent.create_sandbox(); }).empty(),
            "it served a request that its default policy denies");
  }

  void with_file_barred() const {
    Sandbox sandbox(
        with({"--symlink", "/trial/disk", shim::kOwnDisk, "--dir", shim::kInitdataFile}));
    require(!AgentClient::connect(sandbox),
            "it served although it could not write "s + shim::kInitdataFile +
                ", so it ignores init-data or uses it unsaved, as agents before 3.19 do");
  }

  // Like the gate, the agent's file cannot be replaced here, only written.
  Sandbox::Setup with_initdata() const {
    return with({"--symlink", "/trial/disk", shim::kOwnDisk, "--dev-bind", "/dev/null",
                 shim::kInitdataFile});
  }

  void start_container() const {
    Sandbox sandbox(with_initdata());
    AgentClient agent = step("it serves under the policy of its init-data", [&] {
      AgentClient connected = connect(sandbox);
      connected.create_sandbox();
      return connected;
    });
    step("it starts a container through the shim", [&] {
      agent.start_container(probe());
      require(agent.succeeds(""), "the container did not get the exact environment");
    });
  }

  void start_exec() const {
    Sandbox sandbox(with_initdata());
    AgentClient agent = connect(sandbox);
    agent.create_sandbox();
    agent.start_container({{kProbe, "wait"}, {"A=1"}});
    agent.exec("probe", probe());
    require(agent.succeeds("probe"), "the exec did not get the exact environment");
    // An agent that no longer trims would get this far alone. But only the shim has a reason to
    // refuse a name beside that name's mask.
    const std::string refusal = refusal_of([&] {
      agent.exec("masks", {{kProbe}, {"A =1", "A\x1F=2"}});
    });
    require(refusal.find("whitespace's mask") != refusal.npos, "the agent does not call the shim");
  }

  Workspace& workspace_;
  std::string document_;
  Sandbox::Setup setup_;
};

}  // namespace

std::string try_agent(const Root& root, const std::string& path, const GuestPrograms& programs,
                      Workspace& workspace) {
  try {
    return AgentTrial(root, path, programs, workspace).run();
  } catch (const CannotDecide& error) {
    throw CannotDecide(error.reason(),
                       "this machine allows no sandbox to try it in: "s + error.what() +
                           "; allow user namespaces, or vouch for it with --accept-agent VERSION");
  }
}

void require_plausible(const Root& root, const std::string& path, const std::string& version) {
  try {
    shim::require_supported_release(version);
  } catch (const Error& error) {
    throw BadInput(error.reason(), error.what());
  }
  const std::string agent = root.read(path);
  require(std::ranges::count(version, '.') >= 2,
          "--accept-agent takes its whole version, such as 4.1.0, and not " + quote_start(version));
  require(!is_packed(agent),
          "it is packed with UPX, so only its trial can tell what it is; leave out --accept-agent");
  require(agent.find(version) != agent.npos, "it is not version " + quote_start(version));
  require(agent.find("agent-policy") != agent.npos, "it was built without policy support");
  require(agent.find(shim::kInitdataFile) != agent.npos,
          "it never saves init-data to a file, like agents before 3.19, so the shim cannot bind it "
          "to measured init-data");
}

}  // namespace verbatim::image
