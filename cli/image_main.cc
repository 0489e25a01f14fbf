#include <fmt/format.h>

#include <cstdlib>

#include "cli/hand_over.h"
#include "cli/image_arguments.h"
#include "cli/output.h"
#include "operations/image.h"

namespace verbatim::cli {
namespace {

using operations::CheckedImage;

operations::ImageQuestion question_of(const ImageArguments& arguments) {
  // Debian keeps e2fsck, sfdisk and veritysetup off an ordinary user's PATH.
  const char* path = std::getenv("PATH");
  setenv("PATH",
         fmt::format("{}:/usr/sbin:/sbin", path == nullptr ? "/usr/bin:/bin" : path).c_str(), 1);
  return {.image = arguments.image,
          .programs = {.shim = arguments.shim.value_or(program_beside("verbatim-shim")),
                       .probe = program_beside("verbatim-probe")},
          .kernel_verity_params = arguments.kernel_verity_params};
}

void warn(const std::string& image, const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) {
    print_message(fmt::format("{}: warning: {}", printable(image), warning));
  }
}

Exit run_add(const ImageArguments& arguments) {
  const operations::AddedShim added =
      operations::add_shim(question_of(arguments), {.output = arguments.output,
                                                    .insecure_no_tee = arguments.insecure_no_tee,
                                                    .accepted_agent = arguments.accepted_agent});
  warn(arguments.output, added.warnings);
  if (arguments.json) {
    print_result(Json(to_json(added)).dump());
    return Exit::kYes;
  }
  for (const image::Placement& placement : added.placements) {
    print_result(fmt::format("# The shim is at {}, in front of kata-agent {}.",
                             printable(placement.path), printable(placement.agent_version)));
  }
  print_result(added.configuration.empty()
                   ? "# Build an image or an initrd from this folder."
                   : "# Set these in the hypervisor's section of configuration.toml:");
  for (const std::string& line : added.configuration) print_result(line);
  return Exit::kYes;
}

std::pair<const char*, Exit> outcome_of(CheckedImage::Verdict verdict) {
  switch (verdict) {
    case CheckedImage::Verdict::kProtected:
      return {"protected: the agent can start only through the shim", Exit::kYes};
    case CheckedImage::Verdict::kUnprotected:
      return {"not protected", Exit::kNo};
    case CheckedImage::Verdict::kUnknownShim:
      return {"cannot decide", Exit::kCannotDecide};
  }
  throw std::logic_error("no such verdict");
}

std::string policy_text(const operations::DefaultPolicy& policy) {
  std::string place = fmt::format("{}, sha256 {}", printable(policy.path), policy.sha256);
  if (policy.allows.empty()) return place;
  return fmt::format("{}\n{:18}allows {}", place, "", fmt::join(policy.allows, ", "));
}

void print_check(const std::string& path, const CheckedImage& checked) {
  const auto row = [](std::string_view name, std::string_view value) {
    print_result(fmt::format("  {:<16}{}", name, value));
  };
  const image::Survey& survey = checked.survey;
  print_result(fmt::format("{}: {}", printable(path), outcome_of(checked.verdict).first));
  for (const std::string& reason : checked.reasons) row("because", reason);
  row("kind", name_of(checked.kind));
  for (const image::Placement& placement : survey.placements) {
    row("shim", fmt::format("{}, sha256 {}", printable(placement.path), placement.shim_sha256));
    row("agent",
        fmt::format("{}, sha256 {}", printable(placement.agent_version), placement.agent_sha256));
  }
  if (survey.placements.empty()) row("shim", "none in an agent's place");
  for (size_t i = 0; i < survey.bare_agents.size(); ++i) {
    row("agent", fmt::format("{}, sha256 {}", printable(survey.bare_agents[i]),
                             checked.bare_agent_digests[i]));
  }
  row("default policy", checked.default_policy ? policy_text(*checked.default_policy) : "none");
  if (!survey.placements.empty() || survey.insecure_no_tee) {
    row("init-data",
        survey.insecure_no_tee ? "NEVER CHECKED (insecure-no-tee)" : "checked against the TEE");
  }
  const image::Verity& verity = checked.verity;
  if (verity.has_hash_tree) {
    row("dm-verity",
        verity.kernel_verity_params.value_or(verity.kernel_params.value_or("not checked")));
  }
}

Exit run_check(const ImageArguments& arguments) {
  const CheckedImage checked = operations::check_image(question_of(arguments));
  warn(arguments.image, checked.warnings);
  if (arguments.json) {
    print_result(Json(to_json(checked)).dump());
  } else {
    print_check(arguments.image, checked);
  }
  return outcome_of(checked.verdict).second;
}

}  // namespace
}  // namespace verbatim::cli

int main(int argc, char** argv) {
  using namespace verbatim::cli;
  return Command::run_program(
      argc, argv, "verbatim", VERBATIM_VERSION, "The part of `verbatim` that edits guest images.",
      [](Command program) { ImageArguments::declare(program, run_add, run_check); });
}
