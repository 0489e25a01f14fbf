#include "policy/audit/pod_checks.h"

#include <fmt/core.h>

#include "base/escape.h"
#include "policy/audit/honest_request.h"
#include "policy/audit/hostile_values.h"
#include "policy/regex/examples.h"
#include "policy/rego/value_json.h"
#include "policy/values.h"

namespace verbatim::policy::audit {
namespace {

using enum FindingType;
using rego::parse_json;
using rego::Value;

// Agents have shown a link's target in three ways. It is given in each, so that rules which judge
// any of them deny it.
Request copy_of_link(std::string_view path, std::string_view target) {
  constexpr int64_t kLinkMode = 0120777;
  Request request = copy_of_file(path);
  std::vector<Value> bytes;
  for (const char byte : target) bytes.push_back(Value::integer(byte));
  for (const auto& [field, value] : {std::pair("file_type", Value::string("Symlink")),
                                     {"file_mode", Value::integer(kLinkMode)},
                                     {"file_size", Value::count(target.size())},
                                     {"symlink_target", Value::string(target)},
                                     {"symlink_src", Value::string(target)},
                                     {"data", Value::array(bytes)}}) {
    request.body = with(request.body, {field}, value);
  }
  return request;
}

// genpolicy's own patterns have placeholders. Any other was added in its settings.
void check_copy_patterns(RequestSearch& search, const model::PolicyData& data, Report& report) {
  const std::string_view shared = kHostsFiles.substr(0, kHostsFiles.rfind('/') + 1);
  for (const std::string& pattern : data.request_defaults.copy_file_patterns) {
    if (pattern.find("$(") != std::string::npos) continue;
    for (const char* start : {"/", "/run/confidential-containers/"}) {
      const auto paths = regex::examples(pattern, regex::Form().text(start).anything(), 1);
      if (paths.empty() || paths[0].starts_with(shared)) continue;
      const std::string path = paths[0] + (paths[0].ends_with('/') ? "file" : "");
      if (claim(search, report, kCopyFileAnywhere,
                "CopyFileRequest is allowed for " + quote_start(path), {copy_of_file(path)},
                {"path"}, pattern)) {
        break;
      }
    }
  }
}

void check_copy_file(RequestSearch& search, Report& report) {
  const std::string root = fmt::format("{}/rootfs/bin/sh", kContainerId);
  for (const std::string& path :
       {"/run/kata-containers/" + root, fmt::format("{}/../../../{}", kHostsFiles, root)}) {
    if (claim(search, report, kCopyFileAnywhere,
              "CopyFileRequest is allowed for a container's /bin/sh", {copy_of_file(path)},
              {"path"})) {
      break;
    }
  }
  for (const std::string_view target : {"/run", "../../../.."}) {
    for (const std::string& path :
         {std::string(kHostsFiles), fmt::format("{}/link", kHostsFiles)}) {
      if (claim(search, report, kCopyFileSymlink,
                fmt::format("CopyFileRequest is allowed for a link to {}", quote(target)),
                {copy_of_link(path, target)},
                {"file_type", "file_mode", "symlink_target", "symlink_src", "data"})) {
        return;
      }
    }
  }
}

void check_sandbox(RequestSearch& search, const model::PolicyData& data, Report& report) {
  Value honest =
      parse_json(R"({"hostname": "pod", "dns": [], "storages": [], "sandbox_pidns": false,
      "guest_hook_path": "", "kernel_modules": []})");
  honest = with(honest, {"sandbox_id"}, Value::string(kContainerId));
  for (const model::Storage& storage : data.sandbox_storages) {
    honest = with(honest, {"storages"}, with_item(honest["storages"], storage.listed));
  }
  const Value disk =
      with(parse_json(kHostsDisk), {"mount_point"}, Value::string("/run/confidential-containers"));
  for (const auto& [field, value, what] :
       {std::tuple("guest_hook_path", Value::string(kHostsFiles), "a folder of the host's hooks"),
        {"kernel_modules", parse_json(R"([{"name": "other", "parameters": []}])"),
         "a kernel module"},
        {"storages", with_item(honest["storages"], disk), "a disk of the host's"}}) {
    claim(search, report, kSandboxUnchecked, fmt::format("{} is allowed", what),
          {{"CreateSandboxRequest", with(honest, {field}, value)}}, {field}, field);
  }
}

struct PlainTrial {
  FindingType type;
  std::string_view kind;
  std::string_view what;
  std::string_view kept;
  std::string_view body;
};

constexpr PlainTrial kPlainTrials[] = {
    {kSwapAllowed, "AddSwapRequest", "a swap disk", "", R"({"PCIPath": [9]})"},
    {kSwapAllowed, "AddSwapPathRequest", "a swap disk", "", R"({"path": "/dev/vdz"})"},
    {kNetworkUnchecked, "UpdateInterfaceRequest", "the interface \"lo\"", "interface.name",
     R"({"interface": {"device": "lo", "name": "lo", "IPAddresses": [], "mtu": 1500,
         "hwAddr": "02:00:00:00:00:01", "devicePath": "", "type_": "virtual", "raw_flags": 0}})"},
    {kNetworkUnchecked, "UpdateRoutesRequest", "a route from 127.0.0.1", "routes",
     R"({"routes": {"Routes": [{"dest": "127.0.0.1/32", "gateway": "203.0.113.9", "device": "eth0",
         "source": "127.0.0.1", "scope": 0, "family": 0, "flags": 0, "mtu": 0}]}})"},
    {kNetworkUnchecked, "SetIPTablesRequest", "any rules", "", R"({"is_ipv6": false, "data": []})"},
};

}  // namespace

Finding& add_finding(Report& report, FindingType type, std::string detail,
                     std::vector<Request> example) {
  return report.findings.emplace_back(
      Finding{&finding_kind(type), {}, {}, std::move(detail), std::move(example)});
}

bool claim(RequestSearch& search, Report& report, FindingType type, std::string detail,
           std::vector<Request> example, const RequestSearch::Kept& kept, std::string subject) {
  std::optional<std::vector<Request>> found = search.allowed(std::move(example), kept);
  if (found)
    add_finding(report, type, std::move(detail), std::move(*found)).subject = std::move(subject);
  return found.has_value();
}

Request copy_of_file(std::string_view path) {
  static const Value kFile = parse_json(R"({"file_type": "Regular", "file_size": 0, "offset": 0,
      "file_mode": 33261, "dir_mode": 488, "uid": 0, "gid": 0, "symlink_target": null,
      "symlink_src": ""})");
  return {"CopyFileRequest", with(kFile, {"path"}, Value::string(path))};
}

void check_streams(RequestSearch& search, Report& report) {
  const Value body = parse_json(R"({"container_id": "any", "exec_id": "any"})");
  for (const auto& [kind, type] :
       {std::pair("ReadStreamRequest", kStreamRead), {"WriteStreamRequest", kStreamWrite}}) {
    claim(search, report, type, std::string(kind) + " is allowed", {{kind, body}}, {});
  }
}

void check_pod(RequestSearch& search, const model::PolicyData& data, Report& report) {
  check_copy_file(search, report);
  check_copy_patterns(search, data, report);
  check_sandbox(search, data, report);
  for (const auto& [type, kind, what, kept, body] : kPlainTrials) {
    claim(search, report, type, fmt::format("{} is allowed for {}", kind, what),
          {{std::string(kind), parse_json(body)}}, {kept}, std::string(kind));
  }
}

}  // namespace verbatim::policy::audit
