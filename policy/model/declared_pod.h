#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json.h"

// What a manifest says of a pod, and policy_data does not.
namespace verbatim::policy::model {

// An item of `env`, or a key that `envFrom` is known to give.
struct DeclaredVariable {
  std::string name;
  std::optional<std::string> value;  // Only if it is written out, and refers to nothing.
  bool may_be_absent = false;  // It is optional, and its source is not in the manifest's file.
  bool is_optional = false;
};

struct DeclaredContainer {
  enum class Role { kInit, kSidecar, kMain };

  std::string name;
  Role role = Role::kMain;
  std::vector<DeclaredVariable> env;
  std::vector<DeclaredVariable> env_from;
  // For `envFrom` sources that are not in the file, whose keys are not known.
  bool has_unseen_source = false;
  bool has_unseen_optional_source = false;
  std::string working_folder;  // Only the audit reads it, so a hardened policy does not carry it.
};

struct DeclaredPod {
  std::vector<DeclaredContainer> containers;  // Init containers first, in their order.
  bool has_service_links = true;
  std::vector<std::string> services;  // In the file, named as in variables: "MY_DB".

  const DeclaredContainer* find(std::string_view name) const;
};

// A hardened policy carries these, so that anyone can make its rules again. Null stands for none.
Json to_json(const std::optional<DeclaredPod>& pod);
// Throws BadInput.
std::optional<DeclaredPod> declared_pod_from(const Json& json);

}  // namespace verbatim::policy::model
