// Kata's rules differ between releases: older ones never compare the user, for one. So this plays
// the host. For each container it finds a request that the policy allows, makes it break one
// control, and asks again. A denial counts only under known rules that the host cannot replace.

#include "operations/guest_controls.h"

#include <fmt/core.h>

#include "base/escape.h"
#include "initdata/annotation.h"
#include "initdata/source.h"
#include "policy/audit/host_checks.h"
#include "policy/loopholes.h"
#include "policy/values.h"
#include "pss/check.h"

namespace verbatim::operations {
namespace {

using policy::Effect;
using policy::with;
using policy::audit::SimulatedHost;
using pss::Pod;
using pss::Standard;
using rego::Value;
using Status = GuestControl::Status;

// Why no policy of genpolicy's can enforce `check`. Empty if one can.
std::string_view beyond_the_guest(std::string_view check) {
  if (check.starts_with("seccomp")) return "no seccomp filter is in force: Kata's rules admit none";
  if (check == "seLinuxOptions") return "no SELinux label is in force in the guest";
  if (check == "appArmorProfile") return "the agent does not apply AppArmor profiles";
  if (check.ends_with("Volumes")) return "a hostPath looks like any other volume of the host's";
  if (check.starts_with("host") || check == "windowsHostProcess") return "the host applies this";
  return "";
}

// A request that breaks a control, and what it asks for.
struct Attempt {
  std::string what;
  Value body;
};

// `process` changed so as to break `check`.
std::vector<Attempt> process_attempts(std::string_view check, const Value& process) {
  if (check == "allowPrivilegeEscalation") {
    return {{"NoNewPrivileges off", with(process, {"NoNewPrivileges"}, Value::boolean(false))}};
  }
  if (check.starts_with("runAs")) {
    return {{"UID 0", with(process, {"User", "UID"}, Value::integer(0))}};
  }
  if (!check.starts_with("capabilities") && check != "privileged") return {};
  std::vector<Attempt> attempts;
  for (const std::string_view set : policy::model::kCapabilitySets) {
    std::vector<std::string> held = policy::texts_of(process["Capabilities"][set]);
    for (const std::string& name : held) {
      const std::string_view bare = std::string_view(name).substr(name.starts_with("CAP_") ? 4 : 0);
      // Baseline leaves the runtime's default set alone, and that has NET_RAW.
      const bool is_allowed = check == "capabilities_restricted" ? bare == "NET_BIND_SERVICE"
                              : check == "privileged"
                                  ? bare != "SYS_ADMIN"
                                  : pss::is_baseline_capability(bare) || bare == "NET_RAW";
      if (!is_allowed) return {{printable(name), process}};
    }
    held.emplace_back("CAP_SYS_ADMIN");
    attempts.push_back({held.back(), with(process, {"Capabilities", set}, policy::list_of(held))});
  }
  return attempts;
}

std::vector<Attempt> create_attempts(std::string_view check, const SimulatedHost& host,
                                     int version) {
  const Value& create = host.create();
  std::vector<Attempt> attempts = process_attempts(check, create["OCI"]["Process"]);
  for (Attempt& attempt : attempts) attempt.body = with(create, {"OCI", "Process"}, attempt.body);
  if (check.starts_with("procMount") || check == "privileged") {
    const Value unmasked = with(create, {"OCI", "Linux", "MaskedPaths"}, Value::array({}));
    attempts.push_back({"an unmasked /proc", unmasked});
  }
  if (check == "sysctls") {
    const auto add = [&](std::string_view name, const Value& value) {
      attempts.push_back({printable(name), with(create, {"OCI", "Linux", "Sysctl", name}, value)});
    };
    add("kernel.msgmax", Value::string("1"));
    for (const auto& [name, value] : host.container().linux_settings.sysctls.members()) {
      if (!pss::is_safe_sysctl(policy::text_of(name), version)) add(policy::text_of(name), value);
    }
  }
  return attempts;
}

class Examination {
 public:
  Examination(const Pod& pod, Standard standard) {
    for (const std::string_view check : checks_of(standard)) {
      const std::string_view why = beyond_the_guest(check);
      Control& control = controls_.emplace_back(Control{check});
      if (!why.empty()) weaken(control, Status::kNotEnforced, std::string(why));
    }
    try {
      try_policy(source_of(pod), standard.version);
    } catch (const Error& error) {
      weaken_all(Status::kUnknown, error.what());
    }
  }

