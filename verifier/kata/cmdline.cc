// Follows virtcontainers/qemu.go and pkg/katautils/config.go of the Go runtime, and kernel_param.rs
// and qemu/cmdline_generator.rs of runtime-rs.

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "base/error.h"
#include "base/escape.h"
#include "base/utf8.h"
#include "verifier/kata/vm.h"

namespace verbatim::verifier::kata {
namespace {

using Words = std::vector<std::string>;

constexpr std::string_view kGoBase =
    "tsc=reliable no_timer_check rcupdate.rcu_expedited=1 i8042.direct=1 i8042.dumbkbd=1 "
    "i8042.nopnp=1 i8042.noaux=1 noreplace-smp reboot=k cryptomgr.notests net.ifnames=0 "
    "pci=lastbus=0";
constexpr std::string_view kSystemd =
    "systemd.unit=kata-containers.target systemd.mask=systemd-networkd.service "
    "systemd.mask=systemd-networkd.socket";
constexpr std::string_view kIommu = "intel_iommu=on iommu=pt";

// Those of Kata 4.1.0. A later release may put any other on the line.
constexpr std::string_view kAgentKeys[] = {"cdh_api_timeout",
                                           "cdh_api_timeout_ms",
                                           "container_pipe_size",
                                           "create_container_timeout",
                                           "debug_console_enabled",
                                           "dial_timeout",
                                           "dial_timeout_ms",
                                           "enable_debug",
                                           "enable_tracing",
                                           "health_check_request_timeout_ms",
                                           "kernel_modules",
                                           "launch_process_timeout",
                                           "log_level",
                                           "log_port",
                                           "mem_agent",
                                           "passfd_listener_port",
                                           "policy",
                                           "reconnect_timeout_ms",
                                           "request_timeout_ms",
                                           "server_port",
                                           "visible_cdi_devices"};

// At each of `separators` that is outside quotes, if quotes count.
Words split(std::string_view text, std::string_view separators, bool quotes_count) {
  Words words(1);
  bool in_quote = false;
  for (const char byte : text) {
    in_quote ^= quotes_count && byte == '"';
    if (!in_quote && separators.find(byte) != separators.npos) {
      words.emplace_back();
    } else {
      words.back() += byte;
    }
  }
  for (std::string& word : words) word = std::string(utf8::trim(word));
  std::erase(words, "");
  return words;
}

std::string_view key_of(std::string_view parameter) {
  return parameter.substr(0, parameter.find('='));
}

class Line {
 public:
  // Both runtimes take a parameter apart and put it together, which drops a last "=".
  void add(std::string_view text, bool is_wanted = true) {
    if (!is_wanted) return;
    for (std::string& word : split(text, " ", true)) add_word(std::move(word));
  }

  void add_number(std::string_view key, uint64_t value) {
    add(fmt::format("{}={}", key, value), value > 0);
  }

  void add_word(std::string word) {
    if (word.starts_with('='))
      throw BadInput("configuration_value", quote_start(word) + " has no name");
    if (word.find('=') + 1 == word.size()) word.pop_back();
    words_.push_back(std::move(word));
  }

  void remove_key_of(std::string_view parameter) {
    std::erase_if(words_,
                  [&](const std::string& word) { return key_of(word) == key_of(parameter); });
  }

  void sort() { std::ranges::sort(words_, {}, key_of); }
  std::string text() const { return fmt::format("{}", fmt::join(words_, " ")); }

