#include "policy/audit/honest_checks.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/escape.h"
#include "policy/audit/honest_request.h"
#include "policy/audit/host_checks.h"
#include "policy/audit/pod_checks.h"
#include "policy/constant_rules.h"
#include "policy/harden/v2/v2.h"
#include "policy/model/disagreements.h"
#include "policy/values.h"

namespace verbatim::policy::audit {
namespace {

using enum FindingType;
using rego::Value;

// In the order in which Kata's runtime sends them to a confidential guest.
constexpr std::string_view kNeededToStart[] = {
    "UpdateInterfaceRequest", "UpdateRoutesRequest", "CreateSandboxRequest",  "GuestDetailsRequest",
    "CopyFileRequest",        kCreateContainer,      "StartContainerRequest", "WaitProcessRequest"};

// Sends what the kubelet and the runtime would, where that is not what is listed.
class HonestHost {
 public:
  // `agent` has the rules as genpolicy wrote them.
  HonestHost(TrialAgent& agent, const model::PolicyData& data, const model::Container& container,
             bool is_guarded)
      : agent_(agent), data_(data), container_(container), is_guarded_(is_guarded) {}

  std::vector<Finding> check(const model::DeclaredContainer* declared) {
    check_values();
    if (declared != nullptr) check_working_folder(declared->working_folder);
    stops_create_ = !findings_.empty();
    check_exec();
    return std::move(findings_);
  }

  bool stops_create() const { return stops_create_; }

 private:
  // Most containers never need one.
  SimulatedHost& host() {
    if (!host_) host_.emplace(agent_, data_, container_, ignored_);
    return *host_;
  }

  bool denies(const std::vector<Request>& requests) {
    return host().has_request() && !host().admits(requests);
  }

  void add(const model::Disagreement& disagreement, const std::string& what, About about) {
    findings_.push_back({.kind = &finding_kind(kHonestRequestDenied),
                         .container = container_.index,
                         .variable = std::move(about.variable),
                         .detail = fmt::format("{}: {}", what, disagreement.problem),
                         .subject = std::move(about.subject),
                         .own_remedy = std::string(disagreement.change)});
  }

  void check_values() {
    for (const auto& [name, entries] : container_.process.variables) {
      const std::string_view value = variable_value(entries.back());
      if (!model::is_composed(value, container_, name)) continue;
      const std::string sent = name + "=" + as_sent(value, container_, name, host().create());
      if (denies(host().with_entry(sent)))
        add(model::kComposedValue, quote_start(entries.back()), {name});
    }
    const model::Texts& arguments = container_.process.arguments;
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (!model::is_composed(arguments[i], container_, std::nullopt) || !host().has_request())
        continue;
      model::Texts sent = texts_of(host().create()["OCI"]["Process"]["Args"]);
      sent.at(i) = as_sent(arguments[i], container_, std::nullopt, host().create());
      if (denies(
              host().creating(with(host().create(), {"OCI", "Process", "Args"}, list_of(sent))))) {
        add(model::kComposedValue, quote_start(arguments[i]), {.subject = arguments[i]});
      }
    }
  }

  void check_working_folder(const std::string& folder) {
    if (folder.empty() || folder == container_.process.working_folder) return;
    const Value sent = with(host().create(), {"OCI", "Process", "Cwd"}, Value::string(folder));
    if (is_guarded_ || denies(host().creating(sent))) {
      add(model::kWorkingFolderIgnored, quote_start(folder), {.subject = "workingDir"});
    }
  }

  void check_exec() {
    const auto& commands = container_.exec_commands.empty() ? data_.request_defaults.exec_commands
                                                            : container_.exec_commands;
    if (!container_.process.no_new_privileges || commands.empty()) return;
    std::vector<Request> sent = host().executing(commands[0]);
    const bool is_listed = host().admits(sent);
    sent.back().body =
        with(sent.back().body, {"process", "NoNewPrivileges"}, Value::boolean(false));
    if (is_guarded_ || (is_listed && denies(sent))) {
      add(model::kExecWithoutNoNewPrivileges, shown(commands[0]), {.subject = "exec"});
    }
  }

  TrialAgent& agent_;
  const model::PolicyData& data_;
  const model::Container& container_;
  bool is_guarded_;
  bool stops_create_ = false;
  std::vector<Finding> ignored_;
  std::optional<SimulatedHost> host_;
  std::vector<Finding> findings_;
};

}  // namespace

Allows allowance_of(const rego::Policy& policy, std::string_view kind) {
  if (can_vary(policy, kind)) return Allows::kDepends;
  return Agent(policy).decide({std::string(kind), Value::object({})}).allowed ? Allows::kAlways
                                                                              : Allows::kNever;
}

void check_start(const rego::Outline& outline, const Recognition& recognition, Report& report) {
  if (outline.policy().dialect() == rego::Dialect::kV0) {
    add_finding(report, kPolicyRegoV0, "it parses only as Rego v0");
  }
  const rego::Policy& policy = (recognition.guard ? *recognition.stock : outline).policy();
  if (policy.package() != "data.agent_policy" || Agent(outline.policy()).allows_failures()) return;
  std::vector<std::string_view> denied;
  std::ranges::copy_if(kNeededToStart, std::back_inserter(denied), [&](std::string_view kind) {
    return allowance_of(policy, kind) == Allows::kNever;
  });
  if (denied.empty()) return;
  add_finding(report, kPodCannotStart, fmt::format("no rule allows {}", fmt::join(denied, ", ")));
}

void check_disagreements(const rego::Outline& outline, const Recognition& recognition,
                         const model::PolicyData& data, const model::DeclaredPod* pod,
                         Report& report) {
  const rego::Outline& stock = recognition.stock ? *recognition.stock : outline;
  TrialAgent agent = recognition.rules.name ? TrialAgent(stock.policy(), without_policy_data(stock))
                                            : TrialAgent(stock.policy());
  for (const model::Container& container : data.containers) {
    if (container.is_pause) continue;
    HonestHost host(agent, data, container, recognition.guard.has_value());
    const std::vector<Finding> found =
        host.check(pod != nullptr ? pod->find(container.name) : nullptr);
    if (host.stops_create()) {
      for (Finding& finding : report.findings) {
        if (finding.type() != kContainerUnconfirmed || finding.container != container.index)
          continue;
        finding = found[0];
        finding.kind = &finding_kind(kPodCannotStart);
      }
    }
    report.findings.insert(report.findings.end(), found.begin(), found.end());
  }
  if (recognition.version != nullptr && recognition.version->number == 1 &&
      v2::needs_correction(data, pod != nullptr ? Manifest(*pod) : std::nullopt)) {
    Finding& finding = add_finding(report, kHonestRequestDenied,
                                   "version 1 of hardening denies a variable that has two sources, "
                                   "is optional or is filled in");
    finding.subject = "hardening 1";
    finding.own_remedy = "harden the manifest again, without --hardening 1";
  }
}

}  // namespace verbatim::policy::audit
