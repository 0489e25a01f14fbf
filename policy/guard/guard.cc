// The agent asks for a rule by its request's name. So every rule of such a name is renamed, and the
// guard's rule of that name asks it in turn. A kind of request that the guard does not know is left
// with no rule, and the agent refuses it.
//
// The old rules share a package with the guard, so they could also define a word that it uses, such
// as `count`. Those are renamed too. Renaming every use of a word changes nothing that they do.

#include "policy/guard/guard.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/escape.h"
#include "base/text.h"
#include "policy/guard/facts.h"
#include "policy/harden/known_rules.h"
#include "policy/harden/rego_text.h"
#include "policy/policy_data.h"
#include "policy/rego/evaluator.h"
#include "policy/values.h"

namespace verbatim::policy::guard {
namespace {

using rego::Outline;
using rego::ast::Term;

constexpr std::string_view kRules =
#include "policy/guard/guard.rego.inc"
    ;
constexpr std::string_view kHeading = "# Added by `verbatim harden --strict`.\n";
constexpr std::string_view kRenamed = "unguarded_";
constexpr std::string_view kOwn = "strict_";
constexpr std::string_view kSettings = "strict_settings";

struct Entry {
  std::string_view request;
  std::string_view fault;   // The guard's rule that objects, if there is one.
  std::string_view change;  // To the guard's state.
  std::optional<Opening> needs;
};

// docs/reference/strict.md says why each request without a fault is left to the old rules.
constexpr Entry kEntries[] = {
    {"CreateSandboxRequest", "strict_sandbox_fault", R"({"pod_id": input.sandbox_id})"},
    {"CreateContainerRequest", "strict_create_fault", "strict_after_create"},
    {"StartContainerRequest", "strict_start_fault", "strict_after_start"},
    {"RemoveContainerRequest", "strict_remove_fault", "strict_after_remove"},
    {"ExecProcessRequest", "strict_exec_fault"},
    {"CopyFileRequest", "strict_copy_fault"},
    {"UpdateContainerRequest", "strict_update_fault"},
    {"UpdateEphemeralMountsRequest", "strict_remount_fault"},
    {.request = "ReadStreamRequest", .needs = Opening::kLogs},
    {.request = "GetDiagnosticDataRequest", .needs = Opening::kLogs},
    {.request = "WriteStreamRequest", .needs = Opening::kStreamWrite},
    {"AddARPNeighborsRequest"},
    {"CloseStdinRequest"},
    {"DestroySandboxRequest"},
    {"GetMetricsRequest"},
    {"GetOOMEventRequest"},
    {"GuestDetailsRequest"},
    {"ListInterfacesRequest"},
    {"ListRoutesRequest"},
    {"MemHotplugByProbeRequest"},
    {"OnlineCPUMemRequest"},
    {"PauseContainerRequest"},
    {"RemoveStaleVirtiofsShareMountsRequest"},
    {"ReseedRandomDevRequest"},
    {"ResumeContainerRequest"},
    {"SignalProcessRequest"},
    {"StatsContainerRequest"},
    {"TtyWinResizeRequest"},
    {"UpdateInterfaceRequest"},
    {"UpdateRoutesRequest"},
    {"WaitProcessRequest"},
};

bool is_request_name(std::string_view name) {
  return std::isupper(static_cast<unsigned char>(name.at(0))) != 0 && name.find('_') == name.npos;
}

template <typename Visit>
void each_word(const Term& term, const Visit& visit);

template <typename Visit>
void each_word(const rego::ast::Query& query, const Visit& visit) {
  for (const rego::ast::Statement& statement : query) {
    for (const Term& variable : statement.variables) each_word(variable, visit);
    each_word(statement.term, visit);
    each_word(statement.body, visit);
  }
}

template <typename Visit>
void each_word(const Term& term, const Visit& visit) {
  if (term.is(Term::Kind::kVariable)) visit(term.name);
  for (const Term& part : term.parts) each_word(part, visit);
  if (term.query) each_word(*term.query, visit);
}

// Each name of a rule, variable or function. The views are into the policy's text.
template <typename Visit>
void each_word(const Outline& outline, const Visit& visit) {
  for (const rego::ast::Rule& rule : outline.module().rules) {
    each_word(rule.head, visit);
    for (const Term& parameter : rule.parameters) each_word(parameter, visit);
    if (rule.value && !rule.value->is_constant) each_word(*rule.value, visit);
    for (const rego::ast::Alternative& alternative : rule.alternatives) {
      if (alternative.value) each_word(*alternative.value, visit);
      each_word(alternative.query, visit);
    }
  }
}

const std::set<std::string, std::less<>>& words_of_the_guard() {
  static const auto kWords = [] {
    std::set<std::string, std::less<>> words;
    const Outline outline(rego::Policy(fmt::format("package p\nstrict_pod := {{}}\n{}", kRules)));
    each_word(outline, [&](std::string_view word) { words.emplace(word); });
    return words;
  }();
  return kWords;
}

[[noreturn]] void refuse_layout(const std::string& cause) {
  throw CannotDecide("layout_unsupported", "the guard cannot be added to these rules: " + cause);
}

void require_plain_module(const Outline& outline) {
  if (outline.policy().package() != "data.agent_policy")
    refuse_layout("their package is not Kata's");
  if (data_rule_of(outline) == nullptr)
    refuse_layout("they have no policy_data as genpolicy writes it");
  for (const rego::ast::Import& import : outline.module().imports) {
    const std::string path = rego::ast::dotted_name(import.path);
    if (!import.has_alias && (path.starts_with("future.") || path == "rego.v1" || path == "input"))
      continue;
    refuse_layout("they import " + quote_start(path));
  }
}

std::set<std::string_view> rules_to_rename(const Outline& outline) {
  std::set<std::string_view> names;
  for (const rego::ast::Rule& rule : outline.module().rules) {
    const std::string_view name = rego::ast::root_of(rule.head).name;
    if (name.empty() || name == "input" || name == "data")
      refuse_layout("they define input or data");
    if (is_request_name(name) || name.starts_with(kOwn) || words_of_the_guard().contains(name)) {
      names.insert(name);
    }
  }
  return names;
}

std::string stream_fault(const Entry& entry, const Settings& settings) {
  if (!entry.needs || settings.allows(*entry.needs)) return "";
  return fmt::format("stream: this needs --allow {}", name_of(*entry.needs));
}

std::string entry_rules(const std::set<std::string_view>& renamed, const Settings& settings) {
  std::string text = fmt::format(
      "\n# ---- What the agent asks\n\n{} := false\n\nSetPolicyRequest := false\n", kAllowFailures);
  for (const Entry& entry : kEntries) {
    if (!renamed.contains(entry.request)) continue;
    const std::string closed = stream_fault(entry, settings);
    const std::string fault = closed.empty() ? std::string(entry.fault) : Json(closed).dump();
    text += fmt::format("\ndefault {0} := false\n\n{0} := strict_answer({1}{0}, {2}){3}\n",
                        entry.request, kRenamed, entry.change.empty() ? "{}" : entry.change,
                        fault.empty() ? "" : " if {\n    strict_passes(" + fault + ")\n}");
  }
  return text;
}

Json to_json(const Settings& settings) {
  Json::Array allowed;
  for (const Opening opening : settings.allowed) allowed.emplace_back(name_of(opening));
  return Json::Object{{"version", kVersion},
                      {"allow", std::move(allowed)},
                      {"refuse_trimmed", settings.refuses_trimmed},
                      {"manifest", to_json(settings.manifest)}};
}

Settings settings_from(const Json& json) {
  Settings settings = {.refuses_trimmed = json.at("refuse_trimmed").boolean(),
                       .manifest = model::declared_pod_from(json.at("manifest"))};
  for (const Json& name : json.at("allow").array())
    settings.allowed.merge(openings_named(name.string()));
  return settings;
}

size_t offset_in(const Outline& outline, std::string_view word) {
  return static_cast<size_t>(word.data() - outline.text().data());
}

std::string guarded_text(const Outline& original, const model::PolicyData& data,
                         const Settings& settings) {
  const std::set<std::string_view> renamed = rules_to_rename(original);
  std::vector<TextEdit> edits;
  each_word(original, [&](std::string_view word) {
    if (word.starts_with(kRenamed)) refuse_layout("they already use the name " + quote_start(word));
    const size_t at = offset_in(original, word);
    if (renamed.contains(word)) edits.push_back({at, at, std::string(kRenamed)});
  });
  // Trustee reads all that follows `policy_data := ` as JSON, so that stays last.
  const size_t at = data_rule_of(original)->head.where.begin;
  edits.push_back(
      {at, at,
       fmt::format("{}{}\n# What the facts were made from, beside policy_data.\n{} := "
                   "{}\n\nstrict_pod := {}\n\n",
                   kHeading,
                   in_dialect(std::string(kRules) + entry_rules(renamed, settings),
                              original.policy().dialect()),
                   kSettings, as_rego(to_json(settings)), as_rego(facts_of(data, settings)))});
  return edited(original.text(), std::move(edits));
}

// A guess, which proves nothing until guarding it gives `outline` again.
std::string unguarded_text(const Outline& outline) {
  const size_t end = data_rule_of(outline)->head.where.begin;
  const size_t begin =
      std::min(outline.text().rfind(fmt::format("\n{}", kHeading), end), end - 1) + 1;
  std::vector<TextEdit> edits = {{begin, end}};
  each_word(outline, [&](std::string_view word) {
    const size_t at = offset_in(outline, word);
    if (word.starts_with(kRenamed)) edits.push_back({at, at + kRenamed.size()});
  });
  return edited(outline.text(), std::move(edits));
}

}  // namespace

Guarded with_guard(const Outline& original, const Settings& settings) {
  require_plain_module(original);
  const model::PolicyData data(original.policy());
  Guarded guarded = {guarded_text(original, data, settings), notes_on(data, settings)};
  try {
    const rego::Policy loaded(guarded.text, original.policy().dialect());
  } catch (const BadInput& error) {
    refuse_layout(std::string("the result would not load: ") + error.what());
  }
  return guarded;
}

std::optional<Found> find_guard(const Outline& outline) {
  if (outline.rule_named(kSettings) == nullptr || data_rule_of(outline) == nullptr)
    return std::nullopt;
  try {
    const rego::Dialect dialect = outline.policy().dialect();
    Found found = {settings_from(json_of(constant_of(outline.policy(), kSettings))),
                   Outline(rego::Policy(unguarded_text(outline), dialect))};
    const std::string again = with_guard(found.original, found.settings).text;
    if (again == outline.text() ||
        rules_fingerprint(Outline(rego::Policy(again, dialect))) == rules_fingerprint(outline)) {
      return found;
    }
  } catch (const Error& error) {
    if (error.reason() == "out_of_memory") throw;
  }
  return std::nullopt;
}

std::string objection_to(const rego::Policy& guarded, const Request& request,
                         const rego::Value& data) {
  const auto* entry = std::ranges::find(kEntries, request.kind, &Entry::request);
  if (entry == std::end(kEntries)) return "";
  if (entry->needs) {
    return stream_fault(*entry, settings_from(json_of(constant_of(guarded, kSettings))));
  }
  if (entry->fault.empty()) return "";
  const std::array<std::string_view, 2> path = {"agent_policy", entry->fault};
  return std::string(text_of(rego::Evaluator(guarded).query(path, request.body, data)));
}

}  // namespace verbatim::policy::guard
