// Each tool is a command of this same program, run in a new process on private copies of its files.
// So a tool gives the command line's very answer, and a hostile policy can exhaust one call only.

#include "cli/gate/mcp/tools.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "base/error.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/process.h"
#include "cli/gate/mcp/reply.h"
#include "gate/records.h"

namespace verbatim::mcp {
namespace {

enum class Kind {
  kFile,   // A path under the root, or the file's text under the name NAME_text.
  kPaths,  // Of files or folders.
  kName,   // A word that cannot be taken for an option.
  kText,
  kFlag,
};

enum class GateUse { kNone, kAsFolder, kAsOption };

struct Parameter {
  std::string name;
  Kind kind;
  std::string option;  // Empty for a positional argument.
  std::string help;
  bool is_required = false;
};

struct Tool {
  std::string name;
  std::string help;
  GateUse gate;
  std::vector<Parameter> parameters;
};

// All that a model can do. A schema and the command line both come from here.
const std::vector<Tool>& tools() {
  using enum Kind;
  const std::string any_form = "A Kubernetes manifest, an annotation's value, init-data or Rego";
  const Parameter source = {"source", kFile, "", any_form, true};
  const Parameter workload = {"workload", kText, "--workload", "Which one, if there are several"};
  static const std::vector<Tool> kTools = {
      {"digest",
       "The values that hardware must report for a policy",
       GateUse::kNone,
       {source, workload}},
      {"audit",
       "What runs under a policy, and what the host can do",
       GateUse::kNone,
       {source,
        workload,
        {"fail_on", kText, "--fail-on", "The least severity that fails; by default, low"}}},
      {"explain",
       "Why a policy denied a request",
       GateUse::kNone,
       {source, {"denial", kFile, "", "The agent's message or log, or a request", true}, workload}},
      {"verify",
       "Whether genuine SEV-SNP or TDX hardware attests a policy. If the server has a gate, that "
       "must have accepted it.",
       GateUse::kAsOption,
       {{"evidence", kFile, "", "A report or a quote", true},
        {"initdata", kFile, "--initdata", any_form},
        workload,
        {"collateral", kPaths, "--collateral", "Certificates, CRLs and TCB data"},
        {"expect", kFile, "--expect", "Expected values, as JSON"},
        {"measurement", kText, "--measurement", "The launch measurement, in hexadecimal"},
        {"nonce", kText, "--nonce", "In hexadecimal"},
        {"event_log", kFile, "--event-log", "TDX's or a vTPM's log"},
        {"cmdline", kText, "--cmdline", "The kernel's command line"},
        {"at", kText, "--at", "An RFC 3339 time; by default, now"},
        {"skip", kText, "--skip", "Checks to waive, separated by commas"},
        {"strict", kFlag, "--strict", "Whether the guest is also fit for a secret"}}},
      {"review",
       "What a proposal would change, as its approvers will see it",
       GateUse::kAsFolder,
       {{"id", kName, "", "The proposal's id", true},
        {"full", kFlag, "--full", "Also each finding and setting, and every new byte"}}},
      {"status",
       "The gate's history, its trusted workloads and its waiting proposals",
       GateUse::kAsFolder,
       {}},
      {"propose",
       "Ask people to trust workloads or a guest, or to stop. This trusts nothing: only they can "
       "approve.",
       GateUse::kAsFolder,
       {{"name", kName, "", "Its name in the gate. With `all`, the start of each name, or none"},
        {"source", kFile, "", any_form + "; or a guest's expected values"},
        workload,
        {"all", kFile, "--all",
         "Instead of a source: a manifest or a folder, with all its workloads"},
        {"keep_old", kFlag, "--keep-old", "Trust the old digest too, until it is retired"},
        {"keep_old_until", kText, "--keep-old-until", "The same, until this RFC 3339 time"},
        {"baseline", kFile, "--baseline", "Findings that the approvers are asked to waive"},
        {"revoke", kFlag, "--revoke", "Instead of a source"},
        {"retire", kFlag, "--retire", "Instead of a source: stop trusting the old digests"},
        {"note", kText, "--note", "Why; the approvers see it as your claim"}}},
  };
  return kTools;
}

Json typed(std::string_view type, const std::string& help) {
  return Json::Object{{"type", type}, {"description", help}};
}

Json::Object properties_of(const Tool& tool) {
  Json::Object properties;
  for (const auto& [name, kind, option, help, is_required] : tool.parameters) {
    if (kind == Kind::kFile) {
      properties.emplace_back(
          name, typed("string", fmt::format("{}: its path under the server's root{}", help,
                                            is_required ? ". Give this, or its text" : "")));
      properties.emplace_back(name + "_text", typed("string", "The text of " + name + " instead"));
    } else if (kind == Kind::kPaths) {
      properties.emplace_back(name, Json::Object{{"type", "array"},
                                                 {"items", typed("string", "A file or a folder")},
                                                 {"description", help}});
    } else {
      properties.emplace_back(name, typed(kind == Kind::kFlag ? "boolean" : "string", help));
    }
  }
  properties.emplace_back(
      "part", typed("string", "One of an earlier reply's `omitted`, to get that in its place"));
  return properties;
}

Json describe(const Tool& tool) {
  Json::Array required;
  for (const Parameter& parameter : tool.parameters) {
    if (parameter.is_required && parameter.kind != Kind::kFile)
      required.emplace_back(parameter.name);
  }
  return Json::Object{{"name", tool.name},
                      {"description", tool.help},
                      {"inputSchema", Json::Object{{"type", "object"},
                                                   {"properties", properties_of(tool)},
                                                   {"required", std::move(required)},
                                                   {"additionalProperties", false}}},
                      {"annotations", Json::Object{{"readOnlyHint", tool.name != "propose"},
                                                   {"destructiveHint", false},
                                                   {"idempotentHint", true}}}};
}

// Turns one call's arguments into a command line.
class Call {
 public:
  Call(const Tool& tool, const Json& arguments, const Workplace& workplace)
      : root_(workplace.root), words_{"/proc/self/exe", tool.name, "--json"} {
    const Json properties = properties_of(tool);
    for (const auto& [key, value] : arguments.object()) {
      if (properties.find(key) == nullptr) {
        throw BadInput("usage", "there is no argument " + quote_start(key));
      }
    }
    std::filesystem::create_directory(files_);
    if (tool.gate == GateUse::kAsFolder) {
      if (!workplace.gate) throw BadInput("usage", "the server was started without --gate");
      words_.push_back(*workplace.gate);
      if (workplace.gate_pin) words_.push_back("--pin=" + *workplace.gate_pin);
    } else if (tool.gate == GateUse::kAsOption) {
      if (workplace.gate) words_.push_back("--gate=" + *workplace.gate);
      if (workplace.gate_pin) words_.push_back("--gate-pin=" + *workplace.gate_pin);
      words_.push_back("--cache=" + scratch_.path() + "/none");  // The user's is outside the root.
    }
    for (const Parameter& parameter : tool.parameters) {
      within(parameter.name, [&] { add(parameter, arguments); });
    }
  }

