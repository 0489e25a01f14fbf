// A patch is proposed only where it takes away what nobody asked for. What a manifest asks for by
// name, someone once needed: that is a privilege, or a question.

#include "pss/classify/rules.h"

#include <fmt/core.h>

#include "base/escape.h"

namespace verbatim::pss {
namespace {

constexpr int64_t kFirstUnprivilegedPort = 1024;

// What stands in the way of a patch. The first of these that occurs decides.
enum class Obstacle { kPrivilege, kPerson, kImage, kQuestion };

bool is_privilege(const Violation& violation, const Pod& pod) {
  if (violation.check == "restrictedVolumes") {
    return std::ranges::count(pod.volumes, "hostPath", &Volume::type) > 0;
  }
  if (violation.check.starts_with("capabilities")) {
    return std::ranges::any_of(pod.containers, [](const Container& container) {
      return !std::ranges::all_of(container.security.add, [](const std::string& name) {
        return is_baseline_capability(name) || name == "CAP_NET_BIND_SERVICE";
      });
    });
  }
  return is_among(violation.check,
                  {"hostNamespaces", "hostPathVolumes", "hostPorts", "privileged", "procMount",
                   "procMount_restricted", "sysctls", "windowsHostProcess"});
}

std::string evidence_for(std::string_view check) {
  if (check == "restrictedVolumes") return "whether a PersistentVolumeClaim can replace the volume";
  if (check == "hostProbesAndHostLifecycle") return "whether the probe can use the pod's address";
  return "why the manifest asks for this, or a run of the workload without it";
}

class Rules {
 public:
  Rules(const Record& record, const Images& images)
      : record_(record), images_(images), pod_(read_pod(record.pod)) {}

  Classification decide() {
    violations_ = check(pod_, record_.standard);
    for (const Violation& violation : violations_) {
      if (is_privilege(violation, pod_)) add(Obstacle::kPrivilege, printable(violation.text()));
    }
    if (!record_.unchecked.empty()) {
      Words notes = {"not checked: " + record_.unchecked};
      for (const std::string& reason : record_.reasons) notes.push_back(printable(reason));
      add(Obstacle::kPerson, joined(notes, "; "), "`pss inventory`, on a cluster that runs it");
      return result();
    }
    look_at_pod();
    for (const Container& container : pod_.containers) look_at(container);
    for (const Violation& left : check(read_pod(patched(record_.pod, patch_)), record_.standard)) {
      if (obstacles_.contains(Obstacle::kQuestion) && left.check.starts_with("runAs")) continue;
      add(Obstacle::kQuestion, printable(left.text()), evidence_for(left.check));
    }
    if (obstacles_.empty()) {
      if (const auto why = objection_to(patch_, record_.pod, images_, record_.standard)) {
        add(Obstacle::kPerson, *why, "a run of the workload with the patch");
      }
    }
    return result();
  }

 private:
  struct Notes {
    Words reasons;
    Words evidence;
  };

  void add(Obstacle obstacle, std::string reason, std::string evidence = "") {
    Notes& notes = obstacles_[obstacle];
    notes.reasons.push_back(std::move(reason));
    if (!evidence.empty() && !is_among(evidence, notes.evidence)) {
      notes.evidence.push_back(std::move(evidence));
    }
  }

  Classification result() const {
    if (obstacles_.empty()) {
      return {.category = Category::kManifestFix,
              .reason = "no container needs root, or asks for what the patch takes away",
              .patch = patch_};
    }
    const auto& [obstacle, notes] = *obstacles_.begin();
    return {.category = obstacle == Obstacle::kPrivilege ? Category::kNeedsPrivilege
                        : obstacle == Obstacle::kImage   ? Category::kImageFix
                                                         : Category::kUnknown,
            .reason = joined(notes.reasons, "; "),
            .evidence = joined(notes.evidence, "; "),
            .needs_person = obstacle == Obstacle::kPerson};
  }

  bool fails(std::string_view check) const {
    return std::ranges::count(violations_, check, &Violation::check) > 0;
  }

  void look_at_pod() {
    if (violations_.empty() || record_.members_differ) {
      add(Obstacle::kPerson, "what it owns has violations that its template lacks",
          "new pods after a rollout; if those differ too, the webhook or operator that makes them");
    }
    if (pod_.is_windows) {
      add(Obstacle::kPerson, "this is a Windows pod", "whether it works as ContainerUser");
    }
  }

  void look_at(const Container& container) {
    const std::string name = "container " + quote_start(container.name);
    if (may_change_ownership(container, pod_, images_)) {
      add(Obstacle::kPerson,
          container.ownership_commands.empty()
              ? fmt::format("init {} may change the ownership of a volume", name)
              : fmt::format("init {} runs {}", name, joined(container.ownership_commands)),
          "a person's decision on whether fsGroup can replace it");
    }
    if (record_.standard.level != Level::kRestricted) return;
    settle_user(container, name);
    const SecurityContext& security = container.security;
    if (fails("allowPrivilegeEscalation") && !security.allow_privilege_escalation.has_value()) {
      set(container, "allowPrivilegeEscalation", false);
      if (const auto why = denial_of_execs(container, pod_)) {
        add(Obstacle::kPerson, name + ": " + *why,
            "an httpGet, tcpSocket or grpc probe in its place, and no exec hook; or a run that "
            "shows that your Kata runtime sends no-new-privileges");
      }
    }
    if (fails("capabilities_restricted")) drop_capabilities(container);
    if (fails("seccompProfile_restricted") && !security.seccomp_type &&
        !pod_.security.seccomp_type) {
      set(container, "seccompProfile.type", "RuntimeDefault");
    }
  }

