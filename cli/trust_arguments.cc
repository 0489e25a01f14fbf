#include "cli/trust_arguments.h"

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "base/error.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/user_cache.h"
#include "cli/output.h"

namespace verbatim::cli {
namespace {

void trust_insecurely(const std::string& path, verifier::Context& context) {
  const std::string file = read_file(path);
  within(display_name(path), [&] { context.trust_insecurely(file); });
}

void add_path(const std::string& path, verifier::Collateral& collateral) {
  for (const std::string& warning : collateral.add_path(path)) print_message("warning: " + warning);
}

std::string path_word(const std::string& path) {
  return shell_word(path.size() > 1 && path.starts_with('-') ? "./" + path : path);
}

}  // namespace

void TrustArguments::declare(Command command) {
  command.required("EVIDENCE", evidence,
                   "SEV-SNP reports or TDX quotes: raw, hexadecimal, base64 or Trustee's JSON");
  command.repeated(
      "--collateral", collateral, "PATH",
      "Certificates, CRLs, TCB info and QE identities: a file or a folder; repeatable");
  command.optional("--at", at, "TIME", "As in 2026-07-15T14:56:56Z; by default, now");
  command.optional("--cache", cache, "FOLDER",
                   "Fetched collateral; by default, verbatim/ in $XDG_CACHE_HOME or ~/.cache");
  command.optional("--insecure-trust-root", insecure_trust_root, "FILE",
                   "Trust this certificate instead of the vendors' roots: for simulations only");
}

void TrustArguments::check_files(std::vector<std::optional<std::string>> others) const {
  others.insert(others.end(), {cache, insecure_trust_root});
  others.insert(others.end(), evidence.begin(), evidence.end());
  others.insert(others.end(), collateral.begin(), collateral.end());
  if (std::count(others.begin(), others.end(), "") > 0) {
    throw BadInput("usage", "a file name is empty; is a shell variable unset?");
  }
  if (std::count(others.begin(), others.end(), "-") > 1) {
    throw BadInput("usage", "only one file can be standard input");
  }
}

std::optional<std::string> TrustArguments::cache_folder() const {
  return cache ? cache : user_cache("verbatim");
}

verifier::Context TrustArguments::load() const {
  verifier::Context context = {.roots = verifier::TrustRoots::pinned(),
                               .time = verifier::current_time()};
  if (at) context.time = within("--at", [&] { return verifier::parse_time(*at); });
  if (insecure_trust_root) trust_insecurely(*insecure_trust_root, context);
  for (const std::string& path : collateral) add_path(path, context.collateral);
  std::error_code as_if_absent;
  if (const auto folder = cache_folder();
      folder && std::filesystem::exists(*folder, as_if_absent)) {
    add_path(*folder, context.cache);
  }
  return context;
}

std::string TrustArguments::fetch_command(const std::string& file) const {
  std::string command = "verbatim collateral fetch " + path_word(file);
  for (const std::string& path : collateral) command += " --collateral " + path_word(path);
  if (at) command += " --at " + shell_word(*at);
  if (cache) command += " --cache " + path_word(*cache);
  if (insecure_trust_root) command += " --insecure-trust-root " + path_word(*insecure_trust_root);
  return command;
}

void FetchArguments::declare(Command program, Exit (*run)(const FetchArguments&)) {
  Command command =
      program.subcommand("collateral", "The certificates, CRLs and TCB data that `verify` needs")
          .subcommand("fetch", "Get what evidence needs from AMD or Intel, check it, and cache it");
  FetchArguments& arguments = command.state(run);
  arguments.command_line = command.words();
  arguments.trust.declare(command);
  command.optional("--mirror", arguments.mirror, "URL", "Ask this server or PCCS instead");
  command.optional("--update", arguments.update, "WHICH",
                   "Of Intel's TCB data: standard, or early for that of the newest disclosure");
  command.optional("--product", arguments.product, "NAME",
                   "Milan, Genoa or Turin, for SEV-SNP reports of version 2");
  command.flag("--refresh", arguments.refresh, "Ask again even for what is cached and current");
  command.flag("--json", arguments.json, "Print a line of JSON for each item");
}

}  // namespace verbatim::cli
