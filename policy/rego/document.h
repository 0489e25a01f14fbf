#pragma once

#include <map>
#include <memory>
#include <span>

#include "policy/rego/value.h"

namespace verbatim::rego {

// The `data` document while rules add their values to it. Only the objects along a written path
// are taken apart, so many writes to one object cost no more than building it once.
class Document {
 public:
  using Path = std::span<const Value>;

  explicit Document(Value base = {}) : value_(std::move(base)) {}

  // The value at `path`, or undefined.
  Value read(Path path);

  // The part at `path`, made if it is missing. Throws EvaluationError if the way leads through
  // something that is no object.
  Document& at(Path path);

  bool is_defined() const { return members_ != nullptr || value_.is_defined(); }
  bool is_object() const { return members_ != nullptr || value_.is(Value::Type::kObject); }
  const Value& value();
  void assign(Value value) { *this = Document(std::move(value)); }

 private:
  Value value_;  // With members, a cache of them, or undefined.
  std::unique_ptr<std::map<Value, Document>> members_;
};

}  // namespace verbatim::rego
