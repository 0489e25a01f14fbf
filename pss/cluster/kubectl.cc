#include "pss/cluster/kubectl.h"

#include <fmt/core.h>

#include "base/escape.h"
#include "base/hex.h"
#include "pss/record.h"

namespace verbatim::pss {
namespace {

// Even with the largest init-data in each pod, a page stays within what a program may print.
constexpr int kPageSize = 200;

std::string url_encoded(std::string_view text) {
  std::string encoded;
  for (const char& byte : text) encoded += "%" + to_hex({&byte, 1});
  return encoded;
}

Json answer_of(const Program& program) {
  const std::string text = program.output();
  try {
    return Json::parse(text);
  } catch (const BadInput& error) {
    throw CannotDecide("cluster_answer", std::string("kubectl's answer: ") + error.what());
  }
}

}  // namespace

Program Kubectl::command(const Words& arguments) const {
  Words words = {"kubectl"};
  append(words, arguments);
  if (kubeconfig) words.push_back("--kubeconfig=" + *kubeconfig);
  if (context) words.push_back("--context=" + *context);
  return {words};
}

int Kubectl::server_version() const {
  const Json answer = answer_of(command({"get", "--raw", "/version"}));
  // A managed cluster says "34+".
  const Words minor = words_of(Field(answer)["minor"].text(), "+");
  return within("the server's version", [&] { return *version_named("v1." + joined(minor)); });
}

void Kubectl::list(const std::string& path, const std::function<void(const Field&)>& visit) const {
  std::string token;
  do {
    const std::string url =
        fmt::format("{}?limit={}&continue={}", path, kPageSize, url_encoded(token));
    const Json answer = answer_of(command({"get", "--raw", url}));
    const Field page(answer);
    if (!page["kind"].text().ends_with("List")) {
      throw CannotDecide("cluster_answer", "the answer for " + printable(path) + " is not a list");
    }
    for (const Field& item : page["items"].items()) visit(item);
    token = page["metadata"]["continue"].text();
  } while (!token.empty());
}

Words Kubectl::dry_run_enforce(const std::string& namespace_name, Standard standard) const {
  require_namespace_name(namespace_name);
  // Without its own version, the request would inherit the namespace's pin.
  const std::string patch = fmt::format(
      R"({{"metadata":{{"labels":{{"{0}enforce":"{1}","{0}enforce-version":"{2}"}}}}}})",
      kLabelPrefix, standard.level_name(), standard.version_name());
  const Finished outcome = command({"patch", "namespace", namespace_name, "--dry-run=server",
                                    "--type=merge", "--patch=" + patch})
                               .run();
  const Words lines = words_of(outcome.err, "\r\n");
  if (!outcome.succeeded()) {
    throw CannotDecide("program_failed", "the dry run failed: " + printable(joined(lines, " ")));
  }
  constexpr std::string_view kWarning = "Warning: ";
  Words warnings;
  for (const std::string& line : lines) {
    if (line.starts_with(kWarning)) warnings.push_back(line.substr(kWarning.size()));
  }
  return warnings;
}

}  // namespace verbatim::pss
