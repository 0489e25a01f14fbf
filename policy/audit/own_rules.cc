#include "policy/audit/own_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/escape.h"
#include "policy/audit/honest_request.h"
#include "policy/audit/host_checks.h"
#include "policy/audit/hostile_values.h"
#include "policy/audit/pod_checks.h"
#include "policy/rego/value_json.h"
#include "policy/values.h"

namespace verbatim::policy::audit {
namespace {

using enum FindingType;
using rego::Value;

constexpr size_t kMaxContainers = 256;
constexpr std::string_view kPull = "storages[0].source";
constexpr std::string_view kAnyName = "(any)";

// A well-confined container, so that any less is a change that the rules must allow.
constexpr std::string_view kPlainPod = R"({"containers": [{"OCI": {
  "Version": "1.2.0",
  "Annotations": {"io.kubernetes.cri.container-type": "container",
                  "io.katacontainers.pkg.oci.container_type": "pod_container",
                  "io.kubernetes.cri.container-name": "other"},
  "Root": {"Path": "/run/kata-containers/$(bundle-id)/rootfs", "Readonly": false},
  "Linux": {"Namespaces": [], "MaskedPaths": [], "ReadonlyPaths": []},
  "Process": {"Args": ["other"], "Env": ["PATH=/usr/bin:/bin"], "Cwd": "/", "Terminal": false,
              "NoNewPrivileges": false, "User": {"UID": 1000, "GID": 1000, "AdditionalGids": []},
              "Capabilities": {"Ambient": [], "Bounding": [], "Effective": [], "Inheritable": [],
                               "Permitted": []}}}}]})";

Value pulling(const Value& create, std::string_view image) {
  return with(with(create, {"OCI", "Annotations", kImageName}, Value::string(image)), {"storages"},
              Value::array({pulled_image(create, image)}));
}

Value plain_create(std::string_view image) {
  static const model::PolicyData kData(rego::parse_json(kPlainPod));
  static const Value kCreate = honest_requests(kData, kData.containers.at(0)).at(0);
  return pulling(kCreate, image);
}

std::vector<Request> creating(const Value& body) { return {{std::string(kCreateContainer), body}}; }

// The constant, or a text that it matches, if that could name an image.
std::optional<std::string> as_image(const Value& constant) {
  const std::string_view text = text_of(constant);
  const bool is_pattern = text.find_first_of("^$\\*+[(") != text.npos;
  std::string name = is_pattern ? example_of(text) : std::string(text);
  if (name.empty() || name.starts_with('/') || name.find_first_of(" \n=") != name.npos) return {};
  return name;
}

// Each with its name. A constant counts as an image only if another image is denied in its place.
std::vector<std::pair<std::string, Value>> allowed_creates(RequestSearch& search, Report& report) {
  std::vector<std::pair<std::string, Value>> creates;
  const auto any = search.allowed(creating(plain_create(kOtherImage)), {kPull});
  if (any) creates.emplace_back(kAnyName, any->back().body);
  for (const Value& constant : search.constants()) {
    const std::optional<std::string> image = as_image(constant);
    if (!image) continue;
    const auto found =
        search.allowed(creating(plain_create(*image)),
                       {kPull, R"(OCI.Annotations["io.kubernetes.cri.image-name"])"});
    if (!found || search.agent().admits(creating(pulling(found->back().body, kOtherImage))))
      continue;
    if (creates.size() == kMaxContainers) {
      report.undecided.push_back(fmt::format("the containers after the first {}", kMaxContainers));
      break;
    }
    creates.emplace_back(*image, found->back().body);
  }
  return creates;
}

std::vector<Request> executing(const std::vector<Request>& before, const model::Texts& command) {
  std::vector<Request> example = before;
  example.push_back(
      exec_request(before.empty() ? plain_create(kOtherImage) : before.back().body, command));
  return example;
}

bool has(const Report& report, FindingType type) {
  return std::ranges::count(report.findings, type, &Finding::type) > 0;
}

void check_any_exec(RequestSearch& search, const std::vector<Request>& before, Report& report) {
  if (has(report, kExecAny)) return;
  for (const model::Texts& any : any_commands()) {
    if (std::ranges::count(search.constants(), list_of(any)) > 0) continue;
    if (claim(search, report, kExecAny, shown(any) + " is allowed", executing(before, any),
              {"process.Args"})) {
      return;
    }
  }
}

void check_commands(RequestSearch& search, const std::vector<Request>& before, Report& report) {
  check_any_exec(search, before, report);
  if (has(report, kExecAny)) return;
  std::set<model::Texts> tried;
  std::optional<std::vector<Request>> first;
  for (const Value& constant : search.constants()) {
    const std::string_view text = text_of(constant);
    const bool is_pattern = text.find_first_of("^$*+[") != text.npos;
    const std::string line = is_pattern ? example_of(text) : std::string(text);
    const model::Texts command = line.empty() ? texts_of(constant) : split_at(line, ' ');
    if (command.empty() || !tried.insert(command).second) continue;
    if (!claim(search, report, kExecCommand, shown(command) + " is allowed",
               executing(before, command), {"process.Args"}, subject_of(command))) {
      continue;
    }
    if (!first) first = report.findings.back().example;
    model::Texts longer = command;
    longer.insert(longer.end(), {"-c", "id"});
    claim(search, report, kExecPattern, shown(longer) + " is allowed", executing(before, longer),
          {"process.Args"}, subject_of(command));
  }
  if (!first) return;
  const Value preload = Value::string("LD_PRELOAD=/x.so");
  Value& exec = first->back().body;
  exec = with(exec, {"process", "Env"}, with_item(exec["process"]["Env"], preload));
  claim(search, report, kExecEnvUnchecked, quote(preload.as_string()) + " is allowed", *first,
        {"process"});
}

}  // namespace

void check_any_container_and_exec(RequestSearch& search, Report& report) {
  for (const model::Texts& any : {any_commands().at(0), {"other"}}) {
    const Value create = with(plain_create(kOtherImage), {"OCI", "Process", "Args"}, list_of(any));
    const std::string detail =
        fmt::format("CreateContainerRequest is allowed for {} in {}", shown(any), kOtherImage);
    if (claim(search, report, kContainerAny, detail, creating(create),
              {kPull, "OCI.Process.Args"})) {
      break;
    }
  }
  check_any_exec(search, {}, report);
}

model::PolicyData check_unlisted_containers(RequestSearch& search, Report& report) {
  const std::vector<std::pair<std::string, Value>> creates = allowed_creates(search, report);
  std::vector<Value> listed;
  listed.reserve(creates.size());
  for (const auto& [name, create] : creates) listed.push_back(with({}, {"OCI"}, create["OCI"]));
  model::PolicyData data(with({}, {"containers"}, Value::array(listed)));
  data.has_container_list = false;
  for (model::Container& container : data.containers) {
    const auto& [name, create] = creates[container.index];
    // Whatever the request calls itself, the agent pulls its image, unless that is the guest's own.
    container.is_pause = name == "pause";
    container.name = container.is_pause ? "(pause)" : name;
    container.image.name = name == kAnyName ? "" : name;
    report.containers.push_back({container.name, container.image.name});
    SimulatedHost host(search.agent(), data, container, report.findings, create);
    check_creation(host);
    check_environment(host, {});
  }
  check_commands(search, creates.empty() ? std::vector<Request>() : creating(creates.back().second),
                 report);
  return data;
}

}  // namespace verbatim::policy::audit
