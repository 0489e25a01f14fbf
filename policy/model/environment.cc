// The kubelet makes one entry for each name: `env` wins over `envFrom`, and both over Services.
// containerd puts the image's entries before those, so a name can come twice, and the agent keeps
// the last. CRI-O, and containerd for the names that it has defaults for, send only the last.
//
// genpolicy lists the image's entries, then the runtime's defaults with HOSTNAME last, then `env`
// and then `envFrom`. It lists no entry twice.

#include "policy/model/environment.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "policy/values.h"

namespace verbatim::policy::model {
namespace {

constexpr std::string_view kDefaultHostName = "HOSTNAME=$(host-name)";
constexpr std::string_view kDefaultTerminal = "TERM=xterm";

// None starts with a dash, which a program could take for an option.
constexpr std::string_view kName = "[A-Za-z0-9][A-Za-z0-9._-]*";
constexpr std::string_view kAddress = R"([0-9]{1,3}(?:\.[0-9]{1,3}){3}|[0-9a-f]*:[0-9a-f:]+)";
constexpr std::array<std::pair<std::string_view, std::string_view>, 8> kShapes = {{
    {"$(host-name)", kName},
    {"$(node-name)", kName},
    {kPodNamePlaceholder, "[a-z0-9][a-z0-9.-]*"},
    {kNamespacePlaceholder, "[a-z0-9][a-z0-9-]*"},
    {"$(pod-uid)", "[0-9a-f][0-9a-f-]*"},
    {"$(pod-ip)", kAddress},
    {"$(host-ip)", kAddress},
    {"$(resource-field)", "[0-9]+"},
}};

// One name's listed entries, by who sets them.
struct Origins {
  Texts image;
  Texts runtime;
  Texts pod;

