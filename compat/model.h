#pragma once

#include "policy/model/policy_data.h"
#include "policy/values.h"

namespace verbatim::compat {

// The model of `policy_data`, with this as its only container.
inline policy::model::PolicyData with_only(const rego::Value& container,
                                           const rego::Value& policy_data = {}) {
  const rego::Value item = container.is_defined() ? container : rego::Value::null();
  return policy::model::PolicyData(
      policy::with(policy_data, {"containers"}, rego::Value::array({item})));
}

}  // namespace verbatim::compat
