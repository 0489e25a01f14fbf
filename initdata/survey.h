#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "initdata/source.h"
#include "manifest/carrier.h"

namespace verbatim::initdata {

// A document that a manifest holds, still encoded.
struct Encoded {
  std::string workload;
  manifest::Carrier::Kind place = manifest::Carrier::Kind::kTemplate;
  std::map<std::string_view, manifest::NodePointer> values;  // By annotation; at least one.

  // Throws BadInput, naming the workload.
  Source decode() const;
};

// What manifests hold, without the rest of their objects. Decoded, it would be many times as large.
class Survey {
 public:
  // With `wanted`, only the workloads of that name count.
  explicit Survey(std::optional<std::string> wanted) : wanted_(std::move(wanted)) {}

  struct File {
    std::vector<Encoded> documents;
    std::vector<std::string> without;  // The workloads that have none.
    std::vector<std::string> warnings;
  };

  // Throws BadInput past a limit, and without `on_problem` for all that cannot be read.
  File add(std::string_view manifest, const manifest::OnProblem& on_problem);

  // A full name picks its own workload, even where it is also a short name of another. So this is
  // known only once every file has been added.
  bool is_chosen(const std::string& workload) const;

  // `warnings`, and one for the chosen workloads that have no document, if there are any. `whole`
  // is "manifest" or "folder".
  std::vector<std::string> with_missing(std::string_view whole,
                                        std::vector<std::string> warnings) const;
  // The error for when no document was found, which ends with `warnings`.
  BadInput nothing_found(std::string_view whole, const std::vector<std::string>& warnings) const;

 private:
  std::optional<std::string> missing() const;
  void add_object(const manifest::Object& object, File& file);

  std::optional<std::string> wanted_;
  bool has_exact_name_ = false;
  std::vector<std::string> names_;
  std::vector<std::string> without_;
  std::vector<std::string> misplaced_;
  std::set<std::string> other_kinds_;
};

// Bounds the work of inflating a manifest's documents: many workloads may each hold, or alias, a
// small annotation that inflates to the limit.
class InflationBudget {
 public:
  static constexpr size_t kLeast = 4 * kMaxDocumentSize;

  explicit InflationBudget(size_t limit = kLeast) : limit_(limit) {}
  // Throws BadInput once the limit is passed.
  void charge(size_t size);

 private:
  size_t limit_;
  size_t total_ = 0;
};

}  // namespace verbatim::initdata
