// verbatim-fetch: `verbatim collateral fetch`, and the only program here that uses the network.

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/escape.h"
#include "base/file.h"
#include "cli/output.h"
#include "cli/trust_arguments.h"
#include "verifier/fetch/cache.h"

namespace verbatim::cli {
namespace {

namespace fetch = verifier::fetch;

std::string checked_mirror(std::string url) {
  while (url.ends_with('/')) url.pop_back();
  if ((url.starts_with("https://") || url.starts_with("http://")) &&
      url.find_first_of("?#") == url.npos) {
    return url;
  }
  throw BadInput("usage",
                 "--mirror: " + quote_start(url) + " is not an http or https URL without a query");
}

class Fetcher {
 public:
  explicit Fetcher(const FetchArguments& arguments)
      : arguments_(arguments),
        context_(arguments.trust.load()),
        known_{.roots = context_.roots, .time = context_.time, .all = context_.cache},
        folder_(arguments.trust.cache_folder().value_or("")) {
    if (folder_.empty()) throw BadInput("usage", "there is no home folder; give --cache");
    if (arguments.mirror) mirror_ = checked_mirror(*arguments.mirror);
    if (arguments.product) {
      product_ = within("--product", [&] { return verifier::parse_product(*arguments.product); });
    }
  }

  void fetch_for(const std::string& file) {
    const verifier::Evidence evidence = verifier::read_evidence(file);
    within(display_name(file), [&] {
      for (const fetch::Need& need : fetch::needs_of(evidence, product_, known_)) meet(need);
      context_.cache = known_.all;
      if (verify(evidence, context_).checks[verifier::Check::kSignature].reason != "leaf_missing")
        return;
      throw CannotDecide("leaf_unpublished",
                         "AMD publishes no VLEK, and no VCEK without a chip id; get it from the "
                         "host, and give it to `verify` with --collateral");
    });
  }

 private:
  void meet(const fetch::Need& need) {
    const bool is_first = seen_.insert(need.path).second;
    if (!is_first && failed_.contains(need.path)) {
      throw CannotDecide("fetch_failed", need.name + " could not be had, as above");
    }
    if (!is_first) return;
    if (!arguments_.refresh && !need.fault_in(known_)) return report(need, "present", "");

    const std::string url = mirror_.value_or(need.service) + need.path;
    failed_.insert(need.path);
    // A certificate that was issued just now must not look as if it came from the future.
    const fetch::Response response = fetch::download(url, need.issuer_header, print_message);
    if (!arguments_.trust.at) known_.time = verifier::current_time();
    report(need, "fetched", within(url, [&] { return store(need, response, folder_, known_); }));
    failed_.erase(need.path);
  }

  void report(const fetch::Need& need, std::string_view result, const std::string& path) const {
    const Json json = Json::Object{
        {"name", need.name}, {"result", result}, {"file", path.empty() ? Json() : Json(path)}};
    print_result(arguments_.json
                     ? json.dump()
                     : fmt::format("{}  {}", result, path.empty() ? need.name : printable(path)));
  }

  const FetchArguments& arguments_;
  verifier::Context context_;
  verifier::Basis known_;
  std::string folder_;
  std::optional<std::string> mirror_;
  std::optional<verifier::snp::Product> product_;
  std::set<std::string> seen_;
  std::set<std::string> failed_;
};

Exit run_fetch(const FetchArguments& arguments) {
  arguments.trust.check_files({});
  Fetcher fetcher(arguments);
  Exit exit = Exit::kYes;
  for (const std::string& file : arguments.trust.evidence) {
    try {
      fetcher.fetch_for(file);
    } catch (const BadInput& error) {
      print_message(error.what());
      exit = Exit::kBadInput;
    } catch (const CannotDecide& error) {
      // A server that has asked for a pause is not asked for the next file's collateral.
      if (error.reason() == "fetch_throttled") throw;
      print_message(error.what());
      if (exit == Exit::kYes) exit = Exit::kCannotDecide;
    }
  }
  return exit;
}

}  // namespace
}  // namespace verbatim::cli

int main(int argc, char** argv) {
  using verbatim::cli::Command;
  return Command::run_program(argc, argv, "verbatim", VERBATIM_VERSION,
                              "The part of `verbatim` that uses the network.", [](Command program) {
                                verbatim::cli::FetchArguments::declare(program,
                                                                       verbatim::cli::run_fetch);
                              });
}
