#include "cli/gate/commands.h"

#include <charconv>

#include "base/escape.h"
#include "base/file.h"
#include "base/hex.h"
#include "base/text.h"

namespace verbatim::cli {

void GateArguments::declare(Command command) {
  command.required("DIR", folder, "The gate, or a clone of it");
  command.optional("--pin", options.pin, "HEX",
                   "The gate's root, or a transition that it must hold; by default, DIR's own pin");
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

Json::Object json_of(const gate::Request& request) {
  return {{"id", request.id()},
          {"operation", name_of(request.operation)},
          {"name", request.name.empty() ? Json() : Json(request.name)},
          {"proposer", request.proposer},
          {"predecessor", request.predecessor}};
}

Json::Object json_of(const gate::Revision& revision) {
  return {{"name", revision.request.name},
          {"algorithm", name_of(revision.request.algorithm)},
          {"digest", to_hex(revision.digest)},
          {"host_data", to_hex(revision.host_data())},
          {"mr_config_id", to_hex(revision.mr_config_id())},
          {"transition", revision.request.id()}};
}

}  // namespace verbatim::cli
