#include "policy/audit/parts.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/escape.h"
#include "policy/audit/host_checks.h"

namespace verbatim::policy::audit {
namespace {

using enum FindingType;

enum PartIndex : size_t { kImage, kCommand, kUser, kCapabilities, kMounts, kPartCount };
using Pins = std::array<Pin, kPartCount>;

constexpr struct {
  FindingType type;
  PartIndex part;
  Pin pin;
} kLoosened[] = {
    {kImageUnchecked, kImage, Pin::kAny},
    {kRootReplaceable, kImage, Pin::kAny},
    {kImageByTag, kImage, Pin::kShape},
    {kCommandUnchecked, kCommand, Pin::kAny},
    {kArgumentWildcard, kCommand, Pin::kAny},
    {kArgumentHostText, kCommand, Pin::kAny},
    {kArgumentShaped, kCommand, Pin::kShape},
    {kArgumentsSwappable, kCommand, Pin::kOneOf},
    {kUserRootAllowed, kUser, Pin::kAny},
    {kUserUnchecked, kUser, Pin::kAny},
    {kCapabilitiesUnchecked, kCapabilities, Pin::kAny},
    {kMountUnchecked, kMounts, Pin::kAny},
    {kPullMountPoint, kMounts, Pin::kAny},
    {kMountsOptional, kMounts, Pin::kOneOf},
};

// With any of these, a process can reach the guest's kernel, its disks or its other containers.
constexpr std::string_view kPowerful[] = {"SYS_ADMIN", "SYS_MODULE", "SYS_RAWIO",
                                          "DAC_READ_SEARCH"};

constexpr std::string_view kPlacesOfCode[] = {"/bin",
                                              "/sbin",
                                              "/lib",
                                              "/lib64",
                                              "/usr/bin",
                                              "/usr/sbin",
                                              "/usr/lib",
                                              "/usr/lib64",
                                              "/usr/local/bin",
                                              "/usr/local/sbin",
                                              "/usr/local/lib",
                                              "/etc/ld.so.preload",
                                              "/etc/ld.so.cache"};
constexpr std::string_view kInterpreters[] = {"sh",     "bash",    "node", "perl",
                                              "python", "python3", "ruby"};

// What the runtime and the kubelet mount in every container.
constexpr std::string_view kUsualMounts[] = {"/proc",
                                             "/dev",
                                             "/dev/pts",
                                             "/dev/shm",
                                             "/dev/mqueue",
                                             "/dev/termination-log",
                                             "/sys",
                                             "/sys/fs/cgroup",
                                             "/etc/hosts",
                                             "/etc/hostname",
                                             "/etc/resolv.conf",
                                             "/var/run/secrets/kubernetes.io/serviceaccount",
                                             "/var/run/secrets/azure/tokens"};

constexpr size_t kItemsShown = 4;

std::string some_of(const std::vector<std::string>& texts) {
  const size_t count = std::min(texts.size(), kItemsShown);
  return fmt::format("{}{}", fmt::join(std::span(texts).first(count), ", "),
                     count < texts.size() ? fmt::format(" and {} more", texts.size() - count) : "");
}

std::set<std::string> bare_names(const model::Texts& capabilities) {
  std::set<std::string> names;
  for (const std::string& name : capabilities)
    names.insert(name.substr(name.starts_with("CAP_") ? 4 : 0));
  return names;
}

std::set<std::string> capabilities_of(const model::Container& container) {
  std::set<std::string> names;
  for (const model::CapabilitySet& set : container.process.capability_sets) {
    names.merge(bare_names(set.capabilities));
  }
  return names;
}

Part image_of(const model::Image& image) {
  if (image.has_layers) {
    return {"image",
            {},
            Json::Array(image.layer_hashes.begin(), image.layer_hashes.end()),
            fmt::format("{}{}{} layers, by their dm-verity hashes", printable(image.name),
                        image.name.empty() ? "" : ": ", image.layer_hashes.size())};
  }
  if (image.name.empty()) return {"image", {}, {}, "none is named"};
  return {"image", {}, image.name, quote(image.name)};
}

Part user_of(const model::User& user) {
  const auto json = [](std::optional<int64_t> id) { return id ? Json(*id) : Json(); };
  const auto text = [](std::optional<int64_t> id) { return id ? std::to_string(*id) : "unlisted"; };
  const std::vector<int64_t>& groups = user.additional_gids;
  return {"user",
          {},
          Json::Object{{"uid", json(user.uid)},
                       {"gid", json(user.gid)},
                       {"groups", Json::Array(groups.begin(), groups.end())}},
          fmt::format("{}, in group {}", text(user.uid), text(user.gid))};
}

Part capabilities_part(const model::Container& container, const model::Common& common) {
  const std::set<std::string> held = capabilities_of(container);
  const std::set<std::string> usual =
      bare_names(common.capabilities_in(common.listed["default_caps"]));
  const bool has_usual = !usual.empty() && std::ranges::includes(held, usual);
  std::vector<std::string> names;
  if (has_usual) names.push_back(fmt::format("the default {}", usual.size()));
  for (const std::string& name : held) {
    if (!has_usual || !usual.contains(name)) names.push_back(printable(name));
  }
  return {"capabilities",
          {},
          Json::Array(held.begin(), held.end()),
          held.empty() ? "none" : some_of(names)};
}

Part mounts_of(const model::Container& container) {
  Json::Array all;
  std::vector<std::string> own;
  for (const model::Mount& mount : container.mounts) {
    all.emplace_back(mount.destination);
    if (std::ranges::count(kUsualMounts, mount.destination) == 0)
      own.push_back(quote_start(mount.destination));
  }
  if (own.size() < all.size())
    own.insert(own.begin(), fmt::format("{} of the usual", all.size() - own.size()));
  return {"mounts", {}, all, own.empty() ? "none are listed" : some_of(own)};
}

bool is_within(std::string_view path, std::string_view folder) {
  while (folder.ends_with('/')) folder.remove_suffix(1);
  return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
}

// The command's program, and the script that it is given.
std::span<const std::string> code_of(const model::Texts& command) {
  if (command.size() < 2) return command;
  const std::string name = command[0].substr(command[0].rfind('/') + 1);
  return std::span(command).first(std::ranges::count(kInterpreters, name) > 0 ? 2 : 1);
}

void check_volumes(const model::Container& container, Report& report) {
  for (const model::Mount& mount : container.mounts) {
    // genpolicy's name for what the host copies or shares.
    if (mount.source.find("$(sfprefix)") == std::string::npos) continue;
    const std::string& place = mount.destination;
    const auto is_covered = [&](std::string_view path) { return is_within(path, place); };
    const auto overlaps = [&](std::string_view path) {
      return is_covered(path) || is_within(place, path);
    };
    if (std::ranges::none_of(kPlacesOfCode, overlaps) &&
        std::ranges::none_of(code_of(container.process.arguments), is_covered)) {
      continue;
    }
    report.findings.push_back({.kind = &finding_kind(kProgramFromHost),
                               .container = container.index,
                               .detail = "the host fills " + quote_start(place),
                               .subject = place});
  }
}

}  // namespace

void check_privileges(const model::PolicyData& data, Report& report) {
  for (const model::Container& container : data.containers) {
    if (container.is_pause) continue;
    const std::set<std::string> held = capabilities_of(container);
    std::vector<std::string_view> powerful;
    std::ranges::copy_if(kPowerful, std::back_inserter(powerful),
                         [&](std::string_view name) { return held.contains(std::string(name)); });
    if (!powerful.empty()) {
      const std::string names = fmt::format("CAP_{}", fmt::join(powerful, ", CAP_"));
      report.findings.push_back({.kind = &finding_kind(kContainerPrivileged),
                                 .container = container.index,
                                 .detail = "the policy lists " + names,
                                 .subject = names});
    }
    check_volumes(container, report);
    if (container.process.user.uid == 0) {
      report.findings.push_back(
          {&finding_kind(kRunsAsRoot), container.index, {}, "user 0 is listed"});
    }
  }
}

// An example shows that a part is loose under any rules. That it is no looser follows only from
// rules that are understood, and that the host cannot get around.
void add_parts(const model::PolicyData& data, Report& report) {
  std::vector<Pins> pins(data.containers.size());
  std::vector<bool> is_untested(data.containers.size());
  bool is_proved = report.rules->are_understood();
  bool is_void = false;
  for (const Finding& finding : report.findings) {
    const Effect effect = effect_of(finding.type());
    is_void |= effect == Effect::kVoidsPolicy;
    if (!finding.container) {
      is_proved &= effect != Effect::kMayVoidPolicy;
      continue;
    }
    if (effect == Effect::kMayVoidPolicy || finding.type() == kContainerUnconfirmed ||
        finding.type() == kPodCannotStart) {
      is_untested[*finding.container] = true;
    }
    for (const auto& [type, part, pin] : kLoosened) {
      Pin& known = pins[*finding.container][part];
      if (type == finding.type()) known = std::max(known, pin);
    }
  }
  for (const model::Container& container : data.containers) {
    if (container.is_pause) continue;
    const model::Texts& arguments = container.process.arguments;
    std::vector<Part>& parts = report.containers.at(container.index).parts;
    parts = {image_of(container.image),
             {"command", {}, Json::Array(arguments.begin(), arguments.end()), shown(arguments)},
             user_of(container.process.user),
             capabilities_part(container, data.common),
             mounts_of(container)};
    for (size_t i = 0; i < kPartCount; ++i) {
      const Pin pin = is_void ? Pin::kAny : pins[container.index][i];
      const bool is_known = pin == Pin::kAny || (is_proved && !is_untested[container.index]);
      parts[i].pin = is_known ? pin : Pin::kUnknown;
      // Of a request that the audit made up, only what the rules asked for says anything.
      if (!data.has_container_list && pin == Pin::kAny &&
          (i != kImage || container.image.name.empty())) {
        parts[i] = {parts[i].name, pin, {}, "what the host likes"};
      }
    }
  }
}

}  // namespace verbatim::policy::audit
