// Every list and text is written after its length, so different trees give different bytes. The
// numbers of the tree's enumerations are part of the format, which a test pins.

#include "policy/rego/fingerprint.h"

#include <fmt/format.h>

#include "base/digest.h"
#include "base/hex.h"
#include "policy/rego/value_json.h"

namespace verbatim::rego {
namespace {

class Writer {
 public:
  const std::string& bytes() const { return bytes_; }

  void number(auto value) {
    const fmt::format_int digits(static_cast<size_t>(value));
    bytes_.append(digits.data(), digits.size()) += ' ';
  }

  void write(std::string_view text) {
    number(text.size());
    bytes_ += text;
  }

  template <typename Node>
  void write(const std::vector<Node>& nodes) {
    number(nodes.size());
    for (const Node& node : nodes) write(node);
  }

  void write_optional(const auto& node) {
    number(static_cast<bool>(node));
    if (node) write(*node);
  }

  void write(const ast::Term& term) {
    number(term.kind);
    number(term.op);
    write(term.name);
    write(term.value.is_defined() ? to_json(term.value) : "");
    write(term.parts);
    write_optional(term.query);
  }

  void write(const ast::Statement& statement) {
    number(statement.kind);
    write(statement.variables);
    write(statement.term);
    write(statement.body);
  }

  void write(const ast::Alternative& alternative) {
    write_optional(alternative.value);
    write(alternative.query);
  }

  void write(const ast::Import& import) {
    write(import.path);
    write(import.name);
    number(import.has_alias);
  }

  void write(const ast::Rule& rule) {
    number(rule.kind);
    write(rule.head);
    write(rule.parameters);
    write_optional(rule.value);
    write(rule.alternatives);
  }

 private:
  std::string bytes_;
};

}  // namespace

std::string fingerprint(const ast::Module& module, const ast::Rule* left_out) {
  Writer writer;
  writer.write(module.package);
  writer.write(module.imports);
  for (const ast::Rule& rule : module.rules) {
    if (&rule != left_out) writer.write(rule);
  }
  return to_hex(digest(HashAlgorithm::kSha256, writer.bytes()));
}

}  // namespace verbatim::rego
