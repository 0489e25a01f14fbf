#include <fmt/core.h>

#include "base/escape.h"
#include "base/file.h"
#include "cli/output.h"
#include "cli/parallel.h"
#include "cli/pss/commands.h"
#include "cli/pss/report.h"
#include "operations/guest_controls.h"

namespace verbatim::cli {
namespace {

struct CheckArguments {
  std::vector<std::string> files;
  StandardArguments standard;
  bool json = false;
};

struct Verdict {
  pss::Identity id;
  pss::Violations violations;
  std::vector<operations::GuestControl> guest;  // Empty unless the pod is confidential.
};

struct CheckedFile {
  std::string path;
  std::vector<Verdict> verdicts;
  std::string error;
};

CheckedFile check_file(const std::string& path, pss::Standard standard) {
  CheckedFile file{path};
  try {
    const std::string bytes = read_file(path);
    within(display_name(path), [&] {
      for (const auto& [id, holder, pod] : pss::templates_in(manifest::read_manifest(bytes))) {
        file.verdicts.push_back({id, pss::check(pod, standard)});
        if (pod.is_confidential())
          file.verdicts.back().guest = operations::guest_controls(pod, standard);
      }
    });
  } catch (const BadInput& error) {
    file.error = error.what();
  }
  return file;
}

void print_json(const std::string& path, const Verdict& verdict, pss::Standard standard) {
  Json::Array violations;
  for (const auto& [check, reason, detail] : verdict.violations) {
    violations.emplace_back(Json::Object{{"check", check}, {"reason", reason}, {"detail", detail}});
  }
  Json::Array guest;
  for (const auto& [check, status, why] : verdict.guest) {
    guest.emplace_back(Json::Object{{"check", check}, {"status", name_of(status)}, {"why", why}});
  }
  const Json::Object object = {{"file", path},
                               {"namespace", verdict.id.namespace_name},
                               {"kind", verdict.id.kind},
                               {"name", verdict.id.name},
                               {"level", standard.level_name()},
                               {"version", standard.version_name()},
                               {"allowed", verdict.violations.empty()},
                               {"reasons", pss::json_of(pss::texts_of(verdict.violations))},
                               {"violations", violations},
                               {"guest", guest.empty() ? Json() : Json(guest)}};
  print_result(Json(object).dump());
}

void print_text(const std::string& path, const Verdict& verdict, pss::Standard standard) {
  print_result(fmt::format("{}: {}: {} PodSecurity \"{}\"", printable(display_name(path)),
                           printable(verdict.id.full_name()),
                           verdict.violations.empty() ? "meets" : "violates", standard.name()));
  for (const pss::Violation& one : verdict.violations) print_result("  " + printable(one.text()));
  if (!verdict.guest.empty()) print_result("  In the guest, against the host:");
  for (const auto& [check, status, why] : verdict.guest) {
    print_result(fmt::format("    {:26}  {:12}  {}", check, name_of(status), why));
  }
}

Exit run_check(const CheckArguments& arguments) {
  const pss::Standard standard = arguments.standard.offline();
  Summary summary({"allowed", "violating"});
  size_t workloads = 0;
  Exit exit = Exit::kYes;
  const auto deliver = [&](const CheckedFile& file) {
    for (const Verdict& verdict : file.verdicts) {
      (arguments.json ? print_json : print_text)(file.path, verdict, standard);
      summary.add(verdict.id.namespace_name, verdict.violations.empty() ? "allowed" : "violating");
      if (!verdict.violations.empty()) exit = std::max(exit, Exit::kNo);
      ++workloads;
    }
    if (file.error.empty()) return;
    print_message(file.error);
    exit = Exit::kBadInput;
  };
  in_parallel(
      arguments.files.size(), "checked",
      [&](size_t index) { return check_file(arguments.files[index], standard); }, deliver);
  // An empty input is what a failed `helm template` leaves in a pipe.
  if (workloads == 0 && exit == Exit::kYes) {
    throw BadInput(
        "no_workload",
        printable(arguments.files.size() == 1 ? display_name(arguments.files[0]) : "these files") +
            ": there is no Pod and no pod template to check");
  }
  if (workloads > 1 && !arguments.json) summary.print();
  return exit;
}

}  // namespace

void add_pss_check(Command parent) {
  Command command = parent.subcommand("check", "Would these manifests be admitted? Offline");
  CheckArguments& arguments = command.state(run_check);
  command.required("FILE", arguments.files, "Kubernetes YAML or JSON");
  arguments.standard.declare(command, pss::Standard().version_name());
  command.flag("--json", arguments.json, "Print one JSON object for each workload");
}

}  // namespace verbatim::cli
