#include "cli/gate/commands.h"

#include <charconv>

#include "base/escape.h"
#include "base/file.h"
#include "base/hex.h"
#include "base/text.h"
#include "cli/source_argument.h"

namespace verbatim::cli {

void GateArguments::declare(Command command) {
  command.required("DIR", folder, "The gate, or a clone of it");
  command.optional("--pin", options.pin, "HEX",
                   "The gate's root, or a head that it has had; by default, DIR's own pin");
  command.flag("--json", json, "Print JSON Lines");
}

void GateArguments::declare_offline(Command command) {
  command.flag("--offline", options.offline, "Read a clone without fetching; it may be behind");
}

void GateArguments::print(const Json::Object& object, std::string_view text) const {
  print_result(json ? Json(object).dump() : std::string(text));
}

void declare_id(Command command, std::string& id) {
  command.required("ID", id, "The proposal's id, or at least its first 8 digits");
}

gate::Approvers load_approvers(const std::string& path, const std::string& threshold) {
  size_t number = 0;
  const char* end = threshold.data() + threshold.size();
  if (std::from_chars(threshold.data(), end, number).ptr != end || number == 0) {
    throw BadInput("usage", "--threshold takes a number from 1 up, not " + quote_start(threshold));
  }
  const std::string bytes = read_file(path, gate::kMaxContentSize);
  return within(display_name(path),
                [&] { return gate::parse_approvers(decode_text_file(bytes), number); });
}

initdata::SourceVisitor visitor_for(
    std::function<void(const initdata::Source&, const initdata::InputFile&)> visit) {
  const auto on_source = [visit = std::move(visit)](const initdata::Source& source,
                                                    const initdata::InputFile& file) {
    for (const std::string& warning : source.warnings) print_warning(source, warning);
    visit(source, file);
  };
  return {on_source, [](const std::string& warning) { print_message("warning: " + warning); }};
}

Json::Object json_of(const gate::Request& request) {
  Json::Array changes;
  for (const gate::Change& change : request.changes) {
    changes.emplace_back(Json::Object{{"operation", name_of(change.operation)},
                                      {"name", change.name.empty() ? Json() : Json(change.name)}});
  }
  const bool is_release = changes.size() > 1;
  return {{"id", request.id()},
          {"operation", is_release ? "release" : changes[0].at("operation")},
          {"name", is_release ? Json() : changes[0].at("name")},
          {"proposer", request.proposer},
          {"predecessor", request.predecessor},
          {"changes", changes}};
}

Json::Object json_of(const gate::Revision& revision, const gate::State& state) {
  Json::Object object = {{"name", revision.name},
                         {"algorithm", name_of(revision.algorithm)},
                         {"digest", to_hex(revision.digest)}};
  if (!revision.is_guest()) {
    object.insert(object.end(), {{"host_data", to_hex(revision.host_data())},
                                 {"mr_config_id", to_hex(revision.mr_config_id())}});
  }
  object.insert(object.end(), {{"transition", state.history.at(revision.step).id},
                               {"old", revision.is_old},
                               {"until", until_of(revision)}});
  return object;
}

Json until_of(const gate::Revision& revision) {
  return revision.until ? Json(verifier::format_time(*revision.until)) : Json();
}

std::string note_on(const gate::Revision& revision) {
  return revision.is_old ? " (old, until " + gate::end_of(revision.until) + ')' : "";
}

}  // namespace verbatim::cli
