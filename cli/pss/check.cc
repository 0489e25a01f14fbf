#include <fmt/core.h>

#include "base/escape.h"
#include "base/file.h"
#include "cli/output.h"
#include "cli/parallel.h"
#include "cli/pss/commands.h"
#include "cli/pss/manifest_files.h"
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
  std::string unchecked;
  std::vector<operations::GuestControl> guest;  // Empty unless the pod is confidential.

  bool is_unknown() const { return violations.empty() && !unchecked.empty(); }
};

struct CheckedFile {
  std::string path;
  std::optional<BadInput> unreadable;
  pss::ManifestPods pods;  // Without its templates.
  std::vector<Verdict> verdicts;
};

CheckedFile check_file(const std::string& path, pss::Standard standard) {
  CheckedFile file{path};
  try {
    const std::string bytes = read_file(path);
    file.pods = within(display_name(path), [&] { return pss::pods_in(bytes); });
  } catch (const BadInput& error) {
    file.unreadable = error;
  }
  for (const pss::Template& one : std::exchange(file.pods.templates, {})) {
    Verdict& verdict =
        file.verdicts.emplace_back(Verdict{one.id, pss::check(one.pod, standard), one.unchecked});
    if (!one.pod.is_confidential()) continue;
    try {
      verdict.guest = operations::guest_controls(one.pod, standard);
    } catch (BadInput& error) {
      error.add_place(one.id.full_name());
      file.pods.problems.push_back(error);
    }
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
  Json::Object object = {
      {"file", path},
      {"namespace", verdict.id.namespace_name},
      {"kind", verdict.id.kind},
      {"name", verdict.id.name},
      {"level", standard.level_name()},
      {"version", standard.version_name()},
      {"allowed", verdict.is_unknown() ? Json() : Json(verdict.violations.empty())},
      {"reasons", pss::json_of(pss::texts_of(verdict.violations))},
      {"violations", violations},
      {"guest", guest.empty() ? Json() : Json(guest)}};
  if (!verdict.unchecked.empty()) object.emplace_back("unchecked", verdict.unchecked);
  print_result(Json(object).dump());
}

void print_text(const std::string& path, const Verdict& verdict, pss::Standard standard) {
  print_result(fmt::format("{}: {}: {} PodSecurity \"{}\"", printable(display_name(path)),
                           printable(verdict.id.full_name()),
                           verdict.is_unknown()         ? "may meet"
                           : verdict.violations.empty() ? "meets"
                                                        : "violates",
                           standard.name()));
  for (const pss::Violation& one : verdict.violations) print_result("  " + printable(one.text()));
  if (!verdict.unchecked.empty()) print_result("  Not checked: " + verdict.unchecked);
  if (!verdict.guest.empty()) print_result("  In the guest, against the host:");
  for (const auto& [check, status, why] : verdict.guest) {
    print_result(fmt::format("    {:26}  {:12}  {}", check, name_of(status), why));
  }
}

Exit run_check(const CheckArguments& arguments) {
  const pss::Standard standard = arguments.standard.offline();
  ManifestFiles files(arguments.files);
  Summary summary({"allowed", "violating"});
  size_t workloads = 0;
  bool has_violation = false;
  bool has_unknown = false;
  const auto deliver = [&](const CheckedFile& file) {
    for (const Verdict& verdict : file.verdicts) {
      (arguments.json ? print_json : print_text)(file.path, verdict, standard);
      summary.add(verdict.id.namespace_name, verdict.is_unknown()         ? "unknown"
                                             : verdict.violations.empty() ? "allowed"
                                                                          : "violating");
      has_violation |= !verdict.violations.empty();
      has_unknown |= verdict.is_unknown();
      ++workloads;
    }
    file.unreadable ? files.report(*file.unreadable) : files.report(file.path, file.pods);
  };
  in_parallel(
      files.paths().size(), "checked",
      [&](size_t index) { return check_file(files.paths()[index], standard); }, deliver);
  files.report_unchecked_kinds();
  // An empty input is what a failed `helm template` leaves in a pipe.
  if (workloads == 0 && !files.has_problem()) {
    throw BadInput(
        "no_workload",
        printable(arguments.files.size() == 1 ? display_name(arguments.files[0]) : "these files") +
            ": there is no Pod and no pod template to check");
  }
  if (workloads > 1 && !arguments.json) summary.print();
  if (files.has_problem()) return Exit::kBadInput;
  if (has_violation) return Exit::kNo;
  return has_unknown ? Exit::kCannotDecide : Exit::kYes;
}

}  // namespace

void add_pss_check(Command parent) {
  Command command = parent.subcommand("check", "Would these manifests be admitted? Offline");
  CheckArguments& arguments = command.state(run_check);
  command.required("FILE", arguments.files, "Kubernetes YAML or JSON, or a folder of it");
  arguments.standard.declare(command, pss::Standard().version_name());
  command.flag("--json", arguments.json, "Print one JSON object for each workload");
}

}  // namespace verbatim::cli
