#include "review/meaning.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/escape.h"
#include "policy/finding_types.h"
#include "policy/harden/known_rules.h"
#include "policy/harden/versions.h"
#include "policy/model/policy_data.h"
#include "policy/regex/regex.h"
#include "policy/rego/value_json.h"
#include "policy/values.h"
#include "review/document_audit.h"
#include "review/usual.h"

namespace verbatim::review {
namespace {

namespace audit = policy::audit;
namespace model = policy::model;
using policy::Effect;
using policy::FindingType;
using rego::Value;
using enum Fact::Usual;

constexpr std::string_view kImagePath = R"(OCI.Annotations."io.kubernetes.cri.image-name")";

constexpr std::string_view kNamePath = R"(OCI.Annotations."io.kubernetes.cri.container-name")";

// What people call a part of policy_data. Any other goes by its path, so none is left out.
constexpr std::pair<std::string_view, std::string_view> kLabels[] = {
    {kImagePath, "image"},
    {"OCI.Process.Args", "command"},
    {"OCI.Process.Cwd", "working directory"},
    {"OCI.Process.User.UID", "user id"},
    {"OCI.Process.User.GID", "group id"},
    {"OCI.Process.User.AdditionalGids", "other group ids"},
    {"OCI.Process.NoNewPrivileges", "no new privileges"},
    {"OCI.Root.Readonly", "read-only root"},
    {"OCI.Mounts[]", "mount"},
    {"OCI.Linux.MaskedPaths[]", "masked path"},
    {"OCI.Linux.ReadonlyPaths[]", "read-only path"},
    {"exec_commands[]", "exec command"},
    {"request_defaults.ExecProcessRequest.allowed_commands[]", "exec command, in any container"},
    {"request_defaults.ExecProcessRequest.commands[]", "exec command line, in any container"},
    {"request_defaults.ExecProcessRequest.regex[]", "exec pattern, in any container"},
    {"request_defaults.CreateContainerRequest.allow_env_regex[]", "pattern for more variables"},
};

// Lists that read better on one line than with a line for each item.
constexpr std::string_view kWholeLists[] = {"args", "OCI.Process.Args",
                                            "OCI.Process.User.AdditionalGids",
                                            "common.default_caps", "common.privileged_caps"};

std::string label_of(const std::string& path) {
  for (const auto& [known, label] : kLabels) {
    if (known == path) return std::string(label);
  }
  // The dot keeps a key of the proposer's choice from reading as one of the labels.
  return '.' + path;
}

std::string path_to(const std::string& path, const Value& key) {
  const std::string_view text = policy::text_of(key);
  const bool is_plain = !text.empty() && std::ranges::all_of(text, [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
  });
  return (path.empty() ? "" : path + '.') + (is_plain ? std::string(text) : rego::to_json(key));
}

bool is_list_of_texts(const Value& value) {
  return value.is(Value::Type::kArray) && policy::texts_of(value).size() == value.values().size();
}

bool puts_policy_in_doubt(FindingType type) {
  return effect_of(type) == Effect::kVoidsPolicy || effect_of(type) == Effect::kMayVoidPolicy;
}

// Lists every part of one container's data, or of the data beside the containers.
class FactLister {
 public:
  FactLister(const model::PolicyData& data, const audit::Report& report,
             std::optional<size_t> container)
      : data_(data), report_(report), container_(container) {
    if (container)
      scope_ = data.containers.at(*container).is_pause ? Scope::kPause : Scope::kContainer;
    is_in_doubt_ = std::ranges::any_of(report.findings, [&](const audit::Finding& finding) {
      return puts_policy_in_doubt(finding.type()) &&
             (!finding.container || finding.container == container);
    });
  }

  Topic list(std::string heading, const Value& value) && {
    missing_ = usual_fields(scope_);
    add(value, "");
    return {std::move(heading), std::move(facts_), std::move(missing_)};
  }

 private:
  void add(const Value& value, const std::string& path) {
    missing_.erase(path);
    if (path == "OCI.Process.Env" && is_list_of_texts(value)) return add_variables(value);
    if (path == "OCI.Process.Capabilities" && value.is(Value::Type::kObject) &&
        std::ranges::all_of(value.values(), is_list_of_texts)) {
      return add_capabilities(value);
    }
    if (value.values().empty() || std::ranges::count(kWholeLists, path) > 0) {
      add_whole(value, path, usual_as(kSetting, path, value));
    } else if (value.is(Value::Type::kObject)) {
      for (const auto& [key, member] : value.members()) add(member, path_to(path, key));
    } else {
      const Fact::Usual whole = usual_as(kSetting, path, value);
      const std::string each = path + "[]";
      for (const Value& item : value.values()) {
        add_whole(item, each, path == "OCI.Mounts" ? usual_as(kMount, each, item) : whole);
      }
    }
  }

  Fact::Usual usual_as(Fact::Usual kind, std::string_view path, const Value& value) const {
    return is_usual(scope_, path, value) ? kind : kNo;
  }

