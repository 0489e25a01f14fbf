// verbatim-fetch: `verbatim collateral fetch`, and the only program here that uses the network.

#include <fmt/core.h>

#include <set>

#include "base/error.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/hex.h"
#include "base/utf8.h"
#include "cli/output.h"
#include "cli/trust_arguments.h"
#include "verifier/fetch/cache.h"

namespace verbatim::cli {
namespace {

namespace fetch = verifier::fetch;

std::string checked_mirror(std::string url) {
  while (url.ends_with('/')) url.pop_back();
  if ((url.starts_with("https://") || url.starts_with("http://")) &&
      url.find_first_of("?#@") == url.npos) {
    return url;
  }
  // URLs appear in messages, so none may hold a password, and this one is not repeated.
  throw BadInput("usage", "--mirror: give an http or https URL with no query and no user name");
}

class Fetcher {
 public:
  explicit Fetcher(const FetchArguments& arguments)
      : arguments_(arguments),
        context_(arguments.trust.load()),
        folder_(arguments.trust.cache_folder().value_or("")) {
    if (folder_.empty()) throw BadInput("usage", "there is no home folder; give --cache");
    if (arguments.mirror) mirror_ = checked_mirror(*arguments.mirror);
    if (arguments.update && arguments.update != "early" && arguments.update != "standard") {
      throw BadInput("usage", "--update takes early or standard");
    }
    if (arguments.product) {
      product_ = within("--product", [&] { return verifier::parse_product(*arguments.product); });
    }
  }

  void fetch_for(const std::string& file) {
    const verifier::Evidence evidence = verifier::read_evidence(file);
    within(display_name(file), [&] {
      for (const auto& need :
           fetch::needs_of(evidence, product_, trust_material_for(evidence, context_))) {
        meet(need, evidence);
      }
      if (verify(evidence, context_).checks[verifier::Check::kSignature].reason == "leaf_missing") {
        throw CannotDecide("leaf_unpublished",
                           "AMD publishes no VLEK, and no VCEK without a chip id; get it from the "
                           "host, and give it with --collateral");
      }
    });
  }

 private:
  void meet(const fetch::Need& need, const verifier::Evidence& evidence) {
    // What one file brings along is not there for the next, so each is looked at anew.
    const bool is_first = seen_.insert(need.path).second;
    // Nothing in a cached document says which update it is of.
    const bool is_early = need.has_early_update && arguments_.update == "early";
    if (!(is_first && (arguments_.refresh || is_early)) &&
        !need.fault_in(trust_material_for(evidence, context_))) {
      if (is_first) report(need, "present", "");
      return;
    }
    // Each path is asked for once, whatever comes of it.
    if (!asked_.insert(need.path).second) {
      throw CannotDecide("fetch_failed", need.name + " was asked for above, to no avail");
    }
    std::string url = mirror_.value_or(need.service) + need.path;
    if (is_early)
      url += need.path.find('?') == std::string::npos ? "?update=early" : "&update=early";
    const fetch::Response response = download(need, url);
    // A certificate that was issued just now must not look as if it came from the future.
    if (!arguments_.trust.at) context_.time = verifier::current_time();
    const fetch::Stored stored = within(url, [&] {
      return store(need, response, folder_, trust_material_for(evidence, context_));
    });
    context_.cache.add(stored.contents);
    report(need, "fetched", stored.path);
  }

  // Sets `url` to the one that answered.
  fetch::Response download(const fetch::Need& need, std::string& url) const {
    try {
      return fetch::download(url, need.issuer_header, print_message);
    } catch (const CannotDecide& error) {
      const bool is_absent = std::string_view(error.what()).ends_with("HTTP status 404");
      if (!mirror_ || need.pccs_path.empty() || !is_absent) throw;
    }
    url = *mirror_ + need.pccs_path;
    const std::string text = fetch::download(url, "", print_message).body;
    try {
      return {from_hex(utf8::trim(text))};
    } catch (const BadInput& error) {
      throw CannotDecide("fetch_refused",
                         printable(url) + ": the answer was not cached: " + error.what());
    }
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
  std::string folder_;
  std::optional<std::string> mirror_;
  std::optional<verifier::snp::Product> product_;
  std::set<std::string> seen_;
  std::set<std::string> asked_;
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