  Texts all() const {
    Texts entries = image;
    entries.insert(entries.end(), runtime.begin(), runtime.end());
    entries.insert(entries.end(), pod.begin(), pod.end());
    return entries;
  }
};

std::map<std::string_view, Origins> origins_of(const Process& process) {
  const Texts& entries = process.environment;
  const auto last_default = std::ranges::find(entries, kDefaultHostName);
  std::map<std::string_view, Origins> origins;
  for (auto entry = entries.begin(); entry != entries.end(); ++entry) {
    const bool is_default =
        entry == last_default ||
        (process.terminal && entry + 1 == last_default && *entry == kDefaultTerminal);
    Origins& of_name = origins[variable_name(*entry)];
    Texts& own = is_default ? of_name.runtime : entry < last_default ? of_name.image : of_name.pod;
    own.push_back(*entry);
  }
  return origins;
}

// What the manifest says of one name. The last item wins.
using Items = std::vector<const DeclaredVariable*>;

std::map<std::string_view, Items> items_of(const DeclaredContainer* container) {
  std::map<std::string_view, Items> items;
  if (container == nullptr) return items;
  for (const auto* variables : {&container->env_from, &container->env}) {
    for (const DeclaredVariable& variable : *variables) items[variable.name].push_back(&variable);
  }
  return items;
}

Texts winners(const std::string& name, const Origins& origins, const Items& items,
              const DeclaredContainer* declared) {
  const Texts all = origins.all();
  if (items.empty() && origins.pod.empty()) {
    Texts entries = origins.runtime;
    if (!origins.image.empty()) entries.insert(entries.begin(), origins.image.back());
    return entries;
  }
  if (declared == nullptr) return origins.pod;
  const size_t in_env =
      static_cast<size_t>(std::ranges::count(declared->env, name, &DeclaredVariable::name));
  if (!items.empty() && items.back()->value &&
      std::ranges::count(all, name + "=" + *items.back()->value) > 0) {
    return {name + "=" + *items.back()->value};
  }
  if (origins.pod.empty()) return {all.back()};
  const bool has_rival = in_env > 0 && (items.size() > in_env || declared->has_unseen_source);
  if (!has_rival) return {origins.pod.back()};
  // `env` is listed first, unless its entry is the same as the image's.
  return in_env == 1 && origins.image.empty() ? Texts{origins.pod.front()} : all;
}

ExpectedVariable expected(const std::string& name, const Origins& origins, const Items& items,
                          const DeclaredContainer* declared) {
  ExpectedVariable variable = {.name = name,
                               .approved = winners(name, origins, items, declared),
                               .is_set_by_image = !origins.image.empty(),
                               .is_set_by_pod = !items.empty() || !origins.pod.empty()};
  const bool has_unseen = declared != nullptr && declared->has_unseen_source;
  const bool may_be_unseen_optional =
      declared != nullptr && declared->has_unseen_optional_source && !origins.pod.empty();
  const bool winner_is_optional =
      items.empty() ? may_be_unseen_optional : items.back()->is_optional;
  if (winner_is_optional) {
    variable.approved = origins.all();
    variable.may_be_absent = items.empty() || items.back()->may_be_absent;
    variable.is_optional = origins.image.empty() && origins.runtime.empty() &&
                           std::ranges::all_of(items, &DeclaredVariable::is_optional);
  }
  // Where the pod's own entries are not all known, it may be repeating the image's.
  variable.earlier = origins.image;
  if (!variable.is_set_by_pod && declared != nullptr && !has_unseen && variable.is_set_by_image) {
    variable.earlier.pop_back();
  }
  return variable;
}

bool is_reference_target(std::string_view name, const Container& container,
                         std::optional<std::string_view> from) {
  // Only earlier variables and plain ones count, so that no value is defined by itself.
  bool is_earlier = true;
  for (const ListedVariable& listed : container.process.variables) {
    is_earlier = is_earlier && listed.name != from;
    if (listed.name != name) continue;
    // The kubelet knows neither the image's variables nor the runtime's.
    if (std::ranges::count(container.process.environment, kDefaultHostName) > 0 &&
        origins_of(container.process)[name].pod.empty()) {
      break;
    }
    return is_earlier || std::ranges::none_of(listed.entries, [](const std::string& entry) {
             return entry.find("$(") != entry.npos;
           });
  }
  return is_service_variable(name);
}

}  // namespace

std::vector<ExpectedVariable> expected_variables(const Container& container,
                                                 const std::optional<DeclaredPod>& pod) {
  const DeclaredContainer* declared =
      pod && !container.is_pause ? pod->find(container.name) : nullptr;
  std::map<std::string_view, Origins> origins = origins_of(container.process);
  std::map<std::string_view, Items> items = items_of(declared);
  const bool knows_origins =
      declared != nullptr ||
      std::ranges::count(container.process.environment, kDefaultHostName) > 0;
  std::vector<ExpectedVariable> variables;
  for (const ListedVariable& listed : container.process.variables) {
    const std::string& name = listed.name;
    ExpectedVariable& variable =
        variables.emplace_back(expected(name, origins[name], items[name], declared));
    variable.yields_to_service =
        knows_origins && (!variable.is_set_by_pod || variable.is_optional) &&
        is_service_variable(name) &&
        (!pod || pod->has_service_links || name.starts_with("KUBERNETES_"));
    if (variable.yields_to_service) variable.earlier = origins[name].image;
  }
  return variables;
}

bool is_service_variable(std::string_view name) {
  if (name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != name.npos) return false;
  if (name.ends_with("_PORT") || name.ends_with("_SERVICE_HOST")) return true;
  const auto has = [&](std::string_view part) { return name.find(part, 1) != name.npos; };
  return has("_SERVICE_PORT_") || (has("_PORT_") && (has("_TCP") || has("_UDP") || has("_SCTP")));
}

std::string service_entries(bool has_service_links) {
  const std::string url = R"((?:tcp|udp|sctp)://(?:[0-9.]+|\[[0-9a-f:]+\]):[0-9]+)";
  const std::string address = "[0-9.]+|[0-9a-f]*:[0-9a-f:]+";
  return fmt::format(
      "{0}_(?:SERVICE_HOST=(?:{1})|SERVICE_PORT(?:_[A-Z0-9_]+)?=[0-9]+|PORT={2}|"
      "PORT_[0-9]+_(?:TCP|UDP|SCTP)(?:={2}|_PROTO=(?:tcp|udp|sctp)|_PORT=[0-9]+|_ADDR=(?:{1})))",
      has_service_links ? "[A-Z][A-Z0-9_]*" : "KUBERNETES", address, url);
}

std::string pattern_for_text(std::string_view text) {
  constexpr std::string_view kSpecial = R"(\.+*?()|[]{}^$)";
  std::string pattern;
  for (const char byte : text) {
    if (kSpecial.find(byte) != kSpecial.npos) pattern += '\\';
    pattern += byte;
  }
  return pattern;
}

std::vector<ValuePart> parts_of(std::string_view value, const Container& container,
                                std::optional<std::string_view> variable) {
  using enum ValuePart::Kind;
  std::vector<ValuePart> parts;
  const auto add_text = [&](std::string_view text) {
    if (parts.empty() || parts.back().kind != kText) parts.push_back({kText});
    parts.back().text += text;
  };
  for (const Piece& piece : pieces_of(value)) {
    if (piece.placeholder != nullptr) {
      parts.push_back({kPlaceholder, std::string(piece.text)});
      continue;
    }
    for (std::string_view rest = piece.text; !rest.empty();) {
      const std::string_view name =
          rest.starts_with("$(") ? rest.substr(2, rest.substr(0, 256).find(')') - 2) : "";
      if (!name.empty() && rest.size() > name.size() + 2 &&
          is_reference_target(name, container, variable)) {
        parts.push_back({kReference, std::string(name)});
        rest.remove_prefix(name.size() + 3);
        continue;
      }
      // Kata's rules make "$" of "$$" in an argument, and leave a variable as it is listed.
      const size_t size = rest.starts_with("$$") ? 2 : 1;
      add_text(rest.substr(0, variable ? size : 1));
      rest.remove_prefix(size);
    }
  }
  return parts;
}

bool is_free(const ValuePart& part, const Container& container) {
  const auto lacks_shape = [](const Piece& piece) {
    return piece.placeholder != nullptr &&
           std::ranges::count(kShapes, piece.text, &decltype(kShapes)::value_type::first) == 0;
  };
  if (part.kind != ValuePart::Kind::kReference) {
    return part.kind == ValuePart::Kind::kPlaceholder &&
           std::ranges::any_of(pieces_of(part.text), lacks_shape);
  }
  // A chain of references may end at any of the container's placeholders.
  const Texts& entries = container.process.environment;
  const auto has_free = [&](const std::string& entry) {
    return std::ranges::any_of(pieces_of(entry), lacks_shape);
  };
  return std::ranges::any_of(entries, has_free) &&
         std::ranges::any_of(entries, [&](const std::string& entry) {
           return variable_name(entry) == part.text && entry.find("$(") != entry.npos;
         });
}

std::string shape_of(const std::vector<ValuePart>& parts) {
  std::string pattern = "^";
  for (const auto& [kind, text] : parts) {
    const auto* shape = std::ranges::find(kShapes, text, &decltype(kShapes)::value_type::first);
    switch (kind) {
      case ValuePart::Kind::kText:
        pattern += pattern_for_text(text);
        break;
      case ValuePart::Kind::kPlaceholder:
        pattern += fmt::format("(?:{})", shape == kShapes.end() ? R"([^\x00]*)" : shape->second);
        break;
      case ValuePart::Kind::kReference:
        pattern += fmt::format(R"((?:[A-Za-z0-9._:/\[\]-]*|\$\({}\)))", pattern_for_text(text));
        break;
    }
  }
  return pattern + "$";
}

}  // namespace verbatim::policy::model