  void add_whole(const Value& value, const std::string& path, Fact::Usual usual) {
    const bool is_text = value.is(Value::Type::kString);
    Fact fact = {label_of(path), is_text ? std::string(value.as_string()) : rego::to_json(value),
                 is_text};
    // The heading has it.
    const bool is_name = container_ && path == kNamePath && is_text &&
                         fact.value == data_.containers[*container_].name;
    fact.usual = is_name ? kSetting : usual;
    if (path == kImagePath) fact.remark = pin_of_image();
    facts_.push_back(std::move(fact));
  }

  void add_variables(const Value& list) {
    for (const Value& item : list.values()) {
      const std::string_view entry = item.as_string();
      const std::string_view name = policy::variable_name(entry);
      const audit::Pin pin = pin_of(name);
      const bool is_trimmed = policy::is_trimmed(entry);
      const audit::Pin plain =
          report_.rules->are_understood() ? audit::Pin::kExact : audit::Pin::kUnknown;
      facts_.push_back({(name == entry ? "entry without = " : "variable ") + quote(name),
                        std::string(policy::variable_value(entry)), true,
                        remark_on(pin) + (is_trimmed ? "; the stock agent trims it" : ""),
                        pin == plain && !is_trimmed,
                        usual_as(kSetting, "OCI.Process.Env[]", item)});
    }
  }

  // With genpolicy's placeholders expanded, so that a longer default list shows where it applies.
  void add_capabilities(const Value& sets) {
    std::map<std::string, std::set<std::string>> sets_by_capability;
    for (const auto& [set, list] : sets.members()) {
      for (const std::string& name : data_.common.capabilities_in(list)) {
        sets_by_capability[name].insert(path_to("", set));
      }
    }
    for (const auto& [name, names] : sets_by_capability) {
      facts_.push_back({"capability " + quote(name), fmt::format("{}", fmt::join(names, ", "))});
      if (is_usual_capability(name, facts_.back().value)) facts_.back().usual = kCapability;
    }
  }

  // A review claims enforcement only here and in remark_on(), and each claim is the audit's.
  std::string pin_of_image() const {
    if (container_ && !report_.containers.at(*container_).parts.empty()) {
      const audit::Pin pin = report_.containers[*container_].parts[0].pin;
      if (pin == audit::Pin::kAny) return "NOT ENFORCED: any image passes";
      if (pin == audit::Pin::kExact) return "enforced: this image";
    }
    return "not known to be enforced";
  }

  audit::Pin pin_of(std::string_view name) const {
    audit::Pin pin = audit::Pin::kUnknown;
    if (container_ && *container_ < report_.containers.size() && !is_in_doubt_) {
      for (const audit::Variable& variable : report_.containers[*container_].variables) {
        if (variable.name == name) pin = variable.pin;
      }
    }
    return pin;
  }

  std::string remark_on(audit::Pin pin) const {
    const auto enforced = [&](std::string_view what) {
      const bool is_required = report_.rules->hardening != policy::Hardening::kNone;
      return fmt::format("enforced at creation: {}{}", what,
                         is_required ? "" : ", unless left out");
    };
    switch (pin) {
      case audit::Pin::kExact:
        return enforced("these bytes");
      case audit::Pin::kOneOf:
        return enforced("any listed value");
      case audit::Pin::kShape:
        return enforced("only a shape");
      case audit::Pin::kAny:
        return "NOT ENFORCED: the host chooses the value";
      case audit::Pin::kUnknown:
        break;
    }
    return "not known to be enforced";
  }

