#include <fmt/core.h>

#include "base/escape.h"
#include "base/file.h"
#include "cli/hand_over.h"
#include "cli/output.h"
#include "cli/parallel.h"
#include "cli/pss/commands.h"
#include "cli/pss/manifest_files.h"
#include "cli/pss/report.h"
#include "pss/change/texts.h"
#include "pss/classify/model.h"

namespace verbatim::cli {
namespace {

struct ClassifyArguments {
  std::vector<std::string> files;
  StandardArguments standard;
  pss::ImageReader images;
  std::optional<std::string> platform;
  std::vector<std::string> safe_users;
  std::optional<std::string> model_url;
  std::optional<std::string> model;
  bool json = false;
};

struct Input {
  std::vector<pss::Record> records;
  std::vector<pss::UnknownNamespace> unknown_namespaces;
  std::string run_id = pss::new_run_id();
  bool has_manifest = false;
  bool has_workload_or_report = false;
  bool has_problem = false;

  void add(const pss::Report& report) {
    for (const Json& one : report.workloads) {
      records.push_back(pss::Record::from_json(pss::Field(one)));
    }
    unknown_namespaces.insert(unknown_namespaces.end(), report.unknown_namespaces.begin(),
                              report.unknown_namespaces.end());
    has_workload_or_report = true;
  }

  // Returns `pods`, with any further problems.
  pss::ManifestPods add(pss::ManifestPods pods, pss::Standard standard) {
    for (const pss::Template& workload : pods.templates) {
      try {
        within(workload.id.full_name(), [&] { add(workload, standard); });
      } catch (const BadInput& problem) {
        pods.problems.push_back(problem);
      }
    }
    return pods;
  }

