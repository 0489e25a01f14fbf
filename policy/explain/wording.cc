// What is known of Kata here only words a cause. Which causes there are is the rules' answer.

#include "policy/explain/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/escape.h"
#include "base/utf8.h"
#include "policy/diagnosis/compare.h"
#include "policy/model/policy_data.h"
#include "policy/rego/value_json.h"
#include "policy/values.h"

namespace verbatim::policy {
namespace {

using diagnosis::Mismatch;
using diagnosis::PlacePointer;
using rego::Value;

constexpr size_t kMaxStatementShown = 120;
constexpr size_t kLongText = 40;
constexpr std::string_view kSimplyDiffers = "it differs from the policy's value";

// By the start of a field; the first that fits counts.
constexpr std::pair<std::string_view, std::string_view> kAdviceByField[] = {
    {"OCI.Version", "set oci_version in genpolicy's settings to the runtime's, and generate again"},
    {"OCI.Process.User",
     "set runAsUser, runAsGroup, fsGroup and supplementalGroups in the pod, and generate again"},
    {"OCI.Process.Args", "generate the policy again from the pod's present command and image"},
    {"OCI.Process.Capabilities",
     "generate again from the pod's present securityContext; default_caps is in genpolicy's "
     "settings"},
    {"OCI.Mounts",
     "generate again from the pod as admitted, with any volumes that a webhook adds; standard "
     "mounts are in genpolicy's settings"},
    {"OCI.Linux.Sysctl",
     "list the sysctl in the pod's securityContext or in genpolicy's settings, and generate again"},
    {"OCI.Annotations",
     "check that this is the pod's own policy; other annotations belong in genpolicy's settings"},
    {"storages",
     "generate again from the pod's present image and volumes, with the settings for this "
     "cluster's way of pulling images"},
    {"process.Args",
     "add this command to request_defaults.ExecProcessRequest.allowed_commands in genpolicy's "
     "settings, and generate again"},
    {"process.User", "run the command as the container's own user"},
    {"path", "add a pattern to request_defaults.CopyFileRequest in genpolicy's settings"},
    {"container_id", "name a container that this policy has let the host create"},
};

bool is_variable(const PlacePointer& field) {
  return field && field->parent && text_of(field->parent->key) == "Env" &&
         field->value.is(Value::Type::kString);
}

// The nearest way to admit a variable is often another variable that merely looks like it.
void compare_with_namesake(Mismatch& mismatch, const PlacePointer& container) {
  const std::string_view entry = mismatch.field->value.as_string();
  const std::string_view name = variable_name(entry);
  const bool is_named_by_pattern = mismatch.kind == Mismatch::Kind::kPattern &&
                                   mismatch.found == mismatch.field->value &&
                                   mismatch.agreeing > name.size();
  PlacePointer list = container;
  for (const std::string_view key : model::kEnvironmentPath) {
    list = diagnosis::part_of(list, Value::string(key));
  }
  const std::span<const Value> listed = list->value.values();
  // A listed entry that is refused all the same has failed some other test.
  if (!list->value.is(Value::Type::kArray) || std::ranges::count(listed, mismatch.field->value)) {
    return;
  }
  mismatch.found = mismatch.field->value;
  mismatch.other_fields.clear();
  for (size_t i = listed.size(); i-- > 0;) {
    if (utf8::trim(variable_name(text_of(listed[i]))) != utf8::trim(name)) continue;
    mismatch.kind = Mismatch::Kind::kDiffers;
    mismatch.wanted = listed[i];
    mismatch.wanted_from = diagnosis::part_of(list, Value::count(i));
    return;
  }
  if (is_named_by_pattern) return;
  mismatch.kind = Mismatch::Kind::kUnlisted;
  mismatch.wanted = {};
  mismatch.wanted_from = list;
}

// A key or a position that is like none of the policy's is simply an item too many.
void blame_item_for_key(Mismatch& mismatch) {
  if (diagnosis::is_near(mismatch.found, mismatch.wanted)) return;
  mismatch.kind = Mismatch::Kind::kUnlisted;
  mismatch.found = mismatch.field->parent->value[mismatch.field->key];
  mismatch.wanted = {};
}

std::string bytes_in_words(std::string_view bytes) {
  if (bytes == "\n") return R"(a newline ("\n"))";
  if (bytes == "\r") return R"(a carriage return ("\r"))";
  return (utf8::trim(bytes).empty() ? "the white space " : "") + quote_start(bytes);
}

std::string difference_of_texts(std::string_view found, std::string_view wanted) {
  auto start = static_cast<size_t>(std::ranges::mismatch(found, wanted).in1 - found.begin());
  while (start > 0 && start < found.size() && utf8::is_continuation(found[start])) --start;
  std::string_view extra = found.substr(start);
  std::string_view lacking = wanted.substr(start);
  auto end = static_cast<size_t>(
      std::mismatch(extra.rbegin(), extra.rend(), lacking.rbegin(), lacking.rend()).first -
      extra.rbegin());
  while (end > 0 && utf8::is_continuation(extra[extra.size() - end])) --end;
  extra.remove_suffix(end);
  lacking.remove_suffix(end);

  // Plain characters in place of others need no pointing out, unless they hide in a long value.
  const bool is_plain = utf8::is_ascii(extra) && utf8::is_ascii(lacking) &&
                        !utf8::trim(extra).empty() && !utf8::trim(lacking).empty();
  if (start + end == 0 || (is_plain && start + end < kLongText)) return std::string(kSimplyDiffers);
  const std::string where = end == 0     ? "at the end"
                            : start == 0 ? "at the start"
                                         : fmt::format("after byte {}", start);
  if (extra.empty()) return fmt::format("the request lacks {} {}", bytes_in_words(lacking), where);
  if (lacking.empty()) return fmt::format("the request adds {} {}", bytes_in_words(extra), where);
  return fmt::format("the request has {} for {} {}", bytes_in_words(extra), bytes_in_words(lacking),
                     where);
}

// The first scalar that only `list` has.
std::optional<std::string> item_only_in(const Value& list, const Value& other) {
  const Value others = Value::set({other.values().begin(), other.values().end()});
  for (const Value& item : list.values()) {
    if (item.is_collection() || others[item].is_defined()) continue;
    return item.is(Value::Type::kString) ? quote_start(item.as_string()) : rego::to_json(item);
  }
  return std::nullopt;
}

std::string difference_of_lists(const Mismatch& mismatch) {
  const auto added = item_only_in(mismatch.found, mismatch.wanted);
  const auto lacking = item_only_in(mismatch.wanted, mismatch.found);
  if (added && !lacking) return "the request adds " + *added;
  if (lacking && !added) return "the request lacks " + *lacking;
  return mismatch.is_of_size ? "it has another number of items than the policy wants"
                             : std::string(kSimplyDiffers);
}

std::string difference_in_words(const Mismatch& mismatch) {
  const Value& found = mismatch.found;
  const Value& wanted = mismatch.wanted;
  if (found.is_collection() && wanted.is_collection()) return difference_of_lists(mismatch);
  if (!found.is(Value::Type::kString) || !wanted.is(Value::Type::kString)) {
    return std::string(kSimplyDiffers);
  }
  if (variable_value(wanted.as_string()).find("$(") != std::string_view::npos) {
    return "the rules do not take this value for the policy's placeholder";
  }
  return difference_of_texts(found.as_string(), wanted.as_string());
}

std::string problem_of(const Mismatch& mismatch) {
  using enum Mismatch::Kind;
  switch (mismatch.kind) {
    case kDiffers:
      return difference_in_words(mismatch);
    case kPattern: {
      const std::string_view rest = text_of(mismatch.found).substr(mismatch.agreeing);
      if (mismatch.agreeing == 0) return "it does not match the policy's pattern";
      if (rest.empty()) return "it ends before the policy's pattern does";
      return "it stops matching the policy's pattern at " + bytes_in_words(rest);
    }
    case kMissing:
      return "the request has no such field";
    case kLacks:
      return "it lacks an item that the policy requires";
    case kUnlisted:
      return is_variable(mismatch.field) ? "the policy neither lists it nor has a pattern for it"
                                         : "nothing in the policy admits it";
    case kUnmet:
      return mismatch.is_of_size ? "the rule does not take this number of items"
                                 : "the rule does not take this value";
    case kPolicy:
      break;
  }
  return "the policy's own settings or state rule this out, whatever the request says";
}

std::string advice_on_variable(const Mismatch& mismatch) {
  if (mismatch.kind != Mismatch::Kind::kDiffers) {
    return "set the variable in the pod, or add a pattern for it to allow_env_regex in "
           "genpolicy's settings, and generate again";
  }
  if (utf8::trim(variable_value(text_of(mismatch.found))) ==
      utf8::trim(variable_value(text_of(mismatch.wanted)))) {
    return "only white space at an edge differs: give the pod the policy's exact bytes (in YAML, "
           "| keeps a final newline and |- drops it), or generate the policy again";
  }
  return "give the pod, its ConfigMap or its Secret the policy's value, or generate the policy "
         "again";
}

std::string advice_on(const Mismatch& mismatch, const Cause& cause) {
  if (mismatch.wanted_from && mismatch.wanted_from->root == diagnosis::Place::Root::kData) {
    return "this depends on the sandbox's earlier requests; check them, in the guest's policy log";
  }
  if (!mismatch.field) {
    return cause.wanted_from.starts_with("policy_data.request_defaults")
               ? "set this in request_defaults in genpolicy's settings, and generate again"
               : "only another policy can allow this request";
  }
  if (is_variable(mismatch.field)) return advice_on_variable(mismatch);
  if (mismatch.kind != Mismatch::Kind::kUnlisted && !cause.wanted_from.starts_with(kPolicyData)) {
    return "change what makes the runtime send this value, or else the rule itself";
  }
  for (const auto& [start, advice] : kAdviceByField) {
    if (cause.field.starts_with(start)) return std::string(advice);
  }
  return "make the pod agree with the policy, or generate the policy again from the pod as it is";
}

std::string item_name(const PlacePointer& field) {
  std::string_view name;
  if (is_variable(field)) name = variable_name(field->value.as_string());
  for (PlacePointer place = field; place && name.empty(); place = place->parent) {
    name = text_of(place->value["destination"]);
  }
  const std::string quoted = quote_start(name);
  const bool is_plain = quoted.size() == name.size() + 2 && name.find(' ') == name.npos;
  return is_plain && quoted.ends_with('"') ? std::string(name) : quoted;
}

std::string one_line(std::string_view statement) {
  size_t size = std::min({statement.find_first_of("\r\n"), statement.size(), kMaxStatementShown});
  while (size < statement.size() && utf8::is_continuation(statement[size])) ++size;
  return printable(statement.substr(0, size)) + (size < statement.size() ? " ..." : "");
}

// What the rules that `harden` adds ask for, which no setting of genpolicy's changes.
void word_hardened_rule(const Mismatch& mismatch, Cause& cause) {
  if (cause.rule == "verbatim_deliverable") {
    const bool is_trim = cause.statement.find("trim_space") != std::string::npos;
    cause.problem = is_trim ? "it has white space at an edge, which the agent would trim"
                            : "it has a NUL, or lacks a name or an \"=\"";
    cause.change = is_trim ? "remove it, or use the shim and harden without --refuse-trimmed"
                           : "remove the entry";
  } else if (cause.rule == "verbatim_fits" && mismatch.kind != Mismatch::Kind::kDiffers) {
    cause.change = "send a value of the placeholder's shape, which verbatim_shapes gives";
  } else if (cause.rule == "verbatim_environment" && mismatch.is_of_size && mismatch.field) {
    std::set<std::string_view> names;
    for (const Value& entry : mismatch.field->value.values()) {
      if (names.insert(variable_name(text_of(entry))).second) continue;
      cause.problem = quote_start(variable_name(text_of(entry))) + " comes twice";
      cause.found = entry;
      cause.wanted = {};
      cause.change =
          "a runtime sends it twice if the pod and its image both set it; harden the "
          "manifest again, without --hardening 1";
      break;
    }
  }
}

}  // namespace

Cause cause_of(Mismatch mismatch, const PlacePointer& container, const rego::Outline& outline) {
  if (container && is_variable(mismatch.field)) compare_with_namesake(mismatch, container);
  if (mismatch.field && mismatch.field->is_key) blame_item_for_key(mismatch);
  Cause cause{
      .field = mismatch.field ? mismatch.field->text() : "",
      .name = item_name(mismatch.field),
      .problem = problem_of(mismatch),
      .found = mismatch.found,
      .wanted = mismatch.wanted,
      .wanted_is_pattern = mismatch.kind == Mismatch::Kind::kPattern,
      .rule = printable(mismatch.statement.rule),
      .statement = one_line(mismatch.statement.text),
      .line = mismatch.statement.line,
  };
  if (PlacePointer from = mismatch.wanted_from) {
    if (mismatch.field && !from->value.is_defined() && from->parent) from = from->parent;
    cause.wanted_from = from->text();
    if (from->root == diagnosis::Place::Root::kRule)
      cause.wanted_line = outline.line_of(from->keys());
    if (!mismatch.field) cause.wanted = from->value;
  }
  for (const PlacePointer& field : mismatch.other_fields) {
    const std::string text = field->text();
    if (text != cause.field && std::ranges::count(cause.other_fields, text) == 0) {
      cause.other_fields.push_back(text);
    }
  }
  cause.change = advice_on(mismatch, cause);
  word_hardened_rule(mismatch, cause);
  return cause;
}

}  // namespace verbatim::policy