  const model::PolicyData& data_;
  const audit::Report& report_;
  std::optional<size_t> container_;
  Scope scope_ = Scope::kPod;
  bool is_in_doubt_;
  std::vector<Fact> facts_;
  std::set<std::string_view> missing_;
};

void add_data(const model::PolicyData& data, const audit::Report& report, Meaning& meaning) {
  Value rest = data.listed;
  if (data.has_container_list) {
    std::map<std::string, size_t> counts;
    for (const model::Container& container : data.containers) {
      std::string heading = "Container " + quote(container.name);
      if (const size_t count = ++counts[heading]; count > 1) heading += fmt::format(" #{}", count);
      meaning.topics.push_back(
          FactLister(data, report, container.index).list(heading, container.listed));
    }
    rest = policy::with(rest, {"containers"}, {});
  }
  if (!rest.values().empty()) {
    meaning.topics.push_back(FactLister(data, report, {}).list("Data for the whole pod", rest));
  }
}

// Only a few ways of reading the list are known to ignore its order. A "|" may start a list of the
// rules' own, which would keep it.
bool may_depend_on_order(std::string_view rules) {
  static const auto kBlind = regex::Regex::compile(
      R"(policy_data := \.\.\.|policy_data\.(?:common|request_defaults|sandbox)\b|)"
      R"((?:some|every) \w+ in policy_data\.containers\s|policy_data\.containers\[_\])");
  static const auto kMention = regex::Regex::compile(R"(policy_data|\bdata\b|\|)");
  return kMention->find_all(rules, rules.size()).size() >
         kBlind->find_all(rules, rules.size()).size();
}

// The whole of policy_data, and where the rules could tell, the order of its containers.
void add_form(const model::PolicyData& data, Meaning& meaning) {
  meaning.data = data.listed;
  if (!data.has_container_list || data.containers.size() < 2) return;
  if (meaning.has_known_rules || !may_depend_on_order(meaning.rules_text)) {
    const auto listed = data.listed["containers"].values();
    const std::multiset<Value> sorted(listed.begin(), listed.end());
    meaning.data =
        policy::with(data.listed, {"containers"}, Value::array({sorted.begin(), sorted.end()}));
    return;
  }
  Topic topic = {"Order of the containers, which these rules may use"};
  for (const model::Container& container : data.containers) {
    topic.facts.push_back({"container", container.name, true});
  }
  meaning.topics.push_back(std::move(topic));
}

// What the agent does with a request for which no rule holds.
Topic defaults_of(const rego::Outline& outline) {
  Topic topic = {.heading = "Defaults, where no other rule applies", .is_of_rules = true};
  for (const rego::ast::Rule& rule : outline.module().rules) {
    if (rule.kind != rego::RuleKind::kDefault || !rule.value || !rule.value->is_literal()) continue;
    topic.facts.push_back({quote(dotted_name(rule.head)), rego::to_json(rule.value->value)});
  }
  return topic;
}

// All that the added rules are made from, beside policy_data. They say no more than this.
Topic hardening_of(const policy::Recognition& recognition) {
  Topic topic = {"Hardening"};
  if (recognition.version != nullptr) {
    topic.facts.push_back({"version", std::to_string(recognition.version->number)});
  }
  policy::Manifest manifest = recognition.manifest;
  if (const auto& guard = recognition.guard) {
    for (const auto opening : guard->allowed)
      topic.facts.push_back({"--allow", std::string(name_of(opening))});
    if (guard->refuses_trimmed) topic.facts.push_back({"--refuse-trimmed", "true"});
    manifest = guard->manifest;
  }
  if (!manifest) return topic;
  // The order of init containers is enforced, and that of the others is not.
  using Role = model::DeclaredContainer::Role;
  std::ranges::stable_sort(manifest->containers, {}, [](const model::DeclaredContainer& container) {
    return container.role == Role::kMain ? std::optional(container.name) : std::nullopt;
  });
  const Json declared = to_json(manifest);
  for (const auto& [key, value] : declared.object()) {
    const std::string label = "the manifest's " + key;
    for (const Json& item : value.is_array() ? value.array() : Json::Array(1, value)) {
      topic.facts.push_back({label, item.dump()});
    }
  }
  return topic;
}

void add_policy(const std::string& text, const audit::Report& report, Meaning& meaning) {
  const rego::Outline outline{rego::Policy(text)};
  const policy::RecognisedRules& rules = *report.rules;
  const policy::Recognition recognition = rules.hardening == policy::Hardening::kNone
                                              ? policy::Recognition{rules}
                                              : policy::recognise_with_version(outline);
  const rego::Outline& stock = recognition.stock ? *recognition.stock : outline;
  meaning.has_known_rules = rules.name.has_value();
  meaning.is_understood = rules.are_understood();
  meaning.rules = describe(rules) + (rules.name ? "" : " " + policy::rules_fingerprint(stock));
  meaning.rules_text = stock.text();
  meaning.topics.push_back(hardening_of(recognition));
  if (const rego::ast::Rule* rule = policy::data_rule_of(stock)) {
    const size_t begin = rule->value->where.begin;
    meaning.rules_text.replace(begin, rule->value->where.end - begin, "...");
    const model::PolicyData data(stock.policy());
    add_data(data, report, meaning);
    add_form(data, meaning);
  }
  meaning.topics.push_back(defaults_of(stock));
  std::erase_if(meaning.topics, [](const Topic& topic) { return topic.facts.empty(); });
}

void add_findings(const audit::Report& report, Meaning& meaning) {
  for (const audit::Finding& finding : report.findings) {
    const audit::FindingKind& kind = *finding.kind;
    const std::string place =
        finding.container ? " in " + quote(report.containers.at(*finding.container).name) : "";
    meaning.findings.push_back({&kind,
                                fmt::format("{} {}{}: {}: {}", name_of(kind.severity), kind.id,
                                            place, kind.summary, finding.detail),
                                key_of(report, finding, "")});
  }
  std::ranges::sort(meaning.findings);
}

}  // namespace

Meaning meaning_of(const initdata::Source& source, audit::ContainerMemory& memory) {
  const audit::Report report = audit_document(source, {.memory = &memory});
  Meaning meaning = {.rules = "NO POLICY: the guest image's own applies",
                     .other_entries = source.data.value_or(initdata::Entries())};
  meaning.other_entries.erase(std::string(initdata::kPolicyKey));
  if (source.policy) add_policy(*source.policy, report, meaning);
  add_findings(report, meaning);
  return meaning;
}

}  // namespace verbatim::review