  void add(const pss::Template& workload, pss::Standard standard) {
    has_manifest = has_workload_or_report = true;
    const pss::Words reasons = pss::texts_of(pss::check(workload.pod, standard));
    if (reasons.empty() && workload.unchecked.empty()) return;
    records.push_back({.run_id = run_id,
                       .standard = standard,
                       .id = workload.id,
                       .pod = pss::without_secrets(workload.holder),
                       .reasons = reasons,
                       .unchecked = workload.unchecked});
  }
};

Input read_input(const ClassifyArguments& arguments) {
  const pss::Standard standard = arguments.standard.offline();
  Input input;
  ManifestFiles files(arguments.files);
  for (const std::string& path : files.paths()) {
    std::string bytes;
    std::optional<pss::Report> report;
    try {
      bytes = read_file(path);
      report = within(display_name(path), [&] { return pss::read_report(bytes); });
    } catch (const BadInput& problem) {
      files.report(problem);
      continue;
    }
    // A damaged record ends the run, so that part of an inventory never passes for all of it.
    within(display_name(path), [&] {
      report ? input.add(*report) : files.report(path, input.add(pss::pods_in(bytes), standard));
    });
  }
  files.report_unchecked_kinds();
  input.has_problem = files.has_problem();
  if (input.has_problem) return input;
  if (!input.has_workload_or_report) {
    throw BadInput("no_workload", "the input has no inventory, no Pod and no pod template");
  }
  if (!input.has_manifest && (arguments.standard.level || arguments.standard.version)) {
    throw BadInput("usage", "--level and --version are for manifests; an inventory has its own");
  }
  return input;
}

pss::Images read_images(const std::vector<pss::Record>& records,
                        const ClassifyArguments& arguments) {
  pss::Images images;
  pss::Words references;
  for (const pss::Record& record : records) {
    if (!record.unchecked.empty()) continue;
    for (const pss::Container& container : pss::read_pod(record.pod).containers) {
      if (images.try_emplace(container.image).second) references.push_back(container.image);
    }
  }
  pss::ImageReader reader = arguments.images;
  if (arguments.platform) reader.platform = *arguments.platform;
  size_t done = 0;
  in_parallel(
      references.size(), "read images:", [&](size_t i) { return reader.read(references[i]); },
      [&](const pss::Image& image) { images[references[done++]] = image; });
  for (const std::string& pair : arguments.safe_users) {
    const size_t equals = pair.rfind('=');
    const auto uid = equals == pair.npos ? std::nullopt : pss::number_in(pair.substr(equals + 1));
    if (uid.value_or(0) == 0) {
      throw BadInput("usage", quote_start(pair) + " is not IMAGE=UID, with a UID above 0");
    }
    const auto image = images.find(pair.substr(0, equals));
    if (image != images.end()) image->second.safe_user = uid;
    if (image == images.end())
      print_message("no violating workload has the image of " + quote(pair));
  }
  return images;
}

// `verbatim` holds no code that uses the network, so a program beside it makes the call.
void ask_model(pss::Case& unknown, const ClassifyArguments& arguments) {
  const std::string program = program_beside("verbatim-ask-model");
  const Finished answer =
      Program{{program, *arguments.model_url}, pss::model_request(unknown, *arguments.model)}.run();
  if (answer.succeeded()) {
    unknown.classification = pss::with_model_answer(unknown, answer.out);
  } else {
    unknown.classification.model_note = "the model did not answer: " + printable(answer.err);
  }
}

void print_text(const pss::Case& decided) {
  const pss::Classification& result = decided.classification;
  print_result(fmt::format("{}: {}: {}", printable(decided.record.id.full_name()),
                           name_of(result.category), result.reason));
  for (const std::string& line : pss::lines_of(result.patch)) print_result("  " + line);
  if (!result.evidence.empty()) print_result("  to settle it: " + result.evidence);
  if (!result.model_note.empty()) print_result("  " + result.model_note);
}

Exit run_classify(const ClassifyArguments& arguments) {
  if (arguments.model.has_value() != arguments.model_url.has_value()) {
    throw BadInput("usage", "--model and --model-url go together");
  }
  const Input input = read_input(arguments);
  if (!input.has_workload_or_report) return Exit::kBadInput;
  const pss::Images images = read_images(input.records, arguments);
  const auto decide = [&](size_t index) {
    pss::Case decided{input.records[index]};
    for (const pss::Container& container : pss::read_pod(decided.record.pod).containers) {
      if (!decided.record.unchecked.empty()) continue;
      decided.images[container.image] = images.at(container.image);
    }
    decided.classification = pss::classify(decided.record, decided.images);
    if (arguments.model && pss::is_for_model(decided.classification)) ask_model(decided, arguments);
    return decided;
  };
  Summary summary({std::begin(pss::kCategoryNames), std::end(pss::kCategoryNames)});
  in_parallel(input.records.size(), "classified", decide, [&](const pss::Case& decided) {
    summary.add(decided.record.id.namespace_name, name_of(decided.classification.category));
    arguments.json ? print_result(decided.to_json().dump()) : print_text(decided);
  });
  print_unknown_namespaces(input.unknown_namespaces, arguments.json);
  if (arguments.json) {
    // So that `fix` can tell a plan with nothing to do from one that was lost.
    const Json::Object total = {{"type", "total"}, {"workloads", input.records.size()}};
    print_result(Json(total).dump());
  } else {
    input.records.empty() ? print_result("No workload is known to violate.") : summary.print();
  }
  if (input.has_problem) return Exit::kBadInput;
  if (std::ranges::any_of(input.records, [](const pss::Record& record) {
        return record.unchecked.empty() || !record.reasons.empty();
      })) {
    return Exit::kNo;
  }
  return input.records.empty() && input.unknown_namespaces.empty() ? Exit::kYes
                                                                   : Exit::kCannotDecide;
}

}  // namespace

void add_pss_classify(Command parent) {
  Command command = parent.subcommand("classify", "What does each violating workload need?");
  ClassifyArguments& arguments = command.state(run_classify);
  command.required("FILE", arguments.files,
                   "From `pss inventory --json`, or manifests, or a folder of them");
  arguments.standard.declare(command, pss::Standard().version_name());
  command.repeated("--oci-layout", arguments.images.layouts, "DIR", "Read images here; repeatable");
  command.flag("--crane", arguments.images.use_crane, "Read other images from their registries");
  command.optional("--platform", arguments.platform, "OS/ARCH", "The default is linux/amd64");
  command.repeated("--run-as-user", arguments.safe_users, "IMAGE=UID",
                   "You know that this image works as this UID; repeatable");
  command.optional("--model-url", arguments.model_url, "URL",
                   "Ask about unknowns at this OpenAI-compatible base URL");
  command.optional("--model", arguments.model, "NAME", "Its key is in VERBATIM_MODEL_KEY");
  command.flag("--json", arguments.json, "Print the plan for `pss fix`");
}

}  // namespace verbatim::cli