  // A control is enforced only if a request that breaks it was denied, and nothing says otherwise.
  std::vector<GuestControl> results() const {
    std::vector<GuestControl> all;
    for (const auto& [check, objection, is_tried] : controls_) {
      if (objection) {
        all.push_back(*objection);
      } else if (is_tried) {
        all.push_back({check, Status::kEnforced, "the rules deny requests that break it"});
      } else {
        all.push_back({check, Status::kUnknown, "no request that breaks it was tried"});
      }
    }
    return all;
  }

 private:
  struct Control {
    std::string_view check;
    std::optional<GuestControl> objection;  // The first of the worst.
    bool is_tried = false;

    bool is_broken() const { return objection && objection->status == Status::kNotEnforced; }
  };

  static initdata::Source source_of(const Pod& pod) {
    const Json::Object annotations(pod.annotations.begin(), pod.annotations.end());
    const Json holder =
        Json::Object{{"kind", "Pod"}, {"metadata", Json::Object{{"annotations", annotations}}}};
    return initdata::read_source(holder.dump(), "the policy");
  }

  static void weaken(Control& control, Status status, const std::string& why) {
    if (control.objection && control.objection->status >= status) return;
    control.objection = {control.check, status, why};
  }

  void weaken_all(Status status, const std::string& why) {
    for (Control& control : controls_) weaken(control, status, why);
  }

  void try_policy(const initdata::Source& source, int version) {
    for (const policy::Loophole& loophole : policy::find_loopholes(source.policy)) {
      const bool is_certain = effect_of(loophole.type()) == Effect::kVoidsPolicy;
      weaken_all(is_certain ? Status::kNotEnforced : Status::kUnknown, loophole.message);
    }
    if (!source.policy) return;
    const rego::Outline outline{rego::Policy(*source.policy)};
    if (!policy::recognise(outline).name) {
      weaken_all(Status::kUnknown, "the rules are of no known release of genpolicy");
    }
    if (source.annotation == initdata::kPolicyAnnotation) {
      weaken_all(Status::kUnknown, "today's Kata does not measure agent.policy; use init-data");
    }
    const policy::model::PolicyData data(outline.policy());
    policy::audit::TrialAgent agent(outline.policy());
    bool has_container = false;
    for (const policy::model::Container& container : data.containers) {
      // The guest runs its own pause program.
      if (container.is_pause) continue;
      has_container = true;
      std::vector<policy::audit::Finding> findings;
      SimulatedHost host(agent, data, container, findings);
      if (host.has_request()) policy::audit::check_exec(host);
      try_container(host, findings, version);
    }
    if (!has_container) weaken_all(Status::kUnknown, "policy_data lists no container");
  }

  void try_container(const SimulatedHost& host, std::span<const policy::audit::Finding> findings,
                     int version) {
    const std::string name = quote_start(host.container().name);
    for (const auto& finding : findings) {
      if (effect_of(finding.type()) == Effect::kUnconfirmed) {
        weaken_all(Status::kUnknown, fmt::format("{}: {}", name, finding.kind->summary));
      }
      if (effect_of(finding.type()) == Effect::kAllowsExec) {
        try_exec(host, finding.example, name);
      }
    }
    if (!host.has_request()) return;
    for (Control& control : controls_) {
      for (const auto& [what, body] : create_attempts(control.check, host, version)) {
        control.is_tried = true;
        if (control.is_broken() || !host.admits(host.creating(body))) continue;
        weaken(control, Status::kNotEnforced,
               fmt::format("the host can start container {} with {}", name, what));
      }
    }
  }

  // `requests` are allowed, and end with an exec.
  void try_exec(const SimulatedHost& host, std::vector<policy::Request> requests,
                const std::string& name) {
    const Value exec = requests.back().body;
    for (Control& control : controls_) {
      for (const auto& [what, process] : process_attempts(control.check, exec["process"])) {
        requests.back().body = with(exec, {"process"}, process);
        if (control.is_broken() || !host.admits(requests)) continue;
        weaken(control, Status::kNotEnforced,
               fmt::format("the host can exec in container {} with {}", name, what));
      }
    }
  }

  std::vector<Control> controls_;
};

}  // namespace

std::string_view name_of(GuestControl::Status status) {
  switch (status) {
    case Status::kEnforced:
      return "enforced";
    case Status::kNotEnforced:
      return "not_enforced";
    case Status::kUnknown:
      break;
  }
  return "unknown";
}

std::vector<GuestControl> guest_controls(const Pod& pod, Standard standard) {
  return Examination(pod, standard).results();
}

}  // namespace verbatim::operations
