#pragma once

#include "base/error.h"

namespace verbatim::gate {

// The gate's own "no", to something that it could read. The gate's commands make it exit 1; to any
// other caller it is bad input.
class Refusal : public BadInput {
 public:
  using BadInput::BadInput;
};

}  // namespace verbatim::gate
