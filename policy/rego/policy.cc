// From text to code: parse, order the statements (schedule), decide what binds and what iterates
// (plan), resolve names to places (compiler), and find what may be skipped (shortcuts).

#include "policy/rego/policy.h"

#include "policy/rego/compiler.h"
#include "policy/rego/parser.h"
#include "policy/rego/shortcuts.h"

namespace verbatim::rego {
namespace {

ast::Module parse(code::Program& program, Dialect dialect) {
  program.dialect = dialect;
  return Parser(program.text, dialect).module();
}

ast::Module parse_either(code::Program& program) {
  try {
    return parse(program, Dialect::kV1);
  } catch (const PolicyError& v1_error) {
    try {
      return parse(program, Dialect::kV0);
    } catch (const PolicyError& v0_error) {
      // The dialect that got further is the one in which the policy is written.
      if (v0_error.where().begin > v1_error.where().begin) throw;
    }
    throw;
  }
}

}  // namespace

Policy::Policy(std::string_view text, std::optional<Dialect> dialect) {
  auto program = std::make_shared<code::Program>();
  program->text = text;
  try {
    const ast::Module module = dialect ? parse(*program, *dialect) : parse_either(*program);
    const Compiler compiler(module, *program);
  } catch (PolicyError& error) {
    error.add_place("policy " + line_and_column(text, error.where().begin));
    throw;
  }
  mark_skippable_definitions(*program);
  mark_steps(*program);
  program_ = std::move(program);
}

Dialect Policy::dialect() const { return program_->dialect; }

std::string_view Policy::package() const { return program_->package_name; }

}  // namespace verbatim::rego
