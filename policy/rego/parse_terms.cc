#include <fmt/core.h>

#include <algorithm>

#include "base/escape.h"
#include "policy/rego/parser.h"
#include "policy/rego/value_json.h"

namespace verbatim::rego {
namespace {

using ast::Term;
using Kind = Term::Kind;

struct Infix {
  std::string_view symbol;
  size_t level;  // Higher binds tighter.
  Operator op;
};

constexpr size_t kSumLevel = 3;
constexpr size_t kTermLevel = 5;
constexpr Infix kInfixes[] = {
    {"==", 0, Operator::kEqual},      {"!=", 0, Operator::kNotEqual},
    {"<", 0, Operator::kLess},        {"<=", 0, Operator::kLessOrEqual},
    {">", 0, Operator::kGreater},     {">=", 0, Operator::kGreaterOrEqual},
    {"|", 1, Operator::kUnion},       {"&", 2, Operator::kIntersection},
    {"+", kSumLevel, Operator::kAdd}, {"-", kSumLevel, Operator::kSubtract},
    {"*", 4, Operator::kMultiply},    {"/", 4, Operator::kDivide},
    {"%", 4, Operator::kRemainder},
};

template <typename... Terms>
std::vector<Term> list_of(Terms... terms) {
  std::vector<Term> list;
  list.reserve(sizeof...(terms));
  (list.push_back(std::move(terms)), ...);
  return list;
}

bool can_name_function(const Term& term) {
  if (term.is(Kind::kIndex) && !term.parts[1].is(Kind::kString)) return false;
  if (term.is(Kind::kIndex) || term.is(Kind::kField)) return can_name_function(term.parts[0]);
  return term.is(Kind::kVariable);
}

Value decode_string(std::string_view quoted, Location where) {
  if (quoted.find('\\') == quoted.npos) return Value::string(quoted.substr(1, quoted.size() - 2));
  try {
    return parse_json(quoted);
  } catch (const BadInput&) {
    syntax_error(where, "this string has an invalid escape or a lone surrogate");
  }
}

}  // namespace

bool is_reserved(std::string_view word) {
  constexpr std::string_view kReserved[] = {"as",   "default", "else", "false", "import", "not",
                                            "null", "package", "some", "true",  "with"};
  return std::find(std::begin(kReserved), std::end(kReserved), word) != std::end(kReserved);
}

void Parser::expect(std::string_view text) {
  if (!accept(text)) fail_expecting(quote(text));
}

void Parser::fail_expecting(std::string_view what) const {
  const bool ended = token().kind == Token::Kind::kEnd;
  syntax_error(token().where,
               fmt::format("expected {}, found {}", what,
                           ended ? "the end of the policy" : quote_start(text_of(token()))));
}

// regorus measures from inside a string's quotes, so nothing touches a string.
bool Parser::touches_previous() const {
  const Token& previous = tokens_[at_ - 1];
  return previous.where.end == token().where.begin && previous.kind != Token::Kind::kString &&
         previous.kind != Token::Kind::kRawString;
}

Location Parser::since(Location start) const {
  return {start.begin, tokens_[at_ - 1].where.end, start.line};
}

Term Parser::make(Kind kind, Location start, std::vector<Term> parts) const {
  Term term{.kind = kind, .where = since(start), .parts = std::move(parts)};
  term.is_constant = kind == Kind::kArray || kind == Kind::kSet || kind == Kind::kObject;
  for (const Term& part : term.parts) {
    term.is_constant = term.is_constant && part.is_constant;
    term.height = std::max(term.height, part.height + 1);
  }
  if (term.height > kMaxExpressionHeight) exceed_limit("the length of an expression");
  return term;
}

Term Parser::name(bool allow_enabled_keyword) {
  const std::string_view word = text_of(token());
  // `contains` is a function too.
  const bool enabled = !allow_enabled_keyword && word != "contains" && enabled_.contains(word);
  if (token().kind != Token::Kind::kName || is_reserved(word) || enabled) fail_expecting("a name");
  if (at_empty_set()) unsupported(token().where, "set() as part of a name");
  return {.kind = Kind::kVariable, .where = tokens_[at_++].where, .name = word};
}

Term Parser::literal() {
  const std::string_view text = text_of(token());
  Term term{.is_constant = true, .where = token().where};
  if (token().kind == Token::Kind::kString) {
    term.kind = Kind::kString;
    term.name = text.substr(1, text.size() - 2);
    term.value = decode_string(text, term.where);
  } else if (token().kind == Token::Kind::kRawString) {
    term.value = Value::string(text.substr(1, text.size() - 2));
  } else if (token().kind == Token::Kind::kNumber) {
    term.name = text;
    term.value = within(fmt::format("policy line {}", term.where.line),
                        [text] { return Value::number(Number::from_literal(text)); });
  } else if (text == "null" || text == "true" || text == "false") {
    term.value = text == "null" ? Value::null() : Value::boolean(text == "true");
  } else {
    fail_expecting("a value");
  }
  ++at_;
  return term;
}

// The cursor is after the dot.
Term Parser::field(Term base, bool allow_enabled_keyword) {
  if (!touches_previous()) syntax_error(token().where, "a space after \".\"");
  const std::string_view word = name(allow_enabled_keyword).name;
  const Location start = base.where;
  Term term = make(Kind::kField, start, list_of(std::move(base)));
  term.name = word;
  return term;
}

// The cursor is before the closing bracket.
Term Parser::index(Term base, Term key) {
  expect("]");
  const Location start = base.where;
  return make(Kind::kIndex, start, list_of(std::move(base), std::move(key)));
}

Term Parser::term() {
  budget_.spend(1);
  if (++nesting_ > kMaxNesting) exceed_limit("the nesting of an expression");
  const Location start = token().where;
  Term result;
  if (accept("(")) {
    result = expression();
    expect(")");
    result.where = since({start.begin, 0, result.where.line});
  } else if (accept("-")) {
    result = make(Kind::kNegative, start, list_of(item()));
  } else {
    for (result = primary();;) {
      if ((at(".") || at("[")) && !touches_previous()) {
        if (on_new_line()) break;
        syntax_error(token().where, "a space or a string before " + quote(text_of(token())));
      }
      if (accept(".")) {
        result = field(std::move(result));
      } else if (accept("[")) {
        Term key = item();
        result = index(std::move(result), std::move(key));
      } else if (at("(") && can_name_function(result)) {
        result = call(std::move(result));
      } else {
        break;
      }
    }
  }
  --nesting_;
  return result;
}

Term Parser::primary() {
  if (at("[")) return array();
  if (at("{")) return braces();
  if (at_empty_set()) {
    const Location start = token().where;
    at_ += 3;
    return make(Kind::kSet, start, {});
  }
  const bool is_name = token().kind == Token::Kind::kName && !is_reserved(text_of(token()));
  return is_name ? name() : literal();
}

bool Parser::at_empty_set() const {
  return at("set") && text_.substr(token().where.end).starts_with('(') &&
         text_of(tokens_[at_ + 2]) == ")";
}

Term Parser::call(Term function) {
  // print() reports the line of its parenthesis.
  const Location start = {function.where.begin, 0, token().where.line};
  expect("(");
  std::vector<Term> parts = list_of(std::move(function));
  if (!at(")")) parts.push_back(item());
  rest_of_list(parts, ")", &Parser::item);
  return make(Kind::kCall, start, std::move(parts));
}

void Parser::rest_of_list(std::vector<Term>& items, std::string_view closer,
                          Term (Parser::*read_item)()) {
  while (accept(",") && !at(closer)) items.push_back((this->*read_item)());
  expect(closer);
}

// After a first term, `|` may start a query or a union. It is a query if it reads as one.
std::unique_ptr<ast::Query> Parser::comprehension_query(std::string_view closer) {
  if (!accept("|")) return nullptr;
  if (auto query = try_query(closer)) return std::make_unique<ast::Query>(std::move(*query));
  --at_;
  return nullptr;
}

Term Parser::comprehension(Kind kind, Location start, std::vector<Term> parts,
                           std::unique_ptr<ast::Query> query) const {
  Term result = make(kind, start, std::move(parts));
  result.query = std::move(query);
  return result;
}

Term Parser::array() {
  const Location start = tokens_[at_++].where;
  if (accept("]")) return make(Kind::kArray, start, {});
  Term head = term();
  if (auto query = comprehension_query("]")) {
    return comprehension(Kind::kArrayComprehension, start, list_of(std::move(head)),
                         std::move(query));
  }
  std::vector<Term> items = list_of(membership(binary(0, std::move(head))));
  rest_of_list(items, "]", &Parser::item);
  return make(Kind::kArray, start, std::move(items));
}

Term Parser::braces() {
  const Location start = tokens_[at_++].where;
  if (accept("}")) return make(Kind::kObject, start, {});
  Term head = term();
  if (auto query = comprehension_query("}")) {
    return comprehension(Kind::kSetComprehension, start, list_of(std::move(head)),
                         std::move(query));
  }
  std::vector<Term> parts = list_of(membership(binary(0, std::move(head))));
  if (!accept(":")) {
    rest_of_list(parts, "}", &Parser::item);
    return make(Kind::kSet, start, std::move(parts));
  }

  Term value = term();
  if (auto query = comprehension_query("}")) {
    parts.push_back(std::move(value));
    return comprehension(Kind::kObjectComprehension, start, std::move(parts), std::move(query));
  }
  parts.push_back(membership(binary(0, std::move(value))));
  while (accept(",") && !at("}")) {
    parts.push_back(item());
    expect(":");
    parts.push_back(item());
  }
  expect("}");
  return make(Kind::kObject, start, std::move(parts));
}

Term Parser::binary(size_t level, Head head) {
  Term left = head ? std::move(*head) : term();
  for (size_t highest = kTermLevel;;) {
    // In `a -1` the sign is the operator, and regorus takes the number alone as its operand.
    const bool signed_number = token().kind == Token::Kind::kNumber && text_of(token())[0] == '-';
    const std::string_view symbol = signed_number ? "-" : text_of(token());
    if (!signed_number && token().kind != Token::Kind::kSymbol) return left;
    const Infix* const infix = std::ranges::find_if(kInfixes, [symbol](const Infix& i) {
      return i.symbol.front() == symbol.front() && i.symbol == symbol;
    });
    if (infix == std::end(kInfixes) || infix->level < level || infix->level > highest) return left;
    highest = infix->level;

    Term right;
    if (signed_number) {
      right = literal();
      right.name.remove_prefix(1);
      right.value = Value::number(right.value.as_number().absolute());
    } else {
      ++at_;
      right = binary(infix->level + 1, std::nullopt);
    }
    const Location start = left.where;
    left = make(Kind::kBinary, start, list_of(std::move(left), std::move(right)));
    left.op = infix->op;
  }
}

Term Parser::membership(Term left) {
  while (at_keyword("in")) {
    ++at_;
    const Location start = left.where;
    left = make(Kind::kMembership, start, list_of(std::move(left), binary(0, std::nullopt)));
  }
  return left;
}

Term Parser::expression(Head head) {
  Term first = binary(0, std::move(head));
  if (!accept(",")) return membership(std::move(first));
  Term value = binary(0, std::nullopt);
  if (at("in") && !at_keyword("in")) unsupported(token().where, "`k, v in` without its import");
  expect("in");
  const Location start = first.where;
  return membership(make(Kind::kMembership, start,
                         list_of(std::move(first), std::move(value), binary(0, std::nullopt))));
}

}  // namespace verbatim::rego
