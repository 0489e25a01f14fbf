// verbatim-simulate-snp: evidence for trying `verbatim verify` where there is no SEV-SNP hardware.

#include <fmt/core.h>

#include <filesystem>
#include <random>
#include <string>
#include <system_error>

#include "base/error.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/hex.h"
#include "base/json.h"
#include "cli/command_line.h"
#include "cli/output.h"
#include "cli/source_argument.h"
#include "verifier/simulator/snp.h"

namespace verbatim::cli {
namespace {

namespace simulator = verifier::simulator;

struct SimulateArguments {
  SourceArgument source;
  std::string folder;
};

std::string new_nonce() {
  std::random_device random;
  std::string nonce(32, '\0');
  for (char& byte : nonce) byte = static_cast<char>(random());
  return nonce;
}

Json expectations_met_by(const simulator::SnpScenario& scenario, verifier::snp::Product product) {
  Json::Object minimum;
  for (const auto& [component, level] : decode_tcb(scenario.reported_tcb, product)) {
    minimum.emplace_back(name_of(component), level);
  }
  return Json::Object{{"measurement", to_hex(scenario.measurement)},
                      {"nonce", to_hex(scenario.report_data)},
                      {"product", name_of(product)},
                      {"minimum_tcb", std::move(minimum)}};
}

Exit simulate(const SimulateArguments& arguments) {
  constexpr auto kProduct = verifier::snp::Product::kMilan;
  const initdata::Source source = load_source(arguments.source.path, arguments.source.workload);
  if (arguments.folder.empty()) throw BadInput("usage", "the name of the folder is empty");
  const std::filesystem::path folder = arguments.folder;
  std::error_code error;
  std::filesystem::create_directories(folder / "collateral", error);
  if (error) {
    throw BadInput("cannot_write", fmt::format("{}: cannot write: {}", printable(arguments.folder),
                                               error.message()));
  }

  simulator::SnpScenario scenario(simulator::SnpKeys(), verifier::current_time(), kProduct);
  scenario.host_data = source.host_data();
  scenario.report_data = new_nonce();
  const simulator::SnpEvidence evidence = scenario.sign();
  write_file(folder / "report.bin", evidence.report);
  write_file(folder / "collateral/ark.pem", evidence.root);
  write_file(folder / "collateral/ask.pem", evidence.intermediate);
  write_file(folder / "collateral/vcek.pem", evidence.leaf);
  write_file(folder / "collateral/crl.pem", evidence.crl);
  write_file(folder / "expect.json", expectations_met_by(scenario, kProduct).dump() + '\n');
  print_result(
      fmt::format("wrote a SIMULATED report with HOST_DATA {} to {}; no hardware signed it",
                  to_hex(scenario.host_data), printable(arguments.folder)));
  return Exit::kYes;
}

void declare(Command program) {
  SimulateArguments& arguments = program.state(simulate);
  arguments.source.declare(program);
  program.required("FOLDER", arguments.folder, "Gets report.bin, expect.json and collateral/");
  program.footer(
      "`verbatim verify` rejects the report unless it is given\n"
      "--insecure-trust-root FOLDER/collateral/ark.pem.");
}

}  // namespace
}  // namespace verbatim::cli

int main(int argc, char** argv) {
  return verbatim::cli::Command::run_program(
      argc, argv, "verbatim-simulate-snp", VERBATIM_VERSION,
      "Make a SIMULATED SEV-SNP report that is bound to a policy, under throwaway keys.",
      verbatim::cli::declare);
}