  void settle_user(const Container& container, const std::string& name) {
    const std::optional<int64_t> user = run_as_user(container, pod_);
    if (must_be_non_root(container, pod_) && user != 0) return;
    const Image& image = image_of(container, images_);
    const std::string of_image = fmt::format("{}: image {}", name, quote(container.image));
    if (user == 0 && !image.is_root()) {
      return add(Obstacle::kQuestion, name + " asks for UID 0", evidence_for("runAsUser"));
    }
    if (!user && !image.user && !image.safe_user) {
      return add(Obstacle::kQuestion, fmt::format("{}: USER unknown ({})", of_image, image.source),
                 "the image's configuration, through --crane or --oci-layout");
    }
    if ((user ? user : image.uid()).value_or(0) == 0) {
      if (!fails("runAsNonRoot") && !fails("runAsUser") && pod_.has_user_namespace) {
        return add(Obstacle::kQuestion, name + " may be root in its user namespace",
                   "a run of the workload without capabilities");
      }
      if (user || !image.safe_user) {
        return add(Obstacle::kImage,
                   image.is_root() ? of_image + " runs as root"
                                   : fmt::format("{} has USER {}, which is not a number", of_image,
                                                 quote_start(image.user.value_or(""))));
      }
      set(container, "runAsUser", *image.safe_user);
      question_low_port(container, name);
    }
    const bool is_unset = !container.security.run_as_non_root.has_value() &&
                          !pod_.security.run_as_non_root.has_value();
    if (fails("runAsNonRoot") && is_unset) set(container, "runAsNonRoot", true);
  }

  bool has_low_port(const Container& container) const {
    return std::ranges::any_of(
        container.ports.empty() ? image_of(container, images_).ports : container.ports,
        [](int64_t port) { return port < kFirstUnprivilegedPort; });
  }

  // Root may have been what let it listen there.
  void question_low_port(const Container& container, const std::string& name) {
    if (!has_low_port(container) || is_among("net.ipv4.ip_unprivileged_port_start", pod_.sysctls)) {
      return;
    }
    add(Obstacle::kQuestion, name + " would get another user, and listens below port 1024",
        "whether the runtime sets net.ipv4.ip_unprivileged_port_start=0; the pod may set it too");
  }

  void drop_capabilities(const Container& container) {
    const SecurityContext& security = container.security;
    const bool drops_all = is_among("ALL", security.drop);
    if (!drops_all) {
      Words drop = security.drop;
      std::ranges::replace(drop, "all", "ALL");
      if (!is_among("ALL", drop)) drop.emplace_back("ALL");
      set(container, "capabilities.drop", json_of(drop));
    }
    // A program with this file capability can bind a low port only while the container has it.
    if (security.add == Words{"CAP_NET_BIND_SERVICE"} ||
        (security.add.empty() && !drops_all && !names_bind_service(security.drop) &&
         has_low_port(container))) {
      set(container, "capabilities.add", json_of(Words{"NET_BIND_SERVICE"}));
    }
  }

  void set(const Container& container, std::string field, Json value) {
    patch_.push_back({container.name, std::move(field), std::move(value)});
  }

  const Record& record_;
  const Images& images_;
  Pod pod_;
  Violations violations_;
  std::map<Obstacle, Notes> obstacles_;
  Patch patch_;
};

}  // namespace

std::string_view name_of(Category category) {
  return kCategoryNames[static_cast<size_t>(category)];
}

Category category_named(const Field& name) {
  const auto* found = std::ranges::find(kCategoryNames, name.text());
  if (found == std::end(kCategoryNames)) {
    throw name.error("bad_record", "expected one of " + joined(kCategoryNames));
  }
  return static_cast<Category>(found - kCategoryNames);
}

Json Case::enrichment() const {
  Json::Object facts;
  for (const auto& [reference, image] : images) facts.emplace_back(reference, image.to_json());
  return merged(record.to_json(), {{"images", facts}});
}

Json Case::to_json() const {
  const Classification& result = classification;
  return merged(enrichment(), {{"category", name_of(result.category)},
                               {"reason", result.reason},
                               {"evidence", result.evidence},
                               {"needs_person", result.needs_person},
                               {"decided_by", result.by_model ? "model" : "rules"},
                               {"patch", json_of(result.patch)},
                               {"model_note", result.model_note}});
}

Case Case::from_json(const Field& json) {
  if (!json["category"]) throw BadInput("bad_record", "this has not been through `pss classify`");
  Case read{.record = Record::from_json(json),
            .classification = {.category = category_named(json["category"]),
                               .reason = printable(json["reason"].text()),
                               .evidence = printable(json["evidence"].text()),
                               .needs_person = json["needs_person"].flag() == true,
                               .by_model = json["decided_by"].text() == "model",
                               .patch = read_patch(json["patch"])}};
  for (const std::string& reference : json["images"].keys()) {
    read.images[reference] = Image::from_json(json["images"][reference]);
  }
  return read;
}

Classification classify(const Record& record, const Images& images) {
  return Rules(record, images).decide();
}

}  // namespace verbatim::pss
