#include "verifier/boot/cause.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/hex.h"
#include "verifier/boot/line_changes.h"

namespace verbatim::verifier::boot {
namespace {

// The host chooses when evidence mismatches, so a search has a fixed price: about half a second.
constexpr size_t kMaxHashes = 1'000'000;
constexpr uint32_t kMostVcpusTried = 512;

std::string start_of(const std::optional<std::string>& digest) {
  return digest ? to_hex(digest->substr(0, 8)) + "..." : "none";
}

Cause other_cmdline(std::string_view expected, std::string_view booted) {
  return {"cmdline", "the command line " + describe_change(expected, booted)};
}

Cause other_file(const char* name, const std::optional<std::string>& booted,
                 const std::optional<std::string>& expected) {
  return {name, fmt::format("the {} is {}, not {}", name, start_of(booted), start_of(expected))};
}

Cause joined(const std::vector<Cause>& causes) {
  Cause all = causes.at(0);
  for (const Cause& cause : std::span(causes).subspan(1)) {
    if (all.id.empty()) all.id = cause.id;
    all.explanation += ", and " + cause.explanation;
  }
  return all;
}

// SEV-SNP has one value for everything, so the only way is to try likely inputs.
class SnpSearch {
 public:
  SnpSearch(const std::string& measurement, const Inputs& expected)
      : measurement_(measurement), expected_(*expected.snp), line_(expected.cmdline.value_or("")) {}

  Cause run(const Clues& clues) {
    std::vector<std::string> lines = {line_};
    if (clues.cmdline) lines.push_back(*clues.cmdline);
    for (const std::string& line : lines) {
      for (const VcpuType& type : vcpu_types()) {
        // With and without DebugSwap, which the host's kernel turns on.
        for (const uint64_t features :
             {expected_.guest_features, expected_.guest_features ^ 0x20}) {
          SnpLaunch launch = expected_;
          launch.vcpu_type = type;
          launch.guest_features = features;
          if (fits(launch, line, kMostVcpusTried)) return *cause_;
        }
      }
    }
    if (tries_files(clues.others) || tries_lines()) return *cause_;
    return {"",
            "no likely change of the vCPUs or the command line explains it, so the firmware, the "
            "kernel, the initrd or more of the line differs; --cmdline tries a line"};
  }

 private:
  bool tries_files(std::span<const Guest> others) {
    std::vector<Inputs> sources(1, {.cmdline = line_, .snp = expected_});
    sources[0].snp->initrd_sha256.reset();
    sources.push_back(sources[0]);
    sources[1].snp->kernel_sha256.reset();
    for (const Guest& other : others) {
      if (other.inputs.snp && other.inputs.snp->kernel_sha256) sources.push_back(other.inputs);
    }
    for (const Inputs& source : sources) {
      for (unsigned taken = 1; taken < 16; ++taken) {
        const auto from = [&](unsigned bit) -> const SnpLaunch& {
          return (taken & bit) != 0 ? *source.snp : expected_;
        };
        // Firmware that has measured no kernel may be unable to.
        if (!from(1).kernel_sha256 && from(2).kernel_sha256) continue;
        SnpLaunch launch = from(1);
        launch.kernel_sha256 = from(2).kernel_sha256;
        launch.initrd_sha256 = from(4).initrd_sha256;
        if (fits(launch, (taken & 8) != 0 ? source.cmdline.value_or("") : line_, kMostVcpusTried))
          return true;
      }
    }
    return false;
  }

  bool tries_lines() {
    return expected_.kernel_sha256 &&
           std::ranges::any_of(likely_changes(line_), [&](const std::string& line) {
             return fits(expected_, line, std::max(expected_.vcpus, 8U));
           });
  }

