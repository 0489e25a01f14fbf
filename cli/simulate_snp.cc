// verbatim-simulate-snp: evidence for trying `verbatim verify` where there is no SEV-SNP hardware.

#include <fmt/core.h>

#include <filesystem>
#include <random>
#include <string>
#include <system_error>

#include "base/base64.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/hex.h"
#include "base/json.h"
#include "cli/command_line.h"
#include "cli/output.h"
#include "cli/source_argument.h"
#include "verifier/kbs_request.h"
#include "verifier/simulator/snp.h"

namespace verbatim::cli {
namespace {

namespace simulator = verifier::simulator;

struct SimulateArguments {
  SourceArgument source;
  std::string folder;
  std::optional<std::string> measurement;
  std::optional<std::string> challenge;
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

// No secret can be encrypted to this key.
Json runtime_data_for(const std::string& challenge) {
  return Json::Object{
      {"nonce", challenge},
      {"tee-pubkey", Json::Object{{"kty", "SIMULATED"}, {"x", to_hex(new_nonce())}}}};
}

Json request_of(const Json& runtime_data, const std::string& report,
                const initdata::Source& source) {
  const Json evidence = Json::Object{{"attestation_report", to_base64(report)}};
  return Json::Object{
      {"runtime-data", runtime_data},
      {"tee-evidence", Json::Object{{"primary_evidence", evidence}, {"additional_evidence", ""}}},
      {"init-data", Json::Object{{"format", "toml"}, {"body", source.measured}}}};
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
  if (arguments.measurement) {
    scenario.measurement = within(
        "--measurement", [&] { return verifier::parse_measurement(*arguments.measurement); });
  }
  const Json runtime_data = runtime_data_for(arguments.challenge.value_or(""));
  if (arguments.challenge)
    scenario.report_data = report_data_for(verifier::read_runtime_data(runtime_data, ""), "");
  const simulator::SnpEvidence evidence = scenario.sign();
  if (arguments.challenge) {
    write_file(folder / "request.json",
               request_of(runtime_data, evidence.report, source).dump() + '\n');
  }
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
  program.optional("--measurement", arguments.measurement, "HEX",
                   "What the guest is to have booted");
  program.optional("--challenge", arguments.challenge, "TEXT",
                   "Also write request.json, as the guest would answer a key broker's nonce");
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
