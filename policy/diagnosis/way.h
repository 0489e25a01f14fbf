#pragma once

#include <limits>
#include <optional>

#include "policy/diagnosis/diagnosis.h"
#include "policy/diagnosis/operand.h"

namespace verbatim::diagnosis {

inline constexpr double kNoBound = std::numeric_limits<double>::infinity();

// One way through some statements, and what stands in it.
struct Way : Diagnosis {
  Operand result;
  // The first statement that was skipped although it had a field of the input.
  std::optional<Mismatch> skipped;

  static Way none() { return {{.distance = kNoBound}}; }

  void append(Way more);
  void keep_nearer(Way other);
  // `a[k] == v` is compiled as two steps, and a missing key fails both.
  bool ends_with_fault_of(const Way& next) const;

  // An item that no entry of the policy comes near is one fault, however many fields differ.
  void summarise_item(const Operand& item);
  // Where the policy searches a list of the input for a value, the list is at fault and no item.
  void blame_list(const PlacePointer& list);
};

}  // namespace verbatim::diagnosis