  bool fits(SnpLaunch launch, const std::string& line, uint32_t most_vcpus) {
    constexpr size_t kHashesOfWholePages = 100;
    hashes_ += kHashesOfWholePages + most_vcpus;
    for (const SnpSection& section : launch.tables.sections) hashes_ += section.size / kPageSize;
    if (hashes_ > kMaxHashes) return false;
    const std::optional<uint32_t> vcpus = vcpus_for(measurement_, launch, line, most_vcpus);
    if (!vcpus) return false;
    launch.vcpus = *vcpus;
    cause_ = describe(launch, line);
    return true;
  }

  Cause describe(const SnpLaunch& booted, const std::string& line) const {
    std::vector<Cause> causes;
    if (booted.firmware_digest != expected_.firmware_digest) {
      causes.push_back(other_file("firmware", booted.firmware_digest, expected_.firmware_digest));
    }
    if (booted.kernel_sha256 != expected_.kernel_sha256) {
      causes.push_back(other_file("kernel", booted.kernel_sha256, expected_.kernel_sha256));
    }
    if (booted.kernel_sha256 && booted.initrd_sha256 != expected_.initrd_sha256) {
      causes.push_back(other_file("initrd", booted.initrd_sha256, expected_.initrd_sha256));
    }
    if (line != line_) causes.push_back(other_cmdline(line_, line));
    if (booted.vcpus != expected_.vcpus) {
      causes.push_back({"vcpus", fmt::format("the guest has {} vCPU{} and not {}", booted.vcpus,
                                             booted.vcpus == 1 ? "" : "s", expected_.vcpus)});
    }
    if (booted.vcpu_type.signature != expected_.vcpu_type.signature) {
      causes.push_back({"vcpu_type", fmt::format("the vCPUs are {} and not {}",
                                                 booted.vcpu_type.name, expected_.vcpu_type.name)});
    }
    if (booted.guest_features != expected_.guest_features) {
      causes.push_back(
          {"guest_features", fmt::format("the guest features are {:#x} and not {:#x}",
                                         booted.guest_features, expected_.guest_features)});
    }
    if (causes.empty())
      return {"expectation",
              "the expected inputs do give it, so the expected measurement is not theirs"};
    return joined(causes);
  }

