#include "operations/declared_pod.h"

#include <algorithm>
#include <cctype>

#include "base/base64.h"
#include "base/escape.h"
#include "base/utf8.h"
#include "manifest/typed.h"

namespace verbatim::operations {
namespace {

using manifest::NodePointer;
using policy::model::DeclaredContainer;
using policy::model::DeclaredPod;
using policy::model::DeclaredVariable;
using Kind = manifest::Node::Kind;
using Role = DeclaredContainer::Role;

using Values = std::map<std::string, std::optional<std::string>>;

// Nothing where genpolicy may list other text than this.
std::optional<std::string> as_listed(std::string value) {
  if (value.find('$') != value.npos || utf8::replace_invalid(value) != value) return std::nullopt;
  return value;
}

NodePointer mapping_at(const NodePointer& holder, std::string_view key) {
  return holder ? holder->find(key, Kind::kMapping) : nullptr;
}

std::string text_at(const NodePointer& holder, std::string_view key) {
  const NodePointer value = holder ? holder->find(key, Kind::kScalar) : nullptr;
  return value ? value->text : "";
}

bool flag_at(const NodePointer& holder, std::string_view key, bool by_default = false) {
  const NodePointer value = holder->find(key, Kind::kScalar);
  if (!value) return by_default;
  const std::string typed = manifest::to_json(*value).dump();
  if (typed == "true" || typed == "false") return typed == "true";
  throw value->error("manifest_type", std::string(key) + " is neither true nor false");
}

std::vector<NodePointer> items_at(const NodePointer& holder, std::string_view key) {
  const NodePointer list = holder->find(key, Kind::kSequence);
  if (!list) return {};
  for (const NodePointer& item : list->children) {
    if (item->kind != Kind::kMapping) {
      throw item->error("manifest_type", "an item of " + std::string(key) + " is not a mapping");
    }
  }
  return list->children;
}

}  // namespace

class DeclaredPods::Reader {
 public:
  Reader(const Objects& objects, std::string namespace_name)
      : objects_(objects), namespace_(std::move(namespace_name)) {}

  DeclaredPod pod(const NodePointer& spec) const {
    DeclaredPod pod = {.has_service_links = flag_at(spec, "enableServiceLinks", true)};
    for (const NodePointer& item : items_at(spec, "initContainers")) {
      const bool is_sidecar = text_at(item, "restartPolicy") == "Always";
      pod.containers.push_back(container(item, is_sidecar ? Role::kSidecar : Role::kInit));
    }
    for (const NodePointer& item : items_at(spec, "containers")) {
      pod.containers.push_back(container(item, Role::kMain));
    }
    constexpr std::string_view kService = "Service/";
    for (auto each = objects_.lower_bound(std::string(kService));
         each != objects_.end() && each->first.starts_with(kService); ++each) {
      // The kubelet gives no variables for a Service without an address.
      const NodePointer service = mapping_at(each->second, "spec");
      if (!is_in_namespace(each->second) || text_at(service, "clusterIP") == "None" ||
          text_at(service, "type") == "ExternalName") {
        continue;
      }
      std::string& name = pod.services.emplace_back(each->first.substr(kService.size()));
      for (char& byte : name) {
        byte =
            byte == '-' ? '_' : static_cast<char>(std::toupper(static_cast<unsigned char>(byte)));
      }
    }
    return pod;
  }

 private:
  // kubectl fills in a missing namespace, so that may be any.
  bool is_in_namespace(const NodePointer& object) const {
    const std::string its_own = text_at(mapping_at(object, "metadata"), "namespace");
    return its_own.empty() || namespace_.empty() || its_own == namespace_;
  }

  // Of the ConfigMap or Secret that `reference` names, if that is in the file.
  std::optional<Values> values_of(const std::string& kind, const NodePointer& reference) const {
    const auto [first, last] = objects_.equal_range(kind + "/" + text_at(reference, "name"));
    const auto found =
        std::find_if(first, last, [&](const auto& each) { return is_in_namespace(each.second); });
    if (found == last) return std::nullopt;
    Values values;
    for (const std::string_view field : {"data", "stringData"}) {
      const NodePointer table = mapping_at(found->second, field);
      if (!table) continue;
      for (const auto& [key, node] : table->members()) {
        const bool is_encoded = kind == "Secret" && field == "data";
        values[key] = as_listed(
            is_encoded
                ? within(printable(found->first),
                         [&node = node] { return from_base64(without_line_breaks(node->text)); })
                : node->text);
      }
    }
    return values;
  }

  DeclaredVariable variable(const NodePointer& item) const {
    DeclaredVariable variable = {.name = text_at(item, "name")};
    const NodePointer from = mapping_at(item, "valueFrom");
    if (!from) variable.value = as_listed(text_at(item, "value"));
    for (const auto& [field, kind] :
         {std::pair("configMapKeyRef", "ConfigMap"), {"secretKeyRef", "Secret"}}) {
      const NodePointer reference = mapping_at(from, field);
      if (!reference) continue;
      const Values values = values_of(kind, reference).value_or(Values());
      const auto found = values.find(text_at(reference, "key"));
      if (found != values.end()) variable.value = found->second;
      variable.is_optional = flag_at(reference, "optional");
      variable.may_be_absent = variable.is_optional && found == values.end();
    }
    return variable;
  }

  DeclaredContainer container(const NodePointer& spec, Role role) const {
    DeclaredContainer container = {
        .name = text_at(spec, "name"), .role = role, .working_folder = text_at(spec, "workingDir")};
    for (const NodePointer& item : items_at(spec, "env")) container.env.push_back(variable(item));
    for (const NodePointer& item : items_at(spec, "envFrom")) {
      for (const auto& [field, kind] :
           {std::pair("configMapRef", "ConfigMap"), {"secretRef", "Secret"}}) {
        const NodePointer reference = mapping_at(item, field);
        if (!reference) continue;
        const bool is_optional = flag_at(reference, "optional");
        const std::optional<Values> values = values_of(kind, reference);
        container.has_unseen_source |= !values;
        container.has_unseen_optional_source |= !values && is_optional;
        for (const auto& [key, value] : values.value_or(Values())) {
          container.env_from.push_back(
              {.name = text_at(item, "prefix") + key, .value = value, .is_optional = is_optional});
        }
      }
    }
    return container;
  }

  const Objects& objects_;
  std::string namespace_;
};

DeclaredPods::DeclaredPods(const manifest::Manifest& manifest) {
  for (const manifest::Workload& workload : manifest.workloads) {
    workloads_.emplace(workload.full_name(), workload);
  }
  for (const auto& [kind, object] : manifest.other_objects) {
    if (kind != "ConfigMap" && kind != "Secret" && kind != "Service") continue;
    objects_.emplace(kind + "/" + text_at(mapping_at(object, "metadata"), "name"), object);
  }
}

std::optional<DeclaredPod> DeclaredPods::of(const initdata::Source& source) const {
  // Workloads with generateName may have the same name.
  const auto [first, last] = workloads_.equal_range(source.workload);
  const auto found = std::find_if(first, last, [&](const auto& each) {
    const NodePointer value = manifest::find_annotation(*each.second.pod, source.annotation);
    return value && value->text == source.annotation_value;
  });
  const NodePointer spec = found == last ? nullptr : mapping_at(found->second.pod, "spec");
  if (!spec) return std::nullopt;
  return Reader(objects_, found->second.namespace_name).pod(spec);
}

}  // namespace verbatim::operations
