#include "operations/measure.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "base/file.h"
#include "base/hex.h"
#include "cli/commands.h"
#include "cli/hand_over.h"
#include "cli/output.h"
#include "cli/source_report.h"
#include "verifier/expectations.h"

namespace verbatim::cli {
namespace {

namespace boot = verifier::boot;
namespace kata = verifier::kata;
using Option = std::optional<std::string>;

struct MeasureArguments {
  operations::MeasureQuestion question;
  Option vcpus;
  Option vcpu_type;
  Option guest_features;
  Option memory;
  std::vector<std::string> older;
  Option kata_config;
  Option kata_version;
  Option runtime;
  Option pod;
  Option workload;
  Option write_expect;
  bool append = false;
  bool cmdline_only = false;
  bool json = false;
};

template <typename Integer>
Integer number_in(std::string_view text, int base) {
  std::string_view digits = text;
  if (base == 16 && (digits.starts_with("0x") || digits.starts_with("0X"))) digits.remove_prefix(2);
  Integer value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
  if (error == std::errc() && end == digits.end()) return value;
  throw BadInput("usage", fmt::format("{} is not a {} number of {} bits", quote_start(text),
                                      base == 16 ? "hexadecimal" : "whole", 8 * sizeof value));
}

template <typename Parse>
auto parsed(std::string_view flag, const Option& text, Parse parse) {
  return within(flag, [&] { return text ? std::optional(parse(*text)) : std::nullopt; });
}

void check_usage(const MeasureArguments& arguments) {
  const auto refuse = [](const char* message) { throw BadInput("usage", message); };
  const operations::MeasureQuestion& question = arguments.question;
  if (!arguments.kata_config &&
      (arguments.pod || arguments.kata_version || arguments.runtime || arguments.cmdline_only)) {
    refuse("--pod, --kata-version, --runtime and --cmdline-only need --kata-config");
  }
  if (arguments.workload && !arguments.pod) refuse("--workload needs --pod");
  if (arguments.append && is_standard_output(arguments.write_expect.value_or("-")))
    refuse("--append needs --write-expect FILE");
  if (arguments.cmdline_only && (arguments.json || arguments.write_expect)) {
    refuse("--cmdline-only goes with neither --json nor --write-expect");
  }
  const std::vector<Option> files = {
      question.firmware,     question.kernel,       question.initrd, question.image,
      question.host_digests, arguments.kata_config, arguments.pod};
  if (std::ranges::count(files, "") > 0) refuse("a file name is empty; is a shell variable unset?");
  if (std::ranges::count(files, "-") > 1) refuse("only one file can be standard input");
}

operations::MeasureQuestion question_of(const MeasureArguments& arguments) {
  operations::MeasureQuestion question = arguments.question;
  question.vcpus =
      parsed("--vcpus", arguments.vcpus, [](auto& text) { return number_in<uint32_t>(text, 10); });
  question.vcpu_type = parsed("--vcpu-type", arguments.vcpu_type, boot::vcpu_type_named);
  question.guest_features = parsed("--guest-features", arguments.guest_features,
                                   [](auto& text) { return number_in<uint64_t>(text, 16); });
  question.memory_mib = parsed("--memory", arguments.memory,
                               [](auto& text) { return number_in<uint64_t>(text, 10); });
  for (const std::string& name : arguments.older) {
    question.older.insert(within("--older", [&] { return boot::older_named(name); }));
  }
  return question;
}

kata::Vm vm_of(const MeasureArguments& arguments, kata::Release release) {
  kata::Pod pod;
  if (arguments.pod) {
    const std::string bytes = read_file(*arguments.pod);
    pod = within(display_name(*arguments.pod),
                 [&] { return kata::read_pod(bytes, arguments.workload); });
  }
  const auto runtime = parsed("--runtime", arguments.runtime, kata::runtime_named);
  const kata::Table configuration = kata::read_configuration(*arguments.kata_config);
  return within(display_name(*arguments.kata_config),
                [&] { return kata::Vm(configuration, pod, runtime, release); });
}

void print_measured(const operations::Measured& measured, const std::string& assumed) {
  const boot::Guest& guest = measured.guest;
  const boot::Inputs& inputs = guest.inputs;
  print_result(inputs.snp ? "SEV-SNP" : "TDX");
  if (guest.measurement)
    print_field(inputs.snp ? "measurement" : "MRTD", to_hex(*guest.measurement));
  for (size_t i = 0; i < guest.rtmrs.size(); ++i) {
    if (guest.rtmrs[i]) print_field(fmt::format("RTMR{}", i), to_hex(*guest.rtmrs[i]));
  }
  if (inputs.cmdline) print_field("command line", printable_line(*inputs.cmdline));
  if (const auto& snp = inputs.snp) {
    print_field("vCPUs", fmt::format("{} of {}, with the guest features {:#x}", snp->vcpus,
                                     snp->vcpu_type.name, snp->guest_features));
  } else if (inputs.tdx->older.empty()) {
    print_field("assumed", "QEMU 10.2 and OVMF 202508 or later; see --older");
  }
  if (!assumed.empty()) print_field("assumed", assumed);
  if (inputs.shim) print_field("shim", name_of(*inputs.shim));
  for (const std::string& text : measured.lacks) print_field("not predicted", text);
  for (const verifier::GuestFinding& finding : judge(inputs)) {
    print_field("WARNING", fmt::format("{}: {}", finding.id, finding.message));
  }
}

void write_expectations(const MeasureArguments& arguments, const boot::Guest& guest) {
  const std::string& path = *arguments.write_expect;
  Json::Object members = to_json(guest);
  if (arguments.append) {
    const std::string old = read_file(path);
    members = within(display_name(path), [&] { return verifier::with_another_guest(old, guest); });
  }
  write_file(path, verifier::expectations_text(members));
}

Exit run_measure(const MeasureArguments& arguments) {
  check_usage(arguments);
  operations::MeasureQuestion question = question_of(arguments);
  std::string assumed;
  if (arguments.kata_config) {
    const kata::Release release =
        parsed("--kata-version", arguments.kata_version, kata::release_named)
            .value_or(kata::Release());
    const kata::Vm vm = vm_of(arguments, release);
    within(display_name(*arguments.kata_config), [&] { question.complete_from(vm); });
    if (arguments.cmdline_only) {
      print_result(printable_line(*question.cmdline));
      return Exit::kYes;
    }
    if (vm.tee().empty())
      print_message("warning: this configuration does not set confidential_guest");
    assumed = fmt::format("the rules of Kata {}.{} and its runtime {}{}", release.major,
                          release.minor, name_of(vm.runtime()),
                          arguments.pod ? "" : ", for a pod without limits or annotations");
  }
  operations::Measured measured = operations::measure(question);
  if (arguments.write_expect) {
    const auto [shim, why] = operations::check_shim(question, program_beside("verbatim-image"));
    if (!why.empty()) print_message(fmt::format("warning: the shim is {}: {}", name_of(shim), why));
    measured.guest.inputs.shim = shim;
    write_expectations(arguments, measured.guest);
    if (is_standard_output(*arguments.write_expect)) return Exit::kYes;
  }
  if (arguments.json) {
    Json::Object json = to_json(measured);
    json.emplace_back("assumed", assumed.empty() ? Json() : Json(assumed));
    print_result(Json(std::move(json)).dump());
  } else {
    print_measured(measured, assumed);
  }
  return Exit::kYes;
}

}  // namespace

void add_measure(Command program) {
  Command command =
      program.subcommand("measure", "Predict what SEV-SNP or TDX reports for a guest");
  MeasureArguments& arguments = command.state(run_measure);
  operations::MeasureQuestion& question = arguments.question;
  command.optional("--kata-config", arguments.kata_config, "FILE",
                   "Work out the inputs from this configuration.toml; other options override it");
  command.optional("--pod", arguments.pod, "SRC",
                   "A manifest, whose limits and annotations count too");
  command.optional("--workload", arguments.workload, "NAME", "Which one of SRC");
  command.optional("--kata-version", arguments.kata_version, "RELEASE",
                   "Whose rules apply; by default, 4.1");
  command.optional("--runtime", arguments.runtime, "NAME",
                   "go or runtime-rs; by default, the configuration's");
  command.optional("--tee", question.tee, "NAME", "snp or tdx");
  command.optional("--firmware", question.firmware, "FILE", "OVMF");
  command.optional("--kernel", question.kernel, "FILE", "The file that QEMU boots");
  command.optional("--initrd", question.initrd, "FILE", "The guest's initrd, if it has one");
  command.optional("--image", question.image, "FILE",
                   "The guest's root disk, to look for the shim in");
  command.optional("--cmdline", question.cmdline, "TEXT",
                   "The kernel's command line, as QEMU's -append");
  command.optional("--vcpus", arguments.vcpus, "N",
                   "For SEV-SNP: the vCPUs at boot; by default, 1");
  command.optional("--vcpu-type", arguments.vcpu_type, "NAME", "For SEV-SNP: by default, EPYC-v4");
  command.optional("--guest-features", arguments.guest_features, "HEX",
                   "For SEV-SNP: by default, 0x1");
  command.optional("--memory", arguments.memory, "MIB", "For TDX: the VM's memory");
  command.optional("--host-digests", question.host_digests, "FILE",
                   "For TDX's RTMR0: the event log of a trusted boot, or digests from one");
  command.repeated("--older", arguments.older, "WHAT",
                   "For TDX: two-pass, patched-kernel, no-separator or initrd-suffix; repeatable");
  command.optional("--write-expect", arguments.write_expect, "FILE",
                   "Write what `verify --expect` reads");
  command.flag("--append", arguments.append, "Add this guest to those that FILE has");
  command.flag("--cmdline-only", arguments.cmdline_only,
               "Print only the command line, and read no guest's file");
  command.flag("--json", arguments.json, "Print the result as one line of JSON");
}

}  // namespace verbatim::cli
