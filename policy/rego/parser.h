#pragma once

#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "policy/rego/ast.h"
#include "policy/rego/dialect.h"
#include "policy/rego/lexer.h"
#include "policy/rego/limits.h"

namespace verbatim::rego {

// Recursive descent over the grammar that regorus takes, which is not quite OPA's.
// parse_terms.cc reads terms, and parse_rules.cc statements and rules. Throws PolicyError.
class Parser {
 public:
  Parser(std::string_view text, Dialect dialect);

  ast::Module module();

 private:
  using Term = ast::Term;
  // A term that was read before it was known what it starts. Passing it on, in place of reading
  // it again, keeps nested literals linear.
  using Head = std::optional<Term>;

  const Token& token() const { return tokens_[at_]; }
  std::string_view text_of(const Token& token) const {
    return {text_.data() + token.where.begin, token.where.end - token.where.begin};
  }
  bool at(std::string_view text) const { return text_of(token()) == text; }
  bool at_keyword(std::string_view word) const { return at(word) && enabled_.contains(word); }
  bool accept(std::string_view text) {
    const bool found = at(text);
    if (found) ++at_;
    return found;
  }
  void expect(std::string_view text);
  [[noreturn]] void fail_expecting(std::string_view what) const;
  bool on_new_line() const { return token().where.line != tokens_[at_ - 1].where.line; }
  bool touches_previous() const;
  Location since(Location start) const;

  Term make(Term::Kind kind, Location start, std::vector<Term> parts) const;
  Term name(bool allow_enabled_keyword = false);
  Term literal();
  Term field(Term base, bool allow_enabled_keyword = false);
  Term index(Term base, Term key);
  Term term();
  Term primary();
  Term call(Term function);
  Term array();
  Term braces();
  bool at_empty_set() const;
  std::unique_ptr<ast::Query> comprehension_query(std::string_view closer);
  Term comprehension(Term::Kind kind, Location start, std::vector<Term> parts,
                     std::unique_ptr<ast::Query> query) const;
  void rest_of_list(std::vector<Term>& items, std::string_view closer, Term (Parser::*read_item)());
  Term binary(size_t level, Head head);
  Term membership(Term left);
  Term item() { return membership(binary(0, std::nullopt)); }
  Term expression(Head head = std::nullopt);

  ast::Statement statement();
  void some(ast::Statement& statement);
  Term assignment();
  std::optional<ast::Query> try_query(std::string_view closer);
  ast::Query block();
  std::optional<ast::Query> body();
  std::optional<Term> rule_value();
  bool continues_path() const;
  Term path();
  Term rule_head();
  ast::Rule default_rule();
  void rule_signature(ast::Rule& rule);
  ast::Rule rule();
  void enable(std::string_view keyword, Location where);
  ast::Import import(const std::vector<ast::Import>& earlier);

  std::string_view text_;
  std::vector<Token> tokens_;
  size_t at_ = 0;
  uint32_t nesting_ = 0;
  Budget budget_{kMaxCompileSteps, "the work of parsing this policy"};
  std::optional<PolicyError> furthest_error_;  // Of the readings that were given up.
  bool is_v1_;
  std::set<std::string_view> enabled_;   // Of contains, every, if and in.
  std::set<std::string_view> imported_;  // The same, where an import enabled them.
};

// The words that are never names.
bool is_reserved(std::string_view word);

}  // namespace verbatim::rego
