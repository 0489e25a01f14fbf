#include "operations/measure.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/file.h"
#include "base/hex.h"
#include "base/process.h"
#include "verifier/boot/cmdline.h"
#include "verifier/boot/file_digest.h"
#include "verifier/boot/kernel.h"
#include "verifier/event_log.h"
#include "verifier/evidence_text.h"
#include "verifier/expectations.h"
#include "verifier/json_member.h"

namespace verbatim::operations {
namespace {

using namespace verifier::boot;
using verifier::member;
using enum HashAlgorithm;

constexpr uint64_t kLeastMemory = 64;
constexpr uint64_t kMostMemory = uint64_t{1} << 26;

[[noreturn]] void refuse(const std::string& message) { throw BadInput("usage", message); }

template <typename Read>
auto from_file(const std::string& path, const std::string& bytes, Read read) {
  return within(display_name(path), [&] { return read(bytes); });
}

Measured measure_snp(const MeasureQuestion& question) {
  if (question.host_digests || !question.older.empty())
    refuse("--host-digests and --older are for TDX");
  if (!question.firmware) refuse("give --firmware");
  if (!question.kernel && (question.initrd || !question.cmdline.value_or("").empty())) {
    refuse("without --kernel, SEV-SNP measures neither an initrd nor a command line");
  }
  const std::string firmware = read_file(*question.firmware, kMaxFirmwareSize);
  SnpLaunch launch = {.tables = from_file(*question.firmware, firmware, read_snp_tables)};
  launch.firmware_digest = snp_firmware_digest(firmware);
  launch.vcpus = question.vcpus.value_or(launch.vcpus);
  launch.vcpu_type = question.vcpu_type.value_or(launch.vcpu_type);
  launch.guest_features = question.guest_features.value_or(launch.guest_features);
  if (launch.vcpus == 0 || launch.vcpus > kMaxVcpus)
    refuse(fmt::format("a guest has 1 to {} vCPUs", kMaxVcpus));
  if (question.kernel) launch.kernel_sha256 = digest_of_file(kSha256, *question.kernel).digest;
  if (question.initrd) launch.initrd_sha256 = digest_of_file(kSha256, *question.initrd).digest;

  Guest guest = {.inputs = {.snp = launch}};
  if (question.kernel) guest.inputs.cmdline = question.cmdline.value_or("");
  guest.measurement = within(display_name(*question.firmware),
                             [&] { return measurement_of(launch, question.cmdline.value_or("")); });
  return {"snp", guest};
}

HostDigests read_host_digests(const Json& json) {
  const auto digest_in = [](const Json& value) {
    return verifier::parse_measurement(value.string());
  };
  HostDigests host = {member(json, "acpi_loader", digest_in), member(json, "acpi_rsdp", digest_in),
                      member(json, "acpi_tables", digest_in)};
  if (json.find("smbios") != nullptr) host.smbios = member(json, "smbios", digest_in);
  member(json, "boot_options", [&](const Json& options) {
    std::ranges::transform(options.array(), std::back_inserter(host.boot_options), digest_in);
  });
  if (json.object().size() == (host.smbios ? 5 : 4)) return host;
  throw BadInput("expect_unknown_key",
                 "the keys are acpi_loader, acpi_rsdp, acpi_tables, smbios and boot_options");
}

// From their digests, or from the log of a trusted boot of this VM.
std::vector<std::string> rtmr0_events(std::string_view file, std::span<const TdxSection> sections,
                                      const MeasureQuestion& question) {
  if (const auto text = verifier::json_text_of(file)) {
    if (!question.memory_mib) refuse("these digests also need --memory");
    return rtmr0_digests(hob_digest(sections, *question.memory_mib), variables_digest(sections),
                         read_host_digests(Json::parse(*text)),
                         question.older.contains(Older::kNoSeparator));
  }
  std::vector<std::string> digests = verifier::parse_event_log(file).digests_of(0);
  if (digests.size() < 2 || digests[1] != variables_digest(sections)) {
    throw BadInput("log_of_other_vm", "this is no log of a boot with this firmware");
  }
  if (question.memory_mib && digests[0] != hob_digest(sections, *question.memory_mib)) {
    throw BadInput("log_of_other_vm",
                   fmt::format("the VM of this log did not have {} MiB", *question.memory_mib));
  }
  return digests;
}

void add_firmware(const MeasureQuestion& question, Measured& measured) {
  TdxLaunch& launch = *measured.guest.inputs.tdx;
  const std::string firmware = read_file(*question.firmware, kMaxFirmwareSize);
  const std::vector<TdxSection> sections =
      from_file(*question.firmware, firmware, read_tdx_sections);
  const bool is_two_pass = launch.older.contains(Older::kTwoPass);
  measured.guest.measurement = mrtd_of(sections, is_two_pass);
  launch.other_mrtd = mrtd_of(sections, !is_two_pass);
  if (!question.host_digests) {
    measured.lacks.emplace_back(
        "RTMR0 needs --host-digests: those of the ACPI tables, SMBIOS and the boot options, which "
        "depend on the host");
    return;
  }
  launch.rtmr0_digests = from_file(
      *question.host_digests, read_file(*question.host_digests, verifier::kMaxEventLogSize),
      [&](std::string_view file) { return rtmr0_events(file, sections, question); });
  measured.guest.rtmrs[0] = verifier::replay(kSha384, launch.rtmr0_digests);
}

void add_kernel(const MeasureQuestion& question, std::optional<uint64_t> initrd_size,
                Guest& guest) {
  TdxLaunch& launch = *guest.inputs.tdx;
  const bool is_patched = launch.older.contains(Older::kPatchedKernel);
  const bool can_patch = question.memory_mib || !initrd_size;
  if (is_patched && !can_patch)
    refuse("a patched kernel holds the initrd's address, so give --memory");
  std::string kernel = read_file(*question.kernel);
  within(display_name(*question.kernel), [&] {
    launch.kernel_digest = authenticode_digest(kernel);
    try {
      if (!can_patch) return;
      kernel = as_patched_by_qemu(std::move(kernel), question.memory_mib.value_or(0), initrd_size);
      launch.other_kernel_digest = authenticode_digest(kernel);
    } catch (const BadInput&) {
      if (is_patched) throw;  // Otherwise it could only have explained a mismatch.
    }
  });
  if (is_patched) std::swap(launch.kernel_digest, launch.other_kernel_digest);
  guest.rtmrs[1] = rtmr1_of(*launch.kernel_digest, !launch.older.contains(Older::kNoSeparator));
}

Measured measure_tdx(const MeasureQuestion& question) {
  if (question.vcpu_type || question.guest_features)
    refuse("--vcpu-type and --guest-features are for SEV-SNP");
  if (!question.firmware && question.host_digests) refuse("--host-digests needs --firmware");
  if (!question.firmware && !question.kernel && !question.cmdline)
    refuse("give --firmware, --kernel or --cmdline");
  if (question.initrd && !question.cmdline)
    refuse("RTMR2 has the command line before the initrd, so give --cmdline");
  if (question.memory_mib &&
      (question.memory_mib < kLeastMemory || question.memory_mib > kMostMemory)) {
    refuse(fmt::format("a VM has {} to {} MiB", kLeastMemory, kMostMemory));
  }
  Measured measured = {"tdx",
                       {.inputs = {.cmdline = question.cmdline, .tdx = TdxLaunch{question.older}}}};
  Guest& guest = measured.guest;
  TdxLaunch& launch = *guest.inputs.tdx;
  if (question.firmware) {
    add_firmware(question, measured);
  } else {
    measured.lacks.emplace_back("MRTD and RTMR0 need --firmware");
  }
  std::optional<uint64_t> initrd_size;
  if (question.initrd) {
    const FileDigest initrd = digest_of_file(kSha384, *question.initrd);
    launch.initrd_digest = initrd.digest;
    initrd_size = initrd.size;
  }
  if (question.kernel) {
    add_kernel(question, initrd_size, guest);
  } else {
    measured.lacks.emplace_back("RTMR1 needs --kernel");
  }
  if (question.cmdline) {
    guest.rtmrs[2] =
        rtmr2_of(cmdline_digest(*question.cmdline, initrd_place_of(launch)), launch.initrd_digest);
  } else {
    measured.lacks.emplace_back("RTMR2 needs --cmdline");
  }
  return measured;
}

}  // namespace

void MeasureQuestion::complete_from(const verifier::kata::Vm& vm) {
  if (!tee && !vm.tee().empty()) tee = vm.tee();
  if (!firmware) firmware = vm.path("firmware");
  if (!kernel) kernel = vm.path("kernel");
  if (!initrd) initrd = vm.path("initrd");
  if (!image && !initrd) image = vm.path("image");
  const auto or_flag = [](const char* flag, const auto& work_out) {
    try {
      return work_out();
    } catch (const CannotDecide& error) {
      throw CannotDecide(error.reason(), fmt::format("{}; give {}", error.what(), flag));
    }
  };
  if (!cmdline) cmdline = or_flag("--cmdline", [&] { return vm.cmdline(); });
  if (!vcpus && tee == "snp") vcpus = or_flag("--vcpus", [&] { return vm.vcpus(); });
  if (memory_mib || tee != "tdx") return;
  try {
    memory_mib = or_flag("--memory", [&] { return vm.memory_mib(); });
  } catch (const CannotDecide&) {
    if (host_digests || older.contains(Older::kPatchedKernel))
      throw;  // Nothing else depends on it.
  }
}

Measured measure(const MeasureQuestion& question) {
  if (question.initrd && question.image) refuse("a guest has an initrd or an image, and not both");
  if (question.tee == "snp") return measure_snp(question);
  if (question.tee == "tdx") return measure_tdx(question);
  refuse("give --tee snp or --tee tdx");
}

ShimVerdict check_shim(const MeasureQuestion& question, const std::string& program) {
  const std::optional<std::string>& path = question.initrd ? question.initrd : question.image;
  if (!path) return {Shim::kUnknown, "there is no initrd, and no --image"};
  std::error_code unreadable;
  if (!std::filesystem::is_regular_file(*path, unreadable)) {
    return {Shim::kUnknown, printable(*path) + " is not a file that can be read again"};
  }
  Words words = {program, "image", "check", "--json", std::filesystem::absolute(*path)};
  if (!question.initrd) {
    // So that the verdict is on the very image that the command line binds.
    const auto params = root_verity_params(question.cmdline.value_or(""));
    if (!params) return {Shim::kUnknown, "the command line binds no image by dm-verity"};
    words.insert(words.end(), {"--kernel-verity-params", *params});
  }
  const Finished finished = Program{words}.run();
  if (finished.out.empty()) return {Shim::kUnknown, finished.complaint()};
  const Json result = Json::parse(finished.out);
  if (result.at("insecure_no_tee").boolean())
    return {Shim::kInsecureNoTee, "it has the mark insecure-no-tee"};
  if (finished.succeeded()) return {Shim::kPresent};
  const Json::Array& reasons = result.at("reasons").array();
  return {finished.exit_code == 1 ? Shim::kAbsent : Shim::kUnknown,
          reasons.empty() ? "" : printable(reasons[0].string())};
}

Json::Object to_json(const Measured& measured) {
  const auto& [tee, guest, lacks] = measured;
  const Json given = to_json(guest);
  Json::Object json = {{"tee", tee}};
  for (const char* key : {"measurement", "rtmr0", "rtmr1", "rtmr2", "cmdline", "shim", "inputs"}) {
    const Json* value = given.find(key);
    json.emplace_back(key, value != nullptr ? *value : Json());
  }
  const Inputs& inputs = guest.inputs;
  if (inputs.tdx && inputs.cmdline) {
    json.emplace_back("cmdline_digest",
                      to_hex(cmdline_digest(*inputs.cmdline, initrd_place_of(*inputs.tdx))));
  }
  Json::Array findings;
  for (const auto& [id, subject, message] : judge(inputs)) {
    findings.emplace_back(Json::Object{{"id", id}, {"subject", subject}, {"message", message}});
  }
  json.emplace_back("lacks", Json::Array(lacks.begin(), lacks.end()));
  json.emplace_back("warnings", std::move(findings));
  return json;
}

}  // namespace verbatim::operations
