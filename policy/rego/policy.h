#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "policy/rego/dialect.h"

namespace verbatim::rego {

namespace code {
struct Program;
}

// One compiled Rego module. It is immutable: copies share it, and threads may too.
class Policy {
 public:
  // Without a dialect, v1 if the text parses as that, and else v0. Throws PolicyError with the
  // line and column, or CannotDecide for what is not supported.
  explicit Policy(std::string_view text, std::optional<Dialect> dialect = std::nullopt);

  Dialect dialect() const;
  // Such as "data.agent_policy".
  std::string_view package() const;
  const code::Program& program() const { return *program_; }

 private:
  std::shared_ptr<const code::Program> program_;
};

}  // namespace verbatim::rego
