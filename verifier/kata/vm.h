#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "verifier/kata/configuration.h"
#include "verifier/kata/pod.h"

// The VM that Kata starts for a pod, under QEMU on x86-64.
namespace verbatim::verifier::kata {

enum class Runtime { kGo, kRs };
// "go" or "runtime-rs".
std::string_view name_of(Runtime runtime);
Runtime runtime_named(std::string_view name);

struct Release {
  unsigned major = 4;
  unsigned minor = 1;

  auto operator<=>(const Release&) const = default;
};
// As in "4.1.0".
Release release_named(std::string_view name);

// Each function throws BadInput for what Kata would refuse, and CannotDecide for what depends on
// the host, or on a rule that is not known.
class Vm {
 public:
  // Without a `runtime`, it is runtime-rs if the configuration names a hypervisor for it.
  Vm(const Table& configuration, const Pod& pod, std::optional<Runtime> runtime, Release release);

  Runtime runtime() const { return runtime_; }
  // "snp", "tdx", or empty for a guest that is not confidential.
  std::string_view tee() const;
  // For "firmware", "kernel", "initrd" or "image".
  std::optional<std::string> path(std::string_view key) const;
  uint32_t vcpus() const;
  uint64_t memory_mib() const;
  std::string cmdline() const;

 private:
  void read_annotations(const Pod& pod);
  void require_known_rules() const;
  bool is_sized_by_limits() const;
  std::string root_parameters(bool is_on_nvdimm) const;
  std::string go_cmdline() const;
  std::string rs_cmdline() const;

  Runtime runtime_;
  Release release_;
  Table hypervisor_;
  Table agent_;
  bool is_static_;
  int64_t cpu_limit_millis_;
  uint64_t memory_limit_mib_;

  // The configuration's, or the pod's annotations'.
  std::string pod_parameters_;
  std::string verity_parameters_;
  bool has_iommu_;
  float default_vcpus_;
  uint64_t default_memory_;
  std::string unknown_annotation_;
};

}  // namespace verbatim::verifier::kata
