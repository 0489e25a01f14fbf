#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "verifier/boot/guest.h"
#include "verifier/kata/vm.h"

// "What must the hardware report for this guest?"
namespace verbatim::operations {

// Files are given by their paths.
struct MeasureQuestion {
  std::optional<std::string> tee;
  std::optional<std::string> firmware;
  std::optional<std::string> kernel;
  std::optional<std::string> initrd;
  std::optional<std::string> image;  // The root disk, which only the command line binds.
  std::optional<std::string> cmdline;

  // SEV-SNP only.
  std::optional<uint32_t> vcpus;
  std::optional<verifier::boot::VcpuType> vcpu_type;
  std::optional<uint64_t> guest_features;

  // TDX only.
  std::optional<uint64_t> memory_mib;
  std::optional<std::string> host_digests;
  std::set<verifier::boot::Older> older;

  // Fills in what is not given and is needed. Throws as `vm` does.
  void complete_from(const verifier::kata::Vm& vm);
};

struct Measured {
  std::string tee;
  verifier::boot::Guest guest;
  std::vector<std::string> lacks;  // Why a register is not predicted. Safe on a terminal.
};

// Throws BadInput.
Measured measure(const MeasureQuestion& question);

struct ShimVerdict {
  verifier::boot::Shim shim;
  std::string why;  // Unless it is present. Safe on a terminal.
};

// Asks `image check` of the image that is measured. `program` is verbatim-image.
ShimVerdict check_shim(const MeasureQuestion& question, const std::string& program);

// Programs rely on every name in this.
Json::Object to_json(const Measured& measured);

}  // namespace verbatim::operations
