#include "cli/policy_argument.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/escape.h"
#include "base/file.h"
#include "manifest/folder.h"
#include "policy/explain/denial.h"

namespace verbatim::cli {
namespace {

// What `bytes` are if they hold requests, and else empty.
std::string_view form_of_requests(std::string_view bytes) {
  try {
    const bool is_log = policy::read_denials(bytes, {}).form == policy::Denials::Form::kLog;
    return is_log ? "a log of requests" : "a denial";
  } catch (const Error&) {
    return "";
  }
}

}  // namespace

initdata::Source load_policy_source(const SourceArgument& source, std::string_view other_name,
                                    const std::string& other_path) {
  if (source.path == "-" && other_path == "-") {
    throw BadInput("usage", fmt::format("SRC and {} cannot both be standard input", other_name));
  }
  if (manifest::is_folder(source.path)) return load_source(source.path, source.workload);
  const std::string bytes = read_file(source.path);
  try {
    return load_source(bytes, source.path, source.workload);
  } catch (const BadInput&) {
    const std::string_view form = form_of_requests(bytes);
    // A pod's status can quote a denial, and its own fault then says more.
    if (form.empty() || source.path == other_path) throw;
    throw BadInput("usage", fmt::format("{}: this is {}; the policy (SRC) comes first",
                                        printable(display_name(source.path)), form));
  }
}

}  // namespace verbatim::cli
