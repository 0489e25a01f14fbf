#include "pss/cluster/inventory.h"

#include <fmt/core.h>

#include <set>

#include "base/escape.h"

namespace verbatim::pss {
namespace {

struct Resource {
  std::string_view kind;
  std::string_view group;
  std::string_view name;
  std::string_view template_path;
};

constexpr Resource kResources[] = {
    {"CronJob", "/apis/batch/v1", "cronjobs", "spec.jobTemplate.spec.template"},
    {"DaemonSet", "/apis/apps/v1", "daemonsets", "spec.template"},
    {"Deployment", "/apis/apps/v1", "deployments", "spec.template"},
    {"StatefulSet", "/apis/apps/v1", "statefulsets", "spec.template"},
    {"Job", "/apis/batch/v1", "jobs", "spec.template"},
    {"ReplicaSet", "/apis/apps/v1", "replicasets", "spec.template"},
    {"ReplicationController", "/api/v1", "replicationcontrollers", "spec.template"},
    {"PodTemplate", "/api/v1", "podtemplates", "template"},
    {"Pod", "/api/v1", "pods", ""},
};

// A pod or a controller.
struct Object {
  Identity id;
  std::string uid;
  Identity owner;
  std::string owner_uid;  // Empty without a controller.
  std::string pod;        // without_secrets(), as text, which takes far less memory.
  Violations violations;
};

// An old revision or a finished run makes no more pods, and nobody can change its template.
bool is_history(const Object& object, const Field& item) {
  if (object.owner_uid.empty()) return false;
  if (object.id.kind == "ReplicaSet") {
    return object.owner.kind == "Deployment" && item["spec"]["replicas"].integer() == 0;
  }
  return object.id.kind == "Job" &&
         std::ranges::any_of(item["status"]["conditions"].items(), [](const Field& condition) {
           return is_among(condition["type"].text(), {"Complete", "Failed"}) &&
                  condition["status"].text() == "True";
         });
}

Object read_object(const Resource& resource, const Field& item, Standard standard) {
  const Field metadata = item["metadata"];
  Object object{{metadata["namespace"].text(), std::string(resource.kind), metadata["name"].text()},
                metadata["uid"].text()};
  for (const Field& owner : metadata["ownerReferences"].items()) {
    // A node owns its static pods, which have nothing else in common.
    if (owner["controller"].flag() != true || owner["kind"].text() == "Node") continue;
    object.owner = {object.id.namespace_name, owner["kind"].text(), owner["name"].text()};
    object.owner_uid = owner["uid"].text();
  }
  if (is_history(object, item)) return object;
  Field holder = item;
  for (const std::string& key : words_of(resource.template_path, ".")) holder = holder[key];
  object.violations = check(read_pod(holder.json()), standard);
  if (resource.kind != "Pod" || !object.violations.empty()) {
    object.pod = without_secrets(holder.json()).dump();
  }
  return object;
}

Namespace read_namespace(const Field& metadata) {
  Namespace space{metadata["name"].text()};
  for (const std::string& key : metadata["labels"].keys()) {
    if (!key.starts_with(kLabelPrefix)) continue;
    space.labels[key] = metadata["labels"][key].text();
    // A manager owns a field only while it keeps the value that this manager gave it.
    for (const Field& manager : metadata["managedFields"].items()) {
      if (!manager["fieldsV1"]["f:metadata"]["f:labels"]["f:" + key] || !manager["time"]) continue;
      const verifier::Time time = verifier::parse_time(manager["time"].text());
      verifier::Time& earliest = space.label_times.emplace(key, time).first->second;
      earliest = std::min(earliest, time);
    }
  }
  return space;
}

// The objects of one namespace, by top-level owner.
class Families {
 public:
  explicit Families(const std::vector<Object>& objects) {
    for (const Object& object : objects) by_uid_[object.uid] = &object;
    for (const Object& object : objects) {
      if (object.violations.empty()) continue;
      const Object& top = highest_above(object);
      Family& family = families_[top.owner_uid.empty() ? top.id : top.owner];
      if (top.owner_uid.empty()) family.head = &top;
      family.members.push_back(&object);
    }
  }

