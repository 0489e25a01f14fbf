#include "tests/gate/world.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <sys/socket.h>

#include <filesystem>
#include <future>
#include <stdexcept>

#include "base/base64.h"
#include "base/file.h"
#include "base/text.h"
#include "initdata/gzip.h"
#include "initdata/pack.h"
#include "tests/cli/json_lines.h"

namespace verbatim::testing {
namespace {

namespace fs = std::filesystem;

Outcome succeeded(Outcome outcome) {
  if (outcome.exit_code != 0)
    throw std::runtime_error("a step failed: " + outcome.out + outcome.err);
  return outcome;
}

}  // namespace

bool has_program(const std::string& name) {
  return run_program({"sh", "-c", "command -v \"$0\"", name}).exit_code == 0;
}

std::string document(const std::string& suffix) {
  const std::string end = "END PUBLIC KEY-----";
  const std::string policy = read_file(source_path("examples/key-checker.rego"));
  return initdata::make_document(HashAlgorithm::kSha256,
                                 {{"policy.rego", replaced(policy, end, end + suffix)}});
}

std::string host_data_of(const std::string& document) { return gate::sha256_of(document); }

std::string pod(const std::string& name, const std::string& document) {
  return fmt::format(
      "---\napiVersion: v1\nkind: Pod\nmetadata:\n  name: {}\n  annotations:\n"
      "    io.katacontainers.config.hypervisor.cc_init_data: {}\n"
      "spec:\n  containers: [{{name: app, image: app}}]\n",
      name, to_base64(initdata::gzip(document)));
}

Json json_of(const Outcome& outcome) { return Json::parse(succeeded(outcome).out); }

::testing::AssertionResult refused(const Outcome& outcome, std::string_view part, int exit_code) {
  if (outcome.exit_code == exit_code) return contains(outcome.out + outcome.err, part);
  return ::testing::AssertionFailure()
         << "exit " << outcome.exit_code << ": " << outcome.out << outcome.err;
}

Words as_user(uid_t user) {
  return {"setpriv",
          fmt::format("--reuid={}", user),
          fmt::format("--regid={}", user),
          "--clear-groups",
          "env",
          "--chdir=/",
          "--unset=TMPDIR",
          "HOME=/nonexistent"};
}

void GateTest::SetUp() {
  SKIP_UNLESS(has_program("git") && has_program("ssh-keygen"), "git and ssh-keygen");
  setenv("XDG_CACHE_HOME", path("cache").c_str(), 1);
  std::string approvers;
  for (const std::string key : {"key-1", "key-2", "key-3", "agent"}) {
    succeeded(run_program({"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path(key)}));
    if (key != "agent") approvers += signer(replaced(key, "key", "approver") + "@example.com", key);
  }
  use_new_gate("gate", approvers, 1);
}

std::string GateTest::signer(const std::string& names, const std::string& key) const {
  return names + ' ' + read_file(path(key + ".pub"));
}

void GateTest::use_new_gate(const std::string& name, const std::string& approvers, int threshold,
                            const std::string& format) {
  gate_ = path(name);
  const Words options = {"--approvers", write("approvers", approvers),
                         "--threshold", std::to_string(threshold),
                         "--format",    format,
                         "--json"};
  root_ = json_of(run("init", options)).at("root").string();
}

void GateTest::use_clone(const std::string& name) {
  succeeded(run("clone", {path(name), "--pin", root_}));
  gate_ = path(name);
}

Outcome GateTest::run(const std::string& command, const Words& words,
                      std::string_view input) const {
  return run_verbatim(Words{"gate", command, gate_} + words, input);
}

std::string GateTest::propose(const std::string& name, const std::string& text) const {
  return propose_with({name, "-"}, text);
}

std::string GateTest::propose_with(const Words& words, std::string_view input) const {
  return json_of(run("propose", words + Words{"--json"}, input)).at("id").string();
}

std::string GateTest::settle(const Words& words, std::string_view input) const {
  std::string id = propose_with(words, input);
  succeeded(approve(id));
  succeeded(run("accept", {id}));
  return id;
}

std::string GateTest::review(const std::string& id) const {
  return json_of(run("review", {id, "--json"})).at("review").string();
}

Outcome GateTest::approve(const std::string& id, const std::string& key) const {
  return run("approve", {id, "--key", path(key), "--review-digest", gate::sha256_of(review(id))});
}

std::string GateTest::approved(const std::string& name, const std::string& text) const {
  std::string id = propose(name, text);
  succeeded(approve(id));
  return id;
}

std::string GateTest::accepted(const std::string& name, const std::string& text) const {
  return settle({name, "-"}, text);
}

std::string GateTest::accept(const std::string& id) const {
  const Outcome outcome = run("accept", {id, "--json"});
  if (outcome.out.empty()) return outcome.err;
  const Json answer = Json::parse(outcome.out);
  std::string text = answer.at("outcome").string();
  EXPECT_EQ(outcome.exit_code, text == "ACCEPTED" ? 0 : text == "INDETERMINATE" ? 3 : 1);
  for (const Json& ignored : answer.at("ignored").array())
    text += ' ' + ignored.at("reason").string();
  return text;
}

Words GateTest::exported() const {
  Words lines;
  for (const Json& item : json_lines(succeeded(run("export", {"--json"})))) {
    lines.push_back(item.at("name").string() + ' ' + item.at("host_data").string());
  }
  return lines;
}

std::vector<Json> GateTest::status(std::string_view type, const Words& words) const {
  std::vector<Json> items = json_lines(run("status", words + Words{"--json"}));
  std::erase_if(items, [&](const Json& item) { return item.at("type").string() != type; });
  return items;
}

Words GateTest::simulate(const std::string& name, const std::string& text) const {
  const std::string folder = path(name);
  succeeded(run_program({build_path("bin/verbatim-simulate-snp"), "-", folder}, text));
  return {folder + "/report.bin", "--collateral=" + folder + "/collateral",
          "--expect=" + folder + "/expect.json", "--cache=" + path("no-cache"),
          "--insecure-trust-root=" + folder + "/collateral/ark.pem"};
}

Outcome GateTest::git(const Words& words) const {
  return run_program(Words{"git", "--git-dir=" + gate_} + words);
}

gate::Files GateTest::files_at(const std::string& ref) const {
  gate::Repository repository(gate_);
  const gate::Commit commit = repository.commit(repository.refs(ref).at(ref));
  gate::Files files;
  for (const auto& [name, blob] : commit.blobs) {
    files[name] = repository.file(commit, name, kMaxFileSize);
  }
  return files;
}

void GateTest::edit(const std::string& ref, const std::function<void(gate::Files&)>& change) const {
  gate::Files files = files_at(ref);
  change(files);
  gate::Repository repository(gate_);
  const gate::Commit old = repository.commit(repository.refs(ref).at(ref));
  repository.git({"update-ref", ref, repository.write_commit(files, old.parent, old.message)});
}

std::string& GateTest::content_in(gate::Files& files) {
  const Json request = Json::parse(files.at("request.json"));
  return files.at(request.at("changes").array().at(0).at("to").string());
}

std::vector<Outcome> GateTest::at_once(const std::vector<Words>& commands) {
  std::vector<std::future<Outcome>> racers;
  racers.reserve(commands.size());
  for (const Words& command : commands) {
    racers.push_back(std::async(std::launch::async, [&command] { return run_program(command); }));
  }
  std::vector<Outcome> outcomes;
  outcomes.reserve(racers.size());
  for (auto& racer : racers) outcomes.push_back(racer.get());
  return outcomes;
}

std::string GateTest::only_ref(std::string_view prefix) const {
  const gate::Refs refs = gate::Repository(gate_).refs(prefix);
  if (refs.size() != 1) throw std::runtime_error("there is not just one ref");
  return refs.begin()->first;
}

std::string GateTest::sign(const std::string& text, const std::string& key,
                           const std::string& name_space) const {
  return succeeded(
             run_program({"ssh-keygen", "-Y", "sign", "-f", path(key), "-n", name_space}, text))
      .out;
}

Words GateTest::with_wrapped_programs(const std::string& script) const {
  fs::create_directory(path("wrapped"));
  for (const std::string name : {"git", "ssh-keygen"}) {
    const std::string text = fmt::format("#!/bin/sh\nPATH=${{PATH#*:}} real={}\n{}", name, script);
    fs::permissions(write("wrapped/" + name, text), fs::perms::owner_all);
  }
  return {"env", fmt::format("PATH={}:{}", path("wrapped"), std::getenv("PATH")),
          build_path("bin/verbatim")};
}

std::string GateTest::install() const {
  fs::create_directory(path("bin"));
  for (const std::string name : {"bin/verbatim", "bin/verbatim-mcp"}) {
    fs::copy_file(build_path(name), path(name));
  }
  succeeded(run_program(
      {"chmod", "a+rx", path(""), path("bin"), path("bin/verbatim"), path("bin/verbatim-mcp")}));
  return path("bin/verbatim");
}

StandInServer::StandInServer(const std::string& gate, uid_t owner, const std::string& identity)
    : listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (listener_.get() < 0 || bind(listener_.get(), generic, size) != 0 ||
      listen(listener_.get(), 8) != 0 || getsockname(listener_.get(), generic, &size) != 0) {
    throw std::runtime_error("cannot listen on loopback");
  }
  url_ = fmt::format("git://127.0.0.1:{}{}", ntohs(address.sin_port), gate);
  const Words daemon = as_user(owner) + Words{"VERBATIM_GATE_IDENTITY=" + identity,
                                              "git",
                                              "daemon",
                                              "--inetd",
                                              "--log-destination=none",
                                              "--export-all",
                                              "--enable=receive-pack",
                                              gate};
  thread_ = std::thread([this, daemon] {
    while (const Descriptor client{::accept(listener_.get(), nullptr, nullptr)}) {
      run_program(Words{"bash", "-c", "exec \"$@\" <&$0 >&$0", std::to_string(client.get())} +
                  daemon);
    }
  });
}

StandInServer::~StandInServer() {
  shutdown(listener_.get(), SHUT_RDWR);
  thread_.join();
}

std::vector<Json> call_with_sdk(const Words& server, const Json::Array& calls,
                                const std::string& protocol) {
  return json_lines(succeeded(
      run_program(npm_script("mcp-client.cjs") + Words{protocol} + server, Json(calls).dump())));
}

}  // namespace verbatim::testing
