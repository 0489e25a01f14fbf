// Follows pkg/oci/utils.go of the Go runtime, and cpu_mem/initial_size.rs of runtime-rs.

#include "verifier/kata/vm.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/escape.h"

namespace verbatim::verifier::kata {
namespace {

constexpr std::string_view kPrefix = "io.katacontainers.config.";
constexpr Release kOldestGo = {3, 24};
constexpr Release kOldestRs = {4, 0};

Runtime runtime_of(const Table& configuration) {
  return configuration.table("runtime").has("hypervisor_name") ? Runtime::kRs : Runtime::kGo;
}

Table hypervisor_of(const Table& configuration, Runtime runtime) {
  const Table all = configuration.table("hypervisor");
  const bool is_qemu = runtime == Runtime::kRs
                           ? configuration.table("runtime").text("hypervisor_name") == "qemu"
                           : all.keys().size() == 1;
  if (all.keys().empty()) throw BadInput("configuration_value", "there is no [hypervisor.qemu]");
  if (is_qemu && all.has("qemu")) return all.table("qemu");
  throw CannotDecide("rule_unknown", "only the rules for the hypervisor qemu are known");
}

bool is_enabled(const Table& hypervisor, const std::string& name) {
  return std::ranges::any_of(hypervisor.texts("enable_annotations"),
                             [&](const std::string& pattern) {
                               return RE2::PartialMatch(name, RE2(pattern, RE2::Quiet));
                             });
}

template <typename Number>
Number number_in(const std::string& text, const char* pattern) {
  Number number = 0;
  if (RE2::FullMatch(text, pattern, &number)) return number;
  throw BadInput("annotation_value", quote_start(text) + " is not a plain number");
}

}  // namespace

std::string_view name_of(Runtime runtime) { return runtime == Runtime::kGo ? "go" : "runtime-rs"; }

Runtime runtime_named(std::string_view name) {
  for (const Runtime runtime : {Runtime::kGo, Runtime::kRs}) {
    if (name == name_of(runtime)) return runtime;
  }
  throw BadInput("usage", quote_start(name) + " is neither go nor runtime-rs");
}

Release release_named(std::string_view name) {
  Release release;
  if (RE2::FullMatch(std::string(name), R"((\d+)\.(\d+)(?:\.\d+)?)", &release.major,
                     &release.minor))
    return release;
  throw BadInput("usage", quote_start(name) + " is not a release, such as 4.1.0");
}

Vm::Vm(const Table& configuration, const Pod& pod, std::optional<Runtime> runtime, Release release)
    : runtime_(runtime.value_or(runtime_of(configuration))),
      release_(release),
      hypervisor_(hypervisor_of(configuration, runtime_)),
      agent_(configuration.table("agent").table("kata")),
      is_static_(configuration.table("runtime").flag("static_sandbox_resource_mgmt")),
      cpu_limit_millis_(pod.cpu_limit_millis),
      memory_limit_mib_(static_cast<uint64_t>(pod.memory_limit_bytes) >> 20),
      verity_parameters_(hypervisor_.text("kernel_verity_params")),
      has_iommu_(hypervisor_.flag("enable_iommu")),
      default_vcpus_(hypervisor_.number("default_vcpus")),
      default_memory_(hypervisor_.count("default_memory")) {
  if (path("image") && path("initrd")) {
    throw BadInput("configuration_value", "it names both an image and an initrd");
  }
  read_annotations(pod);
}

void Vm::read_annotations(const Pod& pod) {
  for (const auto& annotation : pod.annotations) {
    if (!annotation.first.starts_with(kPrefix)) continue;
    const std::string key = annotation.first.substr(kPrefix.size());
    const std::string& value = annotation.second;
    if (key.starts_with("agent.") && key != "agent.policy") unknown_annotation_ = annotation.first;
    if (!key.starts_with("hypervisor.")) continue;
    const std::string name = key.substr(key.find('.') + 1);
    // runtime-rs only logs it.
    if (runtime_ == Runtime::kRs && !is_enabled(hypervisor_, name)) continue;
    within("the pod's annotation " + quote_start(annotation.first), [&] {
      if (!is_enabled(hypervisor_, name)) {
        throw BadInput("annotation_disabled",
                       "enable_annotations does not allow it, so Kata refuses the pod");
      }
      if (name == "kernel_params") {
        pod_parameters_ = value;
      } else if (name == "kernel_verity_params") {
        if (!value.empty()) verity_parameters_ = value;
      } else if (name == "enable_iommu" && (value == "true" || value == "false")) {
        has_iommu_ = value == "true";
      } else if (name == "default_vcpus") {
        default_vcpus_ = number_in<float>(value, R"((\d+(?:\.\d+)?))");
      } else if (name == "default_memory") {
        default_memory_ = number_in<uint32_t>(value, R"((\d+))");
      } else if (name != "cc_init_data") {
        unknown_annotation_ = annotation.first;
      }
    });
  }
}

void Vm::require_known_rules() const {
  const Release oldest = runtime_ == Runtime::kGo ? kOldestGo : kOldestRs;
  const Release newest;
  if (release_ < oldest || release_ > newest) {
    throw CannotDecide(
        "rule_unknown",
        fmt::format("the rules of the runtime {} are known only for Kata {}.{} to {}.{}",
                    name_of(runtime_), oldest.major, oldest.minor, newest.major, newest.minor));
  }
  for (const auto& [key, is_set, first] :
       {std::tuple("kernel_verity_params", !verity_parameters_.empty(), Release{3, 27}),
        {"launch_process_timeout", agent_.has("launch_process_timeout"), Release{3, 29}},
        {"guest_extension_images", hypervisor_.has("guest_extension_images"), Release{4, 0}}}) {
    if (!is_set || release_ >= first) continue;
    throw BadInput("configuration_value",
                   fmt::format("{} is new in Kata {}.{}; check --kata-version", key, first.major,
                               first.minor));
  }
  if (!unknown_annotation_.empty()) {
    throw CannotDecide("rule_unknown", "it is not known what the annotation " +
                                           quote_start(unknown_annotation_) + " changes");
  }
}

std::string_view Vm::tee() const {
  if (!hypervisor_.flag("confidential_guest")) return "";
  return hypervisor_.flag("sev_snp_guest") ? "snp" : "tdx";
}

std::optional<std::string> Vm::path(std::string_view key) const {
  if (unknown_annotation_.ends_with(fmt::format(".{}", key))) require_known_rules();
  const std::string text = hypervisor_.text(key);
  return text.empty() ? std::nullopt : std::optional(text);
}

bool Vm::is_sized_by_limits() const {
  return is_static_ && (cpu_limit_millis_ > 0 || memory_limit_mib_ > 0);
}

uint32_t Vm::vcpus() const {
  require_known_rules();
  if (default_vcpus_ < 0) {
    throw CannotDecide("host_dependent", "a negative default_vcpus stands for all of the host's");
  }
  float vcpus = default_vcpus_ == 0 ? 1 : default_vcpus_;
  if (is_sized_by_limits()) {
    // The kubelet's quota for a period of 100 ms is at least 1 ms. Both runtimes add in 32 bits.
    const int64_t quota =
        cpu_limit_millis_ == 0 ? 0 : std::max<int64_t>(cpu_limit_millis_ * 100, 1000);
    const float limit = static_cast<float>(quota) / 100'000;
    vcpus = runtime_ == Runtime::kGo ? vcpus + limit
                                     : std::max(hypervisor_.number("overhead_vcpus") + limit, 1.0F);
  }
  if (!(vcpus <= 1e6F)) throw BadInput("configuration_value", "no VM has so many vCPUs");
  return static_cast<uint32_t>(std::ceil(vcpus));
}

uint64_t Vm::memory_mib() const {
  require_known_rules();
  if (runtime_ == Runtime::kRs && is_sized_by_limits()) {
    return hypervisor_.count("overhead_memory") + memory_limit_mib_ + memory_limit_mib_ % 2;
  }
  if (default_memory_ == 0) {
    throw CannotDecide("host_dependent", "without default_memory, the runtime's build decides");
  }
  return default_memory_ + (is_sized_by_limits() ? memory_limit_mib_ : 0);
}

}  // namespace verbatim::verifier::kata