  std::vector<Record> records(const std::string& run_id, Standard standard) const {
    std::vector<Record> all;
    for (const auto& [id, family] : families_) {
      const Object& worst = **std::ranges::max_element(
          family.members, {}, [](const Object* member) { return member->violations.size(); });
      const Object& subject = family.head ? *family.head : worst;
      Record record{run_id, standard, id, Json::parse(subject.pod),
                    texts_of((subject.violations.empty() ? worst : subject).violations)};
      for (const Object* member : family.members) {
        record.members.push_back(member->id.kind + "/" + member->id.name);
        record.members_differ |= !is_explained_by(*member, subject);
      }
      all.push_back(std::move(record));
    }
    return all;
  }

 private:
  struct Family {
    const Object* head = nullptr;  // Null for a custom resource.
    std::vector<const Object*> members;
  };

  // Owner references can form a cycle.
  const Object& highest_above(const Object& object) const {
    const Object* top = &object;
    for (std::set<const Object*> seen; seen.insert(top).second;) {
      const auto owner = by_uid_.find(top->owner_uid);
      if (owner != by_uid_.end()) top = owner->second;
    }
    return *top;
  }

  // A violation's text names its containers, so an injected one shows.
  static bool is_explained_by(const Object& member, const Object& subject) {
    const Words known = texts_of(subject.violations);
    return std::ranges::all_of(member.violations, [&](const Violation& violation) {
      return is_among(violation.text(), known);
    });
  }

  std::map<std::string, const Object*> by_uid_;
  std::map<Identity, Family> families_;
};

struct Listing {
  Namespace space;
  std::vector<Object> objects;

  void add(const Resource& resource, const Field& item, Standard standard) {
    try {
      Object object = read_object(resource, item, standard);
      if (resource.kind == "Pod") {
        ++space.pods;
        if (object.violations.empty()) return;
        Words reasons;
        for (const Violation& violation : object.violations) reasons.push_back(violation.reason);
        ++space.violating_pods[joined(reasons)];
      }
      objects.push_back(std::move(object));
    } catch (const BadInput& error) {
      space.problems.push_back(fmt::format(
          "{}/{}: {}", resource.kind, printable(item["metadata"]["name"].text()), error.what()));
    }
  }
};

}  // namespace

std::string Namespace::label(std::string_view suffix) const {
  const auto found = labels.find(fmt::format("{}{}", kLabelPrefix, suffix));
  return found == labels.end() ? "" : found->second;
}

std::string Namespace::why_unknown() const { return problems.empty() ? dry_run.why : problems[0]; }

std::string_view Namespace::status() const {
  if (!problems.empty() || !dry_run.agrees()) return "unknown";
  return workloads.empty() ? "clean" : "violating";
}

std::vector<Namespace> Inventory::list(const Words& names, const OnProgress& on_progress) const {
  std::map<std::string, Listing> listings;
  for (const std::string& name : names) {
    require_namespace_name(name);
    listings[name].space = {.name = name, .problems = {"the cluster has no such namespace"}};
  }
  kubectl.list("/api/v1/namespaces", [&](const Field& item) {
    const std::string name = item["metadata"]["name"].text();
    if (names.empty() || listings.contains(name)) {
      listings[name].space = read_namespace(item["metadata"]);
    }
  });
  const std::string scope = names.size() == 1 ? "/namespaces/" + names[0] : "";
  size_t done = 0;
  for (const Resource& resource : kResources) {
    on_progress(done++, std::size(kResources));
    const auto add = [&](const Field& item) {
      const auto listing = listings.find(item["metadata"]["namespace"].text());
      if (listing != listings.end()) listing->second.add(resource, item, standard);
    };
    try {
      kubectl.list(fmt::format("{}{}/{}", resource.group, scope, resource.name), add);
    } catch (const CannotDecide& error) {
      for (auto& [name, listing] : listings) {
        listing.space.problems.push_back(fmt::format("{}: {}", resource.name, error.what()));
      }
    }
  }
  std::vector<Namespace> spaces;
  for (auto& [name, listing] : listings) {
    listing.space.workloads = Families(listing.objects).records(run_id, standard);
    listing.objects.clear();
    spaces.push_back(std::move(listing.space));
  }
  return spaces;
}

DryRun Inventory::cross_check(const Namespace& listed) const {
  const std::optional<Standard> asked = standard_to_ask(standard, listed.labels, server_version);
  if (!asked) {
    return {"not_evaluated",
            "the server skips a dry run at the namespace's own enforce-version, "
            "and no other version has the same checks"};
  }
  try {
    return compare_dry_run(kubectl.dry_run_enforce(listed.name, *asked), listed.violating_pods);
  } catch (const CannotDecide& error) {
    return {"failed", error.what()};
  }
}

}  // namespace verbatim::pss
