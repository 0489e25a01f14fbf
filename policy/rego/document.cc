#include "policy/rego/document.h"

#include "policy/rego/evaluation_error.h"

namespace verbatim::rego {

Value Document::read(Path path) {
  if (!path.empty() && members_ != nullptr) {
    const auto member = members_->find(path[0]);
    return member == members_->end() ? Value() : member->second.read(path.subspan(1));
  }
  const Value* found = &value();
  for (const Value& key : path) found = &(*found)[key];
  return *found;
}

Document& Document::at(Path path) {
  if (path.empty()) return *this;
  if (members_ == nullptr) {
    if (is_defined() && !is_object()) throw EvaluationError("a rule adds to what is not an object");
    members_ = std::make_unique<std::map<Value, Document>>();
    for (const auto& [key, member] : value_.members()) members_->emplace(key, Document(member));
  }
  value_ = {};
  return (*members_)[path[0]].at(path.subspan(1));
}

const Value& Document::value() {
  if (members_ != nullptr && !value_.is_defined()) {
    std::vector<Value::Member> members;
    for (auto& [key, member] : *members_) {
      if (member.is_defined()) members.emplace_back(key, member.value());
    }
    value_ = Value::object(std::move(members));
  }
  return value_;
}

}  // namespace verbatim::rego
