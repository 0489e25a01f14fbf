#include "pss/classify/patch.h"

#include <fmt/core.h>

#include "base/escape.h"
#include "pss/check.h"

namespace verbatim::pss {
namespace {

using manifest::Path;

// The check that follows refuses most other values, but `baseline` lets some through.
bool tightens(const Setting& setting) {
  const std::string value = setting.value.dump();
  if (setting.field == "allowPrivilegeEscalation") return value == "false";
  if (setting.field == "runAsNonRoot") return value == "true";
  if (setting.field == "runAsUser") return number_in(value) > 0;
  if (setting.field == "seccompProfile.type") return value == R"("RuntimeDefault")";
  if (setting.field == "capabilities.add") return value == R"(["NET_BIND_SERVICE"])";
  if (setting.field != "capabilities.drop" || !setting.value.is_array()) return false;
  const Json::Array& names = setting.value.array();
  return std::ranges::all_of(names, &Json::is_string) &&
         is_among("ALL", Field(setting.value).texts());
}

// A value that is tight as such can still undo what the manifest chose.
std::optional<std::string> loosening(const Container& old, const Pod& before, const Pod& after) {
  const Container& container = *after.find_container(old.name);
  const SecurityContext& was = old.security;
  const SecurityContext& is = container.security;
  if (is.seccomp_type != was.seccomp_type &&
      (was.seccomp_type ? was.seccomp_type : before.security.seccomp_type) == "Localhost") {
    return "its own seccomp profile would be replaced";
  }
  if (names_bind_service(is.add) && !names_bind_service(was.add) &&
      (is_among("ALL", was.drop) || names_bind_service(was.drop))) {
    return "it would regain NET_BIND_SERVICE";
  }
  const std::optional<int64_t> user = run_as_user(old, before);
  if (user > 0 && user != run_as_user(container, after)) return "its runAsUser would be replaced";
  return std::nullopt;
}

// The kubelet refuses to start such a container, which no admission check would show.
std::optional<std::string> user_objection(const Container& old, const Pod& before, const Pod& after,
                                          const Image& image) {
  const Container& container = *after.find_container(old.name);
  const std::optional<int64_t> user = run_as_user(container, after);
  if (user != run_as_user(old, before) && user != image.safe_user && user != image.uid()) {
    return fmt::format("nobody has vouched for UID {}", user.value_or(0));
  }
  if (!must_be_non_root(container, after) || must_be_non_root(old, before)) return std::nullopt;
  if ((user ? user : image.uid()) > 0) return std::nullopt;
  return "runAsNonRoot needs a numeric USER that is not root, or a safe runAsUser";
}

}  // namespace

Path Setting::field_path() const {
  const Words keys = words_of(field, ".");
  return {keys.begin(), keys.end()};
}

Json json_of(const Patch& patch) {
  Json::Array settings;
  for (const auto& [container, field, value] : patch) {
    settings.emplace_back(
        Json::Object{{"container", container}, {"field", field}, {"value", value}});
  }
  return settings;
}

Patch read_patch(const Field& list) {
  Patch patch;
  for (const Field& item : list.items()) {
    patch.push_back({item["container"].text(), item["field"].text(), item["value"].json()});
  }
  return patch;
}

Path context_path(const Container& container) {
  return {"spec", std::string(container.list), container.index, "securityContext"};
}

std::vector<manifest::Edit> edits_of(const Patch& patch, const Pod& pod) {
  std::vector<manifest::Edit> edits;
  for (const Setting& setting : patch) {
    const Container* container = pod.find_container(setting.container);
    if (!container) {
      throw BadInput("no_container", "there is no container " + quote_start(setting.container));
    }
    edits.push_back({context_path(*container) + setting.field_path(), setting.value});
  }
  return edits;
}

Json patched(const Json& holder, const Patch& patch) {
  Json result = holder;
  for (const auto& [path, value] : edits_of(patch, read_pod(holder))) {
    result = manifest::with_value(result, path, value);
  }
  return result;
}

std::optional<std::string> objection_to(const Patch& patch, const Json& holder,
                                        const Images& images, Standard standard) {
  const Pod before = read_pod(holder);
  if (before.is_windows) return "these fields are for Linux, and the pod is for Windows";
  for (const Setting& setting : patch) {
    if (!before.find_container(setting.container)) {
      return "there is no container " + quote_start(setting.container);
    }
    if (!tightens(setting)) {
      return fmt::format("{} may not be set to {}", quote_start(setting.field),
                         quote_start(setting.value.dump()));
    }
  }
  const Pod after = read_pod(patched(holder, patch));
  for (const Container& container : before.containers) {
    const std::string name = "container " + quote_start(container.name);
    if (may_change_ownership(container, before, images)) return name + " may change ownership";
    if (const auto why = user_objection(container, before, after, image_of(container, images))) {
      return name + ": " + *why;
    }
    if (const auto why = loosening(container, before, after)) return name + ": " + *why;
    if (container.security.allow_privilege_escalation !=
        after.find_container(container.name)->security.allow_privilege_escalation) {
      if (const auto why = denial_of_execs(container, before)) return name + ": " + *why;
    }
  }
  const Violations left = check(after, standard);
  if (!left.empty()) return "the pod would still violate: " + printable(joined(texts_of(left)));
  return std::nullopt;
}

bool changes_policy(const Patch& patch) {
  return std::ranges::any_of(patch, [](const Setting& setting) {
    return !is_among(setting.field, {"runAsNonRoot", "seccompProfile.type"});
  });
}

bool names_bind_service(const Words& capabilities) {
  return is_among("NET_BIND_SERVICE", capabilities) ||
         is_among("CAP_NET_BIND_SERVICE", capabilities);
}

const Image& image_of(const Container& container, const Images& images) {
  static const Image unread{.source = "it was not among the images that were classified"};
  const auto found = images.find(container.image);
  return found == images.end() ? unread : found->second;
}

std::optional<int64_t> run_as_user(const Container& container, const Pod& pod) {
  return container.security.run_as_user ? container.security.run_as_user : pod.security.run_as_user;
}

bool must_be_non_root(const Container& container, const Pod& pod) {
  return container.security.run_as_non_root.value_or(pod.security.run_as_non_root == true);
}

std::optional<std::string> denial_of_execs(const Container& container, const Pod& pod) {
  if (!(pod.is_confidential() || pod.is_peer_pod) || container.exec_handlers.empty())
    return std::nullopt;
  return fmt::format(
      "{}under allowPrivilegeEscalation: false, a new policy would deny the exec of its {}, since "
      "Kata's Go runtime sends each exec without no-new-privileges",
      pod.is_confidential() ? "" : "the default init-data of peer pods may measure it, and ",
      joined(container.exec_handlers, " and "));
}

bool may_change_ownership(const Container& container, const Pod& pod, const Images& images) {
  if (!container.is_init()) return false;
  if (!container.ownership_commands.empty() || is_among("CHOWN", container.security.add)) {
    return true;
  }
  // Its script cannot be seen from here.
  if (!container.mounts_volumes) return false;
  if (const std::optional<int64_t> user = run_as_user(container, pod)) return user == 0;
  // That an image works as some UID does not show that it was not root when it prepared the volume.
  const Image& image = image_of(container, images);
  return image.is_root() || (!image.user && image.safe_user && !must_be_non_root(container, pod));
}

}  // namespace verbatim::pss
