#include "verifier/inspect.h"

#include <fmt/core.h>

#include "base/escape.h"
#include "base/file.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "operations/verify.h"
#include "verifier/tee.h"

namespace verbatim::cli {
namespace {

struct InspectArguments {
  std::string evidence;
  std::optional<std::string> write_expect;
  bool json = false;
};

struct Shown {
  std::string_view title;
  verifier::Inspection inspection;
  std::optional<verifier::EventLog> log;
};

Shown read_shown(std::string_view bytes) {
  if (verifier::is_event_log(bytes)) {
    const verifier::EventLog log = verifier::parse_event_log(bytes);
    return {"event log",
            {log.kind == verifier::EventLog::Kind::kTdx ? "tdx" : "vtpm", fields_of(log)},
            log};
  }
  const operations::Attestation attestation = operations::parse_attestation(bytes);
  if (const auto* token = std::get_if<verifier::Token>(&attestation)) {
    return {"EAR token", {token->tee, fields_of(*token)}};
  }
  const auto& evidence = std::get<verifier::Evidence>(attestation);
  Shown shown = {claims_of(evidence).title, inspect(evidence)};
  try {
    if (!evidence.attached_log.empty())
      shown.log = verifier::parse_event_log(evidence.attached_log);
  } catch (const BadInput& error) {
    print_message(fmt::format("warning: its event log cannot be read: {}", error.what()));
  }
  return shown;
}

void print_fields(const Json::Object& fields) {
  for (const auto& [name, value] : fields) {
    print_result(fmt::format("  {:<18}  {}", name,
                             value.is_string() ? printable(value.string()) : value.dump()));
  }
}

// The agent's, and any that have been tampered with.
void print_events(const verifier::EventLog& log) {
  for (const verifier::Event& event : log.events) {
    const bool is_changed = event.state == verifier::Event::Data::kChanged;
    if (!is_changed && !event.agent_text()) continue;
    const bool is_measured = event.state == verifier::Event::Data::kMeasured;
    print_result(fmt::format("  {:<18}  {}{}", fmt::format("event {}", &event - log.events.data()),
                             is_measured ? "" : "NOT WHAT WAS MEASURED: ",
                             printable(event.agent_text().value_or("its data"))));
  }
}

Exit run_inspect(const InspectArguments& arguments) {
  const std::string name = display_name(arguments.evidence);
  const std::string bytes = read_file(arguments.evidence, verifier::kMaxEvidenceSize);
  const auto [title, inspection, log] = within(name, [&] { return read_shown(bytes); });
  const bool is_log = verifier::is_event_log(bytes);
  if (arguments.write_expect) {
    if (inspection.expectations.empty())
      throw BadInput("usage", "--write-expect needs a report or a quote");
    write_file(*arguments.write_expect, verifier::expectations_text(inspection.expectations));
    print_message(
        "these expectations come from UNVERIFIED evidence; compare them with your own build");
    if (is_standard_output(*arguments.write_expect)) return Exit::kYes;
  }
  if (arguments.json) {
    Json::Object result = {
        {"verified", false}, {"tee", inspection.tee}, {"fields", inspection.fields}};
    if (!inspection.vtpm.empty()) result.emplace_back("vtpm", inspection.vtpm);
    if (log && !is_log) result.emplace_back("event_log", fields_of(*log));
    if (log) result.emplace_back("events", events_json(*log));
    print_result(Json(std::move(result)).dump());
  } else {
    print_result(
        fmt::format("{}: {}, UNVERIFIED: anyone could have written this", printable(name), title));
    print_fields(inspection.fields);
    print_fields(inspection.vtpm);
    if (log && !is_log) {
      print_result("its event log");
      print_fields(fields_of(*log));
    }
    if (log) print_events(*log);
  }
  return is_log && log->first_changed() != nullptr ? Exit::kNo : Exit::kYes;
}

}  // namespace

void add_inspect(Command program) {
  Command command =
      program.subcommand("inspect", "Show what evidence claims, without verifying it");
  InspectArguments& arguments = command.state(run_inspect);
  command.required("EVIDENCE", arguments.evidence,
                   "An SEV-SNP report or a TDX quote, in any form; an event log; or a token");
  command.optional("--write-expect", arguments.write_expect, "FILE",
                   "Write a file for `verify --expect` to start from");
  command.flag("--json", arguments.json, "Print the result as one line of JSON");
}

}  // namespace verbatim::cli
