#pragma once

#include <compare>
#include <string>
#include <string_view>
#include <vector>

#include "manifest/workload.h"
#include "pss/check.h"
#include "pss/field.h"

// What one step of a migration hands to the next, as JSON Lines.
namespace verbatim::pss {

struct Identity {
  std::string namespace_name;  // Empty if a manifest gives none.
  std::string kind;
  std::string name;

  // "shop/Deployment/web", not escaped.
  std::string full_name() const;
  auto operator<=>(const Identity&) const = default;
};

// A top-level workload that violates a standard.
struct Record {
  std::string run_id;
  Standard standard;
  Identity id;
  // Its template, or else the worst of what it owns; without_secrets().
  Json pod;
  Words reasons;
  // In a cluster: it and the objects that it owns, as KIND/NAME, as far as they violate.
  Words members;
  // Whether one of those has a container or a violation that `pod` lacks.
  bool members_differ = false;
  // As in Template: if not empty, `pod` is only part of a pod, and there may be no reason.
  std::string unchecked;

  Json to_json() const;
  static Record from_json(const Field& json);
};

// A namespace of which nothing certain is known, and why.
struct UnknownNamespace {
  std::string namespace_name;
  std::string why;  // Safe on a terminal.

  Json to_json() const;
};

// The JSON Lines that `inventory` or `classify` printed.
struct Report {
  std::vector<Json> workloads;
  std::vector<UnknownNamespace> unknown_namespaces;
};

// Nothing if `bytes` are no such report. Throws BadInput.
std::optional<Report> read_report(std::string_view bytes);

// Such as "20260715T145656Z-3f9c21ab".
std::string new_run_id();

// Throws BadInput for what Kubernetes would not take as a namespace's name.
void require_namespace_name(std::string_view name);

}  // namespace verbatim::pss
