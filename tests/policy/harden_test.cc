#include "policy/harden/harden.h"

#include "base/text.h"
#include "base/utf8.h"
#include "policy/explain/explainer.h"
#include "policy/harden/versions.h"
#include "policy/policy_data.h"
#include "tests/policy/loose_cases.h"
#include "tests/support/expect.h"
#include "tests/support/oracle.h"
#include "tests/support/split.h"
#include "tests/support/stack_pods.h"

namespace verbatim::testing {
namespace {

using policy::Hardening;
using policy::Request;
using Entries = std::vector<std::string>;

std::string hardened(const std::string& text, Hardening hardening = Hardening::kExact) {
  return harden(rego::Outline(rego::Policy(text)), hardening).text;
}

Request with_environment(Request request, const Entries& entries) {
  const rego::Value list = policy::list_of(entries);
  request.body = request.kind == policy::kExecProcess
                     ? policy::with(request.body, {"process", "Env"}, list)
                     : policy::with(request.body, {"OCI", "Process", "Env"}, list);
  return request;
}

// A pod's honest requests, each process's preceded by changes of it that must be denied.
std::vector<std::pair<Request, bool>> honest_and_changed(const HonestPod& pod) {
  std::vector<std::pair<Request, bool>> requests;
  for (const Request& request : pod.requests()) {
    if (request.kind == policy::kAllowFailures) continue;
    if (request.kind == policy::kCreateContainer || request.kind == policy::kExecProcess) {
      const Entries honest = policy::process_of(request).environment;
      for (const Entries& changed :
           {Entries(honest.begin() + 1, honest.end()), honest + Entries{honest[0]},
            honest + Entries{"LD_PRELOAD=/x.so"}}) {
        requests.emplace_back(with_environment(request, changed), false);
      }
    }
    requests.emplace_back(request, true);
  }
  return requests;
}

TEST(Harden, AllowsEveryHonestRequestAndNoChangedOne) {
  REQUIRE_SHARED_DATA();
  size_t honest = 0;
  for (const HonestPod& pod : honest_pods()) {
    policy::Agent agent{rego::Policy(hardened(pod.policy))};
    for (const auto& [request, is_honest] : honest_and_changed(pod)) {
      EXPECT_EQ(name_of(agent.decide(request).result), is_honest ? "allowed" : "denied")
          << pod.name << ", line " << request.line;
      honest += is_honest ? 1 : 0;
    }
  }
  EXPECT_EQ(honest, 310U);
}

TEST(Harden, RegorusAgrees) {
  REQUIRE_SHARED_DATA();
  SKIP_UNLESS(has_oracle(kAgentOracle), "cargo, for scripts/build-oracles");
  Oracle regorus(kAgentOracle);
  const auto load = [&](const std::string& whole) {
    // Unlike the agent, the released crate takes 1,024 columns, and one pod lists many layers.
    std::string text;
    for (const std::string_view line : split(whole, "\n")) {
      const bool fits = line.size() < 1024;
      text.append(line.substr(0, fits ? line.size() : 500))
          .append(fits ? "" : line.substr(line.size() - 500)) += '\n';
    }
    EXPECT_EQ(regorus.ask({"load", text, name_of(rego::Policy(text).dialect())}).parts, Words());
  };
  const auto decide = [&](const Request& request) {
    return regorus.ask({"decide", request.kind, rego::to_json(request.body)}).parts.at(0);
  };
  for (const HonestPod& pod : honest_pods()) {
    load(hardened(pod.policy));
    for (const auto& [request, is_honest] : honest_and_changed(pod)) {
      EXPECT_EQ(decide(request), is_honest ? "allowed" : "denied") << pod.name;
    }
  }
  const std::vector<Request> probe = probe_pod().requests();
  load(hardened(probe_policy(), Hardening::kRefuseTrimmed));
  EXPECT_EQ(decide(probe[0]), "allowed");
  EXPECT_EQ(decide(probe[1]), "denied");
  for (const initdata::Source& source : published_policies()) {
    load(hardened(source.policy.value_or("")));
    EXPECT_EQ(decide({"GuestDetailsRequest", rego::Value::object({})}), "allowed") << source.place;
  }
}

TEST(Harden, DeniesTheLooseCasesThatItPromisesAndAllowsNoMore) {
  REQUIRE_SHARED_DATA();
  std::map<rego::Value, rego::Policy> policies;
  std::map<std::string, Words> still_allowed;
  for (const LooseCase& loose : loose_cases()) {
    if (!policies.contains(loose.policy_patch)) {
      policies.emplace(loose.policy_patch, hardened(patched_probe(loose.policy_patch)));
    }
    policy::Agent agent(policies.at(loose.policy_patch), loose.pstate);
    if (!agent.decide(loose.request).allowed) continue;
    EXPECT_TRUE(loose.is_allowed) << loose.group << ": " << loose.name;
    still_allowed[loose.group].push_back(loose.name);
  }
  for (const char* group : {"omit", "literal"}) EXPECT_EQ(still_allowed[group], Words());
  EXPECT_EQ(still_allowed["wildcard"], Words{"todo-annotation"});  // An annotation is any text.
  EXPECT_EQ(still_allowed["order"], Words{"reversed"});
  // The honest values.
  EXPECT_EQ(still_allowed["name"], (Words{"create", "exec"}));
  EXPECT_EQ(still_allowed["ns"], Words{"honest"});
  EXPECT_EQ(still_allowed["is_ip"].size(), 1U);
}

// Whether the probe's create (1) or exec (2) request is allowed with more entries.
bool allows(const std::string& text, const Entries& more, size_t number = 1,
            bool terminal = false) {
  static const std::vector<Request> kHonest = probe_pod().requests();
  const rego::Value id = kHonest[1].body["container_id"];
  const rego::Value state = rego::Value::object({{id, rego::Value::count(1)}});
  Request request =
      with_environment(kHonest[number], policy::process_of(kHonest[number]).environment + more);
  if (terminal)
    request.body = policy::with(request.body, {"process", "Terminal"}, rego::Value::boolean(true));
  return policy::Agent(rego::Policy(text),
                       policy::with(state, {"namespace"}, rego::Value::string("scratch")))
      .decide(request)
      .allowed;
}

TEST(Harden, GivesAListedNameOnlyItsOwnValue) {
  REQUIRE_SHARED_DATA();
  const std::tuple<Entries, std::string, std::string> cases[] = {
      {{"DB_SERVICE_HOST=10.0.0.5"}, "DB_SERVICE_HOST=10.0.0.5", "DB_SERVICE_HOST=10.0.0.6"},
      {{"MODE=debug", "MODE=prod"}, "MODE=prod", "MODE=debug"},
      {{"URL=https://$(node-name).a/"}, "URL=https://n.a/", "URL=https://n-a/"},
      {{"URL=https://$(node-name).a/"}, "URL=https://n.a/", "URL=https://other/.a/"},
      {{"Q=\"`\\E} IF {\n$(pod-uid)"}, "Q=\"`\\E} IF {\n1", "Q=1"},
      {{"TERM=vt100", "TERM=xterm", "TERM=vt52"}, "TERM=vt52", "TERM=vt100"},
      {{"N=$(resource-field)"}, "N=2", "N=2\n"},
      {{"A=$(todo-annotation)"}, "A=any\ntext", std::string("A=\0", 3)}};
  for (const auto& [listed, honest, other] : cases) {
    const std::string stock = probe_listing(listed);
    const std::string strict = hardened(stock);
    for (const size_t request : {1U, 2U}) {
      EXPECT_TRUE(allows(stock, {other}, request)) << other;
      EXPECT_FALSE(allows(strict, {other}, request)) << other;
      EXPECT_TRUE(allows(strict, {honest}, request)) << honest;
    }
  }
  const std::string strict = hardened(probe_listing({"TERM=vt100"}));
  EXPECT_TRUE(allows(strict, {"TERM=xterm"}, 2, true));
  EXPECT_FALSE(allows(strict, {"TERM=xterm"}, 2, false));
}

TEST(Harden, LetsAnImageReplaceTheRuntimesDefault) {
  REQUIRE_SHARED_DATA();
  EXPECT_TRUE(allows(hardened(probe_listing({"TERM=vt100", "TERM=xterm"})), {"TERM=vt100"}));
}

TEST(Harden, WarnsWhereItMayRefuseAnHonestHost) {
  REQUIRE_SHARED_DATA();
  const std::string text = probe_listing(
      {"M=1", "M=2", "REDIS_PORT=6379", "U=$(node-name):$(A_PORT)", "TERM=a", "TERM=xterm"});
  const Words notes = harden(rego::Outline(rego::Policy(text)), Hardening::kExact).notes;
  ASSERT_EQ(notes.size(), 2U);
  EXPECT_CONTAINS(notes[0], R"("M" has 2 values)");
  EXPECT_CONTAINS(notes[1], R"("TERM" has 2 values)");
  const std::string of_image = StackPod{"service-replaces-image"}.policy();
  EXPECT_CONTAINS(harden(rego::Outline(rego::Policy(of_image)), Hardening::kExact).notes.at(0),
                  "a Service of that name");
  const Words first = harden(rego::Outline(rego::Policy(text)), Hardening::kExact,
                             policy::hardening_version_named("1"))
                          .notes;
  EXPECT_CONTAINS(first.at(2), "if the kubelet fills it in");
}

TEST(Harden, RefusesExactlyWhatTheAgentWouldTrim) {
  REQUIRE_SHARED_DATA();
  const std::string stock = patched_probe(rego::parse_json(R"([
      {"op": "add", "path": "/request_defaults/CreateContainerRequest/allow_env_regex/-", "value": ""}])"));
  policy::Agent exact{rego::Policy(hardened(stock))};
  policy::Agent untrimmed{rego::Policy(hardened(stock, Hardening::kRefuseTrimmed))};
  const Request pause = probe_pod().requests().at(0);
  const auto allows_entry = [&](policy::Agent& agent, const std::string& entry) {
    return agent
        .decide(with_environment(pause, policy::process_of(pause).environment + Entries{entry}))
        .allowed;
  };
  Entries characters = {"\x1C", "\x1F", "\u180E", "\xE2\x80\x8B", "\uFEFF"};
  for (char32_t code = 1; code <= 0x3000; ++code) {
    if (utf8::is_white_space(code)) utf8::append(characters.emplace_back(), code);
  }
  ASSERT_EQ(characters.size(), 30U);
  for (const std::string& edge : characters) {
    const bool is_kept = !utf8::trim(edge).empty();
    EXPECT_TRUE(allows_entry(exact, "A=b" + edge));
    EXPECT_EQ(allows_entry(exact, "PATH" + edge + "=/x"), is_kept);
    EXPECT_EQ(allows_entry(untrimmed, "A=b" + edge), is_kept);
    EXPECT_EQ(allows_entry(untrimmed, "A=" + edge + "b"), is_kept);
    EXPECT_TRUE(allows_entry(untrimmed, replaced("A=b_=_c", "_", edge)));
  }
}

TEST(Harden, IsIdempotentAndNeverLoosens) {
  REQUIRE_SHARED_DATA();
  for (const std::string& stock : {probe_policy(), read_shared("recorded/pod-exec/policy.rego")}) {
    const std::string exact = hardened(stock);
    const std::string untrimmed = hardened(stock, Hardening::kRefuseTrimmed);
    EXPECT_NE(exact, untrimmed);
    EXPECT_EQ(hardened(exact), exact);
    EXPECT_EQ(hardened(exact, Hardening::kRefuseTrimmed), untrimmed);
    EXPECT_EQ(hardened(untrimmed), untrimmed);
    EXPECT_TRUE(exact.ends_with(stock.substr(stock.find("policy_data := "))));
  }
}

TEST(Harden, ExplainNamesWhatTheNewRulesRefuse) {
  REQUIRE_SHARED_DATA();
  const policy::Explainer explainer{rego::Policy(hardened(probe_policy()))};
  const Request create = probe_pod().requests().at(1);
  const Entries honest = policy::process_of(create).environment;
  const auto explained = [&](const Entries& entries) {
    std::string text;
    for (const std::string& line :
         lines_of(explainer.judge_alone({with_environment(create, entries)}).explanation)) {
      text += line + "\n";
    }
    EXPECT_FALSE(contains(text, "\n2. "));
    return text;
  };
  Entries changed = honest;
  changed[5] = "T_TRAILING_NL=value";
  EXPECT_CONTAINS(explained(changed), "(T_TRAILING_NL): the request lacks a newline");
  changed.erase(changed.begin() + 5);
  EXPECT_CONTAINS(explained(changed), "T_TRAILING_NL");
  EXPECT_CONTAINS(explained(honest + Entries{honest[2]}), R"("GPG_KEY" comes twice)");
  const policy::Explainer untrimmed{
      rego::Policy(hardened(probe_policy(), Hardening::kRefuseTrimmed))};
  EXPECT_CONTAINS(untrimmed.judge_alone({create}).explanation.causes.at(0).problem,
                  "which the agent would trim");
}

}  // namespace
}  // namespace verbatim::testing