  const std::string& measurement_;
  const SnpLaunch& expected_;
  std::string line_;
  size_t hashes_ = 0;
  std::optional<Cause> cause_;
};

Cause other_release(Older older, const TdxLaunch& launch) {
  return {"release",
          fmt::format(
              "the input is the expected one, under another QEMU or OVMF; measure {} --older {}",
              launch.older.contains(older) ? "without" : "with", name_of(older))};
}

Cause cause_in_rtmr0(const TdxLaunch& launch, const EventLog* log) {
  if (log == nullptr || launch.rtmr0_digests.empty()) {
    return {"vm_shape", "the VM's memory, vCPUs or devices differ, or the host's QEMU does"};
  }
  const std::vector<std::string> booted = log->digests_of(0);
  const auto place = std::ranges::mismatch(booted, launch.rtmr0_digests).in1 - booted.begin();
  if (place == 0) return {"memory", "the VM has another amount of memory"};
  if (place == 1) return {"firmware", "the firmware's variables differ"};
  return {
      "vm_shape",
      fmt::format("its event {} differs, as with other vCPUs or devices, or another QEMU", place)};
}

Cause cause_in_rtmr1(const std::string& rtmr1, const TdxLaunch& launch, const EventLog* log) {
  const bool has_separator = !launch.older.contains(Older::kNoSeparator);
  if (launch.kernel_digest && rtmr1 == rtmr1_of(*launch.kernel_digest, !has_separator)) {
    return other_release(Older::kNoSeparator, launch);
  }
  for (const bool separator : {true, false}) {
    if (launch.other_kernel_digest && rtmr1 == rtmr1_of(*launch.other_kernel_digest, separator)) {
      return other_release(Older::kPatchedKernel, launch);
    }
  }
  if (launch.older.contains(Older::kPatchedKernel) && launch.initrd_digest) {
    return {
        "",
        "the kernel differs, or the initrd's size or the VM's memory, which QEMU writes into it"};
  }
  const std::vector<std::string> booted =
      log != nullptr ? log->digests_of(1) : std::vector<std::string>();
  if (!booted.empty() && launch.kernel_digest && booted[0] != launch.kernel_digest) {
    return other_file("kernel", booted[0], launch.kernel_digest);
  }
  return {"kernel", "the firmware loaded another kernel, or loaded it in another way"};
}

Cause cause_in_rtmr2(const std::string& rtmr2, const Inputs& expected, const Clues& clues) {
  if (!expected.tdx || !expected.cmdline) return {"", "the command line or the initrd differs"};
  const TdxLaunch& launch = *expected.tdx;
  const std::string& line = *expected.cmdline;
  std::vector<Cause> causes;
  std::optional<std::string> initrd = launch.initrd_digest;
  if (clues.log != nullptr) {
    const std::vector<std::string> booted = clues.log->digests_of(2);
    if (booted.empty() || booted.size() > 2)
      return {"boot_loader", "this was no direct boot of Linux"};
    initrd = booted.size() == 2 ? std::optional(booted[1]) : std::nullopt;
    if (initrd != launch.initrd_digest)
      causes.push_back(other_file("initrd", initrd, launch.initrd_digest));
  }
  const auto fits = [&](const std::string& text) {
    return std::ranges::any_of(
        std::array{InitrdPlace::kNone, InitrdPlace::kPrefix, InitrdPlace::kSuffix},
        [&](InitrdPlace place) {
          return (place != InitrdPlace::kNone) == initrd.has_value() &&
                 rtmr2 == rtmr2_of(cmdline_digest(text, place), initrd);
        });
  };
  if (fits(line)) return causes.empty() ? other_release(Older::kInitrdSuffix, launch) : causes[0];
  std::vector<std::string> lines = likely_changes(line);
  if (clues.cmdline) lines.insert(lines.begin(), *clues.cmdline);
  if (const auto booted = std::ranges::find_if(lines, fits); booted != lines.end()) {
    causes.push_back(other_cmdline(line, *booted));
  } else if (clues.log != nullptr) {
    causes.push_back(
        {"cmdline", "the command line differs, in no likely way; --cmdline tries a line"});
  } else {
    return {"", "the command line or the initrd differs; --event-log tells which"};
  }
  return joined(causes);
}

}  // namespace

std::optional<Cause> find_cause(const Registers& found, const Guest& expected, const Clues& clues) {
  const Inputs& inputs = expected.inputs;
  if (found.rtmrs ? inputs.snp.has_value() : inputs.tdx.has_value()) {
    return {{"tee", "the guest runs on the other kind of TEE"}};
  }
  const bool differs = expected.measurement && expected.measurement != found.measurement;
  if (!found.rtmrs) {
    if (!differs || !inputs.snp) return std::nullopt;
    return SnpSearch(found.measurement, inputs).run(clues);
  }
  const TdxLaunch launch = inputs.tdx.value_or(TdxLaunch());
  if (differs) {
    if (launch.other_mrtd == found.measurement) return other_release(Older::kTwoPass, launch);
    return {{"firmware", "the firmware differs"}};
  }
  const auto differs_in = [&](size_t i) {
    return expected.rtmrs[i] && expected.rtmrs[i] != (*found.rtmrs)[i];
  };
  std::vector<Cause> causes;
  if (differs_in(0)) causes.push_back(cause_in_rtmr0(launch, clues.log));
  if (differs_in(1)) causes.push_back(cause_in_rtmr1((*found.rtmrs)[1], launch, clues.log));
  if (differs_in(2)) causes.push_back(cause_in_rtmr2((*found.rtmrs)[2], inputs, clues));
  return causes.empty() ? std::nullopt : std::optional(joined(causes));
}

}  // namespace verbatim::verifier::boot
