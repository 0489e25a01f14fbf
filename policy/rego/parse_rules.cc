#include <algorithm>

#include "base/escape.h"
#include "policy/rego/parser.h"

namespace verbatim::rego {
namespace {

using ast::Query;
using ast::Rule;
using ast::Statement;
using ast::Term;
using Kind = Term::Kind;

constexpr std::string_view kOptionalKeywords[] = {"contains", "every", "if", "in"};

void refuse_shadowed_document(const Term& term) {
  if (term.is(Kind::kVariable) && (term.name == "input" || term.name == "data")) {
    syntax_error(term.where, quote(term.name) + " cannot be redefined in Rego v1");
  }
}

// The names along an import or package path.
std::vector<std::string_view> names_of(const Term& path) {
  if (path.is(Kind::kVariable)) return {path.name};
  std::vector<std::string_view> names = names_of(path.parts[0]);
  names.push_back(path.is(Kind::kField) ? path.name : path.parts[1].name);
  return names;
}

}  // namespace

Parser::Parser(std::string_view text, Dialect dialect)
    : text_(text), tokens_(tokenize(text)), is_v1_(dialect == Dialect::kV1) {
  if (is_v1_) enabled_.insert(std::begin(kOptionalKeywords), std::end(kOptionalKeywords));
}

Term Parser::assignment() {
  Term left = term();
  if (!at("=") && !at(":=")) return expression(std::move(left));
  const Kind kind = at("=") ? Kind::kUnify : Kind::kAssign;
  if (kind == Kind::kAssign && is_v1_) refuse_shadowed_document(left);
  ++at_;
  const Location start = left.where;
  std::vector<Term> parts;
  parts.push_back(std::move(left));
  parts.push_back(expression());
  return make(kind, start, std::move(parts));
}

void Parser::some(Statement& statement) {
  do {
    const bool parenthesized = at("(");
    statement.variables.push_back(term());
    if (parenthesized) unsupported(statement.where, "a parenthesis after `some`");
  } while (accept(","));

  if (!at_keyword("in")) {
    statement.kind = Statement::Kind::kSome;
    for (const Term& variable : statement.variables) {
      if (!variable.is(Kind::kVariable)) syntax_error(variable.where, "expected a name");
    }
    return;
  }
  if (statement.variables.size() > 2) syntax_error(statement.variables[2].where, "expected \"in\"");
  ++at_;
  statement.kind = Statement::Kind::kSomeIn;
  statement.term = binary(0, std::nullopt);
}

Statement Parser::statement() {
  Statement result{.where = token().where};
  if (accept("some")) {
    some(result);
  } else if (at_keyword("every")) {
    ++at_;
    result.kind = Statement::Kind::kEvery;
    result.variables.push_back(name());
    if (accept(",")) result.variables.push_back(name());
    expect("in");
    result.term = binary(0, std::nullopt);
    if (++nesting_ > kMaxNesting) exceed_limit("the nesting of `every`");
    result.body = block();
    --nesting_;
  } else {
    if (accept("not")) result.kind = Statement::Kind::kNot;
    result.term = assignment();
  }
  if (at("with")) unsupported(token().where, "`with`");
  result.where = since(result.where);
  return result;
}

// Statements up to `closer`. Braces and `|` are ambiguous, and the first statement settles them:
// if it does not read as one, this returns nothing and leaves the cursor where it was.
std::optional<Query> Parser::try_query(std::string_view closer) {
  const size_t start = at_;
  const uint32_t nesting = nesting_;
  const bool certain = at("some") || at("every");
  Query query;
  try {
    query.push_back(statement());
  } catch (const PolicyError& error) {
    if (certain || at("=") || at(":=")) throw;
    budget_.spend(100);
    if (!furthest_error_ || error.where().begin > furthest_error_->where().begin) {
      furthest_error_ = error;
    }
  }
  const bool lone_union = !query.empty() && query[0].kind == Statement::Kind::kHolds &&
                          query[0].term.is(Kind::kBinary) && query[0].term.op == Operator::kUnion &&
                          at(closer);
  if (query.empty() || lone_union || at(":") || at(",")) {
    at_ = start;
    nesting_ = nesting;
    return std::nullopt;
  }
  while (!at(closer) && token().kind != Token::Kind::kEnd && (accept(";") || on_new_line())) {
    query.push_back(statement());
  }
  expect(closer);
  return query;
}

Query Parser::block() {
  expect("{");
  std::optional<Query> query = try_query("}");
  if (!query) fail_expecting("a statement");
  return std::move(*query);
}

std::optional<Query> Parser::body() {
  if (at("{")) {
    if (is_v1_) syntax_error(token().where, "Rego v1 needs \"if\" before a rule's body");
    return block();
  }
  if (!at_keyword("if")) return std::nullopt;
  ++at_;
  if (accept("{")) {
    if (auto query = try_query("}")) return query;
    --at_;
  }
  Query query;
  query.push_back(statement());
  return query;
}

std::optional<Term> Parser::rule_value() {
  if (accept("=") || accept(":=")) return expression();
  return std::nullopt;
}

// Whether a path or a rule's head goes on, with "." or "[".
bool Parser::continues_path() const {
  if (!at(".") && !at("[")) return false;
  if (!touches_previous()) syntax_error(token().where, "a space before " + quote(text_of(token())));
  return true;
}

Term Parser::path() {
  Term result = name();
  while (continues_path()) {
    if (accept(".")) {
      result = field(std::move(result), /*allow_enabled_keyword=*/true);
      continue;
    }
    ++at_;
    if (token().kind != Token::Kind::kString) fail_expecting("a string");
    Term key = literal();
    if (key.name != key.value.as_string()) unsupported(key.where, "an escape in a path");
    result = index(std::move(result), std::move(key));
  }
  return result;
}

Term Parser::rule_head() {
  Term result = name();
  if (is_v1_) refuse_shadowed_document(result);
  if (result.name == "__target__") unsupported(result.where, "__target__");
  while (continues_path()) {
    if (accept(".")) {
      result = field(std::move(result));
    } else {
      ++at_;
      Term key = expression();
      result = index(std::move(result), std::move(key));
    }
  }
  return result;
}

Rule Parser::default_rule() {
  Rule rule{.kind = Rule::Kind::kDefault, .head = rule_head()};
  if (accept("(") && !accept(")")) {
    std::set<std::string_view> seen;
    do {
      const Term& parameter = rule.parameters.emplace_back(name(/*allow_enabled_keyword=*/true));
      if (!parameter.is_wildcard() && !seen.insert(parameter.name).second) {
        syntax_error(parameter.where, "the parameter " + quote(parameter.name) + " appears twice");
      }
    } while (accept(","));
    expect(")");
  }
  if (!accept("=")) expect(":=");
  rule.value = term();
  return rule;
}

// All of a rule that comes before its first body.
void Parser::rule_signature(Rule& rule) {
  rule.head = rule_head();
  if (accept("contains")) {
    rule.kind = Rule::Kind::kSet;
    rule.value = expression();
    return;
  }
  if (accept("(")) {
    rule.kind = Rule::Kind::kFunction;
    if (!at(")")) rule.parameters.push_back(term());
    rest_of_list(rule.parameters, ")", &Parser::term);
  }
  rule.value = rule_value();

  // With no keyword after them, `a[x]` and `a.b` add to the set `a`.
  const std::string_view next = text_of(token());
  if (rule.kind == Rule::Kind::kFunction || rule.value || is_reserved(next) ||
      enabled_.contains(next) || rule.head.parts.empty() ||
      !rule.head.parts[0].is(Kind::kVariable)) {
    return;
  }
  rule.kind = Rule::Kind::kSet;
  if (rule.head.is(Kind::kIndex)) {
    std::vector<Term> parts = std::move(rule.head.parts);
    rule.head = std::move(parts[0]);
    rule.value = std::move(parts[1]);
  }
}

Rule Parser::rule() {
  if (accept("default")) return default_rule();
  Rule rule;
  rule_signature(rule);
  if (auto first = body()) {
    rule.alternatives.push_back({.query = std::move(*first)});
  } else if (is_v1_ && !rule.value) {
    syntax_error(rule.head.where, "in Rego v1 a rule needs a value or a body");
  } else {
    return rule;
  }

  if (at("{")) {
    // regorus treats further blocks as `else` without a value.
    while (at("{")) rule.alternatives.push_back({.query = block()});
  } else {
    for (bool more = true; more && accept("else");) {
      std::optional<Term> value = rule_value();
      std::optional<Query> query = body();
      if (!value && !query) fail_expecting("a value or a body");
      more = query.has_value();
      rule.alternatives.push_back({std::move(value), more ? std::move(*query) : Query()});
    }
  }
  if (rule.kind == Rule::Kind::kSet && rule.alternatives.size() > 1) {
    syntax_error(rule.head.where, "a set rule can have only one body");
  }
  return rule;
}

void Parser::enable(std::string_view keyword, Location where) {
  if (!imported_.insert(keyword).second && is_v1_) {
    syntax_error(where, quote(keyword) + " is imported twice");
  }
  enabled_.insert(keyword);
  if (keyword == "every" && !is_v1_) enable("in", where);
}

ast::Import Parser::import(const std::vector<ast::Import>& earlier) {
  ast::Import result{.path = path()};
  const Location where = result.path.where;
  const std::vector<std::string_view> names = names_of(result.path);
  result.name = names.back();

  const bool is_future = names[0] == "future";
  const bool is_rego_v1 = names == std::vector<std::string_view>{"rego", "v1"};
  if (is_future ? names.size() < 2 || names.size() > 3 || names[1] != "keywords"
                : names[0] != "data" && names[0] != "input" && names[0] != "rego") {
    syntax_error(where, "an import starts with data, input, rego or future.keywords");
  }
  is_v1_ = is_v1_ || is_rego_v1;
  if (is_future && names.size() == 3) {
    enable(names[2], where);
  } else if (is_future || is_rego_v1) {
    for (const std::string_view keyword : kOptionalKeywords) enable(keyword, where);
  } else if (accept("as")) {
    result.has_alias = true;
    result.name = name().name;
    if (result.name == "_") syntax_error(where, "an import cannot be named \"_\"");
  }

  budget_.spend(earlier.size() * names.size());
  for (const ast::Import& other : earlier) {
    if (!is_future && other.has_alias == result.has_alias && other.name == result.name &&
        (result.has_alias || names_of(other.path) == names)) {
      syntax_error(where, quote(result.name) + " is imported twice");
    }
  }
  return result;
}

ast::Module Parser::module() {
  ast::Module module;
  try {
    expect("package");
    module.package = path();
    while (accept("import")) module.imports.push_back(import(module.imports));
    while (token().kind != Token::Kind::kEnd) module.rules.push_back(rule());
  } catch (const PolicyError& error) {
    // The reading that got furthest is the one that the author meant.
    if (furthest_error_ && furthest_error_->where().begin > error.where().begin) {
      throw PolicyError(*furthest_error_);
    }
    throw;
  }
  return module;
}

}  // namespace verbatim::rego