 private:
  Words words_;
};

void add_agent(const Table& agent, Runtime runtime, Line& line) {
  const bool is_rs = runtime == Runtime::kRs;
  line.add("agent.log=debug", agent.flag("enable_debug"));
  line.add("agent.trace=true", agent.flag("enable_tracing"));
  if (is_rs) line.add_number("agent.container_pipe_size", agent.count("container_pipe_size"));
  line.add("agent.debug_console agent.debug_console_vport=1026",
           agent.flag("debug_console_enabled"));
  if (const uint64_t timeout =
          is_rs ? agent.count("cdh_api_timeout_ms", 50'000) : agent.count("cdh_api_timeout")) {
    line.add(fmt::format("agent.cdh_api_timeout={}", is_rs ? timeout / 1000 : timeout));
  }
  line.add_number("agent.launch_process_timeout", agent.count("launch_process_timeout"));
  line.add("agent.visible_cdi_devices=true", agent.flag("visible_cdi_devices"));
}

void add_extensions(const Table& hypervisor, Line& line) {
  for (const Table& extension : hypervisor.tables("guest_extension_images")) {
    line.add(fmt::format("kata.extension.{}.verity_params={}", extension.text("name"),
                         extension.text("verity_params")));
  }
}

std::string verity_table(std::string_view parameters, std::string_view partition) {
  std::map<std::string, std::string, std::less<>> values;
  for (const std::string& field : split(parameters, ",", false)) {
    if (field.find('=') == field.npos)
      throw BadInput("configuration_value", quote_start(field) + " has no value");
    values[std::string(key_of(field))] = field.substr(field.find('=') + 1);
  }
  const auto text = [&](const char* key) {
    if (values[key].empty()) throw BadInput("configuration_value", fmt::format("it lacks {}", key));
    return values[key];
  };
  const auto number = [&](const char* key, uint32_t unit) -> uint64_t {
    const std::string digits = text(key);
    uint32_t value = 0;
    const char* end = digits.data() + digits.size();
    if (std::from_chars(digits.data(), end, value).ptr == end && value > 0 && value % unit == 0)
      return value;
    throw BadInput("configuration_value",
                   fmt::format("{} is not a positive multiple of {}", key, unit));
  };
  const uint64_t blocks = number("data_blocks", 1);
  const uint64_t block_size = number("data_block_size", 512);
  return fmt::format("dm-verity,,,ro,0 {0} verity 1 {1}1 {1}2 {2} {3} {4} 0 sha256 {5} {6}",
                     block_size / 512 * blocks, partition, block_size,
                     number("hash_block_size", 512), blocks, text("root_hash"), text("salt"));
}

}  // namespace

std::string Vm::root_parameters(bool is_on_nvdimm) const {
  std::string type = hypervisor_.text("rootfs_type");
  if (type.empty()) type = "ext4";
  if (type != "ext4" && type != "erofs" && type != "xfs") {
    throw BadInput("configuration_value", "rootfs_type is none of ext4, erofs and xfs");
  }
  const std::string_view partition = is_on_nvdimm ? "/dev/pmem0p" : "/dev/vda";
  const std::string flags = type == "ext4" ? "data=ordered,errors=remount-ro ro" : "ro";
  if (utf8::trim(verity_parameters_).empty()) {
    const char* dax = type == "ext4" ? "dax," : "dax ";
    return fmt::format("root={}1 rootflags={}{} rootfstype={}", partition, is_on_nvdimm ? dax : "",
                       flags, type);
  }
  return fmt::format(
      R"(dm-mod.create="{}" root=/dev/dm-0 rootflags={} rootfstype={})",
      within("kernel_verity_params", [&] { return verity_table(verity_parameters_, partition); }),
      flags, type);
}

std::string Vm::go_cmdline() const {
  const bool has_image = path("image").has_value();
  const bool is_debug = hypervisor_.flag("enable_debug");
  Line line;
  line.add(kGoBase);
  line.add(kIommu, has_iommu_);
  if (has_image)
    line.add(root_parameters(tee().empty() && !hypervisor_.flag("disable_image_nvdimm")));
  line.add(hypervisor_.flag("use_legacy_serial") ? "console=ttyS0" : "console=hvc0 console=hvc1");
  line.add(is_debug ? "debug" : "quiet");
  line.add(
      is_debug ? "systemd.show_status=true systemd.log_level=debug" : "systemd.show_status=false",
      has_image);
  line.add("panic=1");
  if (tee().empty() || release_ < Release{3, 32}) {
    const uint64_t most = is_static_ ? vcpus() : hypervisor_.count("default_maxvcpus");
    if (most == 0)
      throw CannotDecide("host_dependent",
                         "without default_maxvcpus, nr_cpus is the host's number");
    line.add_number("nr_cpus", most);
  }
  line.add(hypervisor_.flag("disable_guest_selinux") ? "selinux=0" : "selinux=1");

  // The pod's annotation can replace any of these.
  Line settings;
  settings.add(kSystemd, has_image);
  const std::string driver = hypervisor_.text("block_device_driver");
  settings.add("scsi_mod.scan=none", driver.empty() || driver == "virtio-scsi");
  add_agent(agent_, runtime_, settings);
  settings.add(hypervisor_.text("kernel_params"));
  for (const std::string& word : split(pod_parameters_, " \t\n\v\f\r", false)) {
    settings.remove_key_of(word);
    settings.add_word(word);
  }
  line.add(settings.text());
  add_extensions(hypervisor_, line);
  return line.text();
}

std::string Vm::rs_cmdline() const {
  Line line;
  line.add("reboot=k panic=1");
  line.add(kSystemd);
  line.add("agent.log_vport=1025", hypervisor_.flag("enable_debug"));
  if (!path("initrd")) {
    const std::string driver = hypervisor_.text("vm_rootfs_driver");
    if (driver != "virtio-blk-pci" && driver != "virtio-pmem") {
      throw CannotDecide("rule_unknown",
                         "vm_rootfs_driver is neither virtio-blk-pci nor virtio-pmem");
    }
    line.add(root_parameters(driver == "virtio-pmem"));
  }
  Line agent;
  add_agent(agent_, runtime_, agent);
  agent.sort();
  line.add(agent.text());

  Line settings;
  settings.add(hypervisor_.text("kernel_params"));
  for (const std::string& word : split(pod_parameters_, " ", false)) settings.remove_key_of(word);
  settings.add(pod_parameters_);
  line.add(settings.text());
  line.add(hypervisor_.flag("disable_guest_selinux", true) ? "selinux=0" : "selinux=1");
  add_extensions(hypervisor_, line);
  line.add(kIommu, has_iommu_);
  line.add("console=hvc0");
  return line.text();
}

std::string Vm::cmdline() const {
  require_known_rules();
  if (pod_parameters_.size() + hypervisor_.text("kernel_params").size() > 8192) {
    throw BadInput("configuration_value", "kernel_params is longer than any kernel reads");
  }
  for (const std::string& key : agent_.keys()) {
    const bool is_known = key == "mem_agent" ? !agent_.table(key).flag("mem_agent_enable") &&
                                                   !agent_.table(key).flag("enable")
                                             : std::ranges::count(kAgentKeys, key) > 0;
    if (is_known) continue;
    throw CannotDecide(
        "rule_unknown",
        fmt::format("it is not known what {} puts on the command line", agent_.name_of(key)));
  }
  return runtime_ == Runtime::kGo ? go_cmdline() : rs_cmdline();
}

}  // namespace verbatim::verifier::kata
