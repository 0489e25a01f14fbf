#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/escape.h"
#include "base/hex.h"
#include "cli/gate/commands.h"
#include "cli/source_argument.h"
#include "gate/inbox.h"

namespace verbatim::cli {
namespace {

struct CheckArguments {
  GateArguments gate;
  SourceArgument source;
  bool allow_unmeasured = false;
};

// Both by the digest of a workload's document.
struct Index {
  std::map<std::string, std::vector<const gate::Revision*>> trusted;
  std::map<std::string, std::string> waiting;
};

Index index_of(gate::Gate& gate) {
  Index index;
  for (const gate::Revision* revision : gate.state().trusted_at(verifier::current_time())) {
    if (!revision->is_guest()) index.trusted[revision->content].push_back(revision);
  }
  for (const gate::Waiting& waiting : read_inbox(gate.repository()).proposals) {
    if (why_stale(waiting.request, gate.state())) continue;
    const std::string id = waiting.request.id();
    for (const gate::Change& change : waiting.request.changes) index.waiting[change.to] = id;
  }
  return index;
}

// The one that is trusted for longest.
const gate::Revision* best_of(const std::vector<const gate::Revision*>& revisions) {
  const auto best = std::ranges::max_element(revisions, {}, [](const gate::Revision* revision) {
    return std::pair(!revision->is_old, revision->until.value_or(gate::Time::max()));
  });
  return best == revisions.end() ? nullptr : *best;
}

struct Answer {
  std::string workload;
  std::string file;
  Json digest;
  const gate::Revision* revision = nullptr;
  std::string proposal;
};

void print(const Answer& answer, const GateArguments& output) {
  const gate::Revision* revision = answer.revision;
  const std::string& name = answer.workload.empty() ? answer.file : answer.workload;
  const std::string text =
      revision != nullptr       ? "approved as " + revision->name + note_on(*revision)
      : answer.digest.is_null() ? "NOT approved: it has no init-data"
      : answer.proposal.empty() ? "NOT approved"
                                : "NOT approved yet; the proposal " + answer.proposal + " has it";
  output.print({{"name", revision != nullptr ? revision->name : name},
                {"approved", revision != nullptr},
                {"workload", answer.workload.empty() ? Json() : Json(answer.workload)},
                {"file", answer.file},
                {"digest", answer.digest},
                {"old", revision != nullptr && revision->is_old},
                {"until", revision != nullptr ? until_of(*revision) : Json()},
                {"proposal", answer.proposal.empty() ? Json() : Json(answer.proposal)}},
               fmt::format("{}: {}", printable(name), text));
}

Exit run_check(const CheckArguments& arguments) {
  gate::Gate gate = arguments.gate.open();
  Index index = index_of(gate);
  Exit exit = Exit::kYes;
  initdata::SourceVisitor visitor = visitor_for([&](const auto& source, const auto& file) {
    const std::string content = gate::sha256_of(source.measured);
    const gate::Revision* revision = best_of(index.trusted[content]);
    if (revision == nullptr) exit = Exit::kNo;
    print({source.workload, file.path, to_hex(source.digest()), revision,
           revision == nullptr ? index.waiting[content] : ""},
          arguments.gate);
  });
  if (!arguments.allow_unmeasured) {
    visitor.on_workload_without = [&](const std::string& workload,
                                      const initdata::InputFile& file) {
      exit = Exit::kNo;
      print({workload, file.path}, arguments.gate);
    };
  }
  try {
    visit_sources(arguments.source.path, arguments.source.workload, visitor);
  } catch (const BadInput& error) {
    // That no workload has init-data is an answer here.
    if (error.reason() != "no_annotation") throw;
    print_message(fmt::format("warning: {}", error.what()));
    return arguments.allow_unmeasured ? Exit::kYes : Exit::kNo;
  }
  return exit;
}

}  // namespace

void add_gate_check(Command parent) {
  Command command = parent.subcommand("check", "Say whether each workload of SRC is approved");
  CheckArguments& arguments = command.state(or_refuse<run_check, CheckArguments>);
  arguments.gate.declare(command);
  arguments.gate.declare_offline(command);
  arguments.source.declare(command);
  command.flag("--allow-unmeasured", arguments.allow_unmeasured,
               "Only warn of a workload that has no init-data, such as one that is not Kata's");
}

}  // namespace verbatim::cli