  Finished run() const { return Program{.words = words_, .folder = files_}.run(); }

 private:
  static const std::string& word_in(const Json& value) {
    const std::string& text = value.string();
    if (text.empty() || text.find('\0') != text.npos) {
      throw BadInput("usage", "it is empty, or holds a NUL");
    }
    return text;
  }

  void add_word(const Parameter& parameter, const std::string& word) {
    words_.push_back(parameter.option.empty() ? word : parameter.option + '=' + word);
  }

  void add_path(const Parameter& parameter, const Json& path) {
    add_word(parameter, "./" + root_.copy(word_in(path), files_, bytes_left_));
  }

  void add(const Parameter& parameter, const Json& arguments) {
    const Json* value = arguments.find(parameter.name);
    if (const Json* text = arguments.find(parameter.name + "_text")) {
      if (value != nullptr) throw BadInput("usage", "give its path or its text, not both");
      write_file(scratch_.path() + '/' + parameter.name, text->string());
      add_word(parameter, "../" + parameter.name);
    } else if (value == nullptr) {
      if (parameter.is_required) throw BadInput("usage", "it is missing");
    } else if (parameter.kind == Kind::kFile) {
      add_path(parameter, *value);
    } else if (parameter.kind == Kind::kPaths) {
      for (const Json& path : value->array()) add_path(parameter, path);
    } else if (parameter.kind == Kind::kFlag) {
      if (value->boolean()) words_.push_back(parameter.option);
    } else {
      add_word(parameter, parameter.kind == Kind::kName ? gate::require_name(value->string())
                                                        : word_in(*value));
    }
  }

  const Root& root_;
  ScratchFolder scratch_;
  std::string files_ = scratch_.path() + "/root";
  size_t bytes_left_ = kMaxFileSize;
  Words words_;
};

}  // namespace

Json::Object list_tools() {
  Json::Array described;
  std::ranges::transform(tools(), std::back_inserter(described), describe);
  return Json::Object{{"tools", std::move(described)}};
}

Json call_tool(const std::string& name, const Json& arguments, const Workplace& workplace) {
  const auto tool = std::ranges::find(tools(), name, &Tool::name);
  if (tool == tools().end()) throw BadInput("usage", "there is no tool " + quote_start(name));
  try {
    const Call call(*tool, arguments, workplace);
    const Json* part = arguments.find("part");
    const std::string path = part == nullptr ? "" : within("part", [&] { return part->string(); });
    return reply_of(call.run(), path);
  } catch (const CannotDecide& error) {
    return reply_of({3, "", printable(error.what())});
  } catch (const std::exception& error) {
    return reply_of({2, "", printable(error.what())});
  }
}

}  // namespace verbatim::mcp
