#pragma once

#include <limits>
#include <optional>

#include "policy/diagnosis/diagnosis.h"
#include "policy/diagnosis/operand.h"

namespace verbatim::diagnosis {

inline constexpr double kNoBound = std::numeric_limits<double>::infinity();

// One choice of definitions and items that could have allowed the input, and why it did not.
struct Candidate : Diagnosis {
  Operand result;
  // The first statement that was skipped although it had a field of the input.
  std::optional<Mismatch> skipped;

  static Candidate none() { return {{.distance = kNoBound}}; }

  void append(Candidate more);
  void keep_nearer(Candidate other);
  // `a[k] == v` is compiled as two steps, and a missing key fails both.
  bool ends_with_fault_of(const Candidate& next) const;

  // An item that no entry of the policy comes near is one fault, however many fields differ.
  void summarise_item(const Operand& item);
  // Where the policy searches a list of the input for a value, the list is at fault and no item.
  void blame_list(const PlacePointer& list);
};

}  // namespace verbatim::diagnosis
