#include "gate/records.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <random>
#include <span>

#include "base/error.h"
#include "base/escape.h"
#include "base/hex.h"
#include "base/json.h"

namespace verbatim::gate {
namespace {

using verifier::format_time;

constexpr std::array<std::string_view, 6> kOperations = {"create",    "change", "revoke",
                                                         "approvers", "retire", "upgrade"};
constexpr std::array<std::string_view, 3> kDocuments = {"initdata", "policy", "guest"};
constexpr uint64_t kMaxNumber = 1'000'000;  // Exact in any JSON parser.

bool is_word(std::string_view text, std::string_view punctuation, size_t max_size) {
  const auto is_plain = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
  };
  return !text.empty() && text.size() <= max_size && is_plain(text.front()) &&
         std::ranges::all_of(
             text, [&](char c) { return is_plain(c) || punctuation.find(c) != punctuation.npos; });
}

Json null_if_empty(const std::string& text) { return text.empty() ? Json() : Json(text); }

// No value has a character that JSON escapes, so with sorted keys this is RFC 8785's form.
Json sorted(Json::Object members) {
  std::ranges::sort(members, {}, &Json::Object::value_type::first);
  return members;
}

std::string canonical(Format format, Json::Object members) {
  members.emplace_back("format", static_cast<int>(format));
  return sorted(std::move(members)).dump() + '\n';
}

// One object of a record.
class Members {
 public:
  explicit Members(const Json& json) : json_(json) {}

  bool is_null(std::string_view key) const { return json_.at(key).is_null(); }

  const std::string& text(std::string_view key) const {
    const Json& value = json_.at(key);
    return within(key, [&]() -> const std::string& { return value.string(); });
  }

  std::string digest(std::string_view key) const {
    if (!is_hex(text(key), 64)) refuse(key, "64 lower-case hexadecimal digits");
    return text(key);
  }

  uint64_t number(std::string_view key) const {
    const Json& value = json_.at(key);
    const uint64_t number = within(key, [&] { return value.unsigned_integer(); });
    if (number == 0 || number > kMaxNumber) refuse(key, fmt::format("1 to {}", kMaxNumber));
    return number;
  }

  Time time(std::string_view key) const { return verifier::parse_time(text(key)); }

  // The place of the text in `names`.
  template <typename Enum>
  Enum one_of(std::string_view key, std::span<const std::string_view> names) const {
    const auto found = std::ranges::find(names, text(key));
    if (found == names.end()) refuse(key, "a known one");
    return static_cast<Enum>(found - names.begin());
  }

  std::vector<Members> list(std::string_view key) const {
    const Json& value = json_.at(key);
    const Json::Array& items = within(key, [&]() -> const Json::Array& { return value.array(); });
    if (items.size() > kMaxChanges) refuse(key, fmt::format("at most {} items", kMaxChanges));
    return {items.begin(), items.end()};
  }

  Format format() const {
    const uint64_t format = number("format");
    if (format <= 2) return static_cast<Format>(format);
    throw BadInput("format_unknown",
                   fmt::format("it has format {}, and this release reads 1 and 2", format));
  }

  [[noreturn]] void refuse(std::string_view key, std::string_view wanted) const {
    throw BadInput("record_field", fmt::format("{} is {}, not {}", quote_start(key),
                                               quote_start(json_.at(key).dump()), wanted));
  }

 private:
  const Json& json_;
};

// Gives `read` the record in `text`. What it understood must be written as the same bytes again.
template <typename Read, typename... Context>
auto parse_record(std::string_view text, Read read, const Context&... context) {
  const Json json = Json::parse(text);
  const Members members(json);
  auto record = read(members, members.format());
  const std::string wanted = text_of(record, context...);
  if (text == wanted) return record;
  const Json expected = Json::parse(wanted);
  for (const auto& [key, value] : json.object()) {
    const Json* other = expected.find(key);
    if (other == nullptr) throw BadInput("record_field", "unknown key " + quote_start(key));
    if (other->dump() != value.dump()) members.refuse(key, quote_start(other->dump()));
  }
  throw BadInput("not_canonical", "it lacks a key, or is not in the one canonical form");
}

Json::Object outline_of(const Change& change) {
  return {{"operation", name_of(change.operation)},
          {"name", null_if_empty(change.name)},
          {"from", null_if_empty(change.from)},
          {"to", null_if_empty(change.to)}};
}

void add_details(const Change& change, Format format, Json::Object& members) {
  if (change.operation == Operation::kApprovers)
    members.emplace_back("threshold", change.threshold);
  if (!change.has_document()) return;
  members.emplace_back("algorithm", name_of(change.algorithm));
  members.emplace_back("document", kDocuments.at(static_cast<size_t>(change.document)));
  if (format == Format::kOne) return;
  Json::Array kept;
  for (const auto& [content, until] : change.kept) {
    kept.push_back(sorted({{"content", content}, {"until", until ? format_time(*until) : Json()}}));
  }
  members.emplace_back("kept", std::move(kept));
  members.emplace_back("waivers", null_if_empty(change.waivers));
}

// What both a request and an approval of it spell out.
Json::Object transition_of(const Request& request) {
  Json::Object members;
  if (request.format == Format::kOne) {
    members = outline_of(request.changes.at(0));
  } else {
    Json::Array changes;
    for (const Change& change : request.changes) {
      Json::Object item = outline_of(change);
      add_details(change, request.format, item);
      changes.push_back(sorted(std::move(item)));
    }
    members.emplace_back("changes", std::move(changes));
  }
  members.insert(members.end(), {{"gate", request.gate},
                                 {"audience", request.audience},
                                 {"predecessor", request.predecessor},
                                 {"proposer", request.proposer}});
  return members;
}

Change read_change(const Members& members, Format format) {
  using enum Operation;
  const bool is_first = format == Format::kOne;
  Change change = {
      members.one_of<Operation>("operation", std::span(kOperations).first(is_first ? 4 : 6))};
  if (change.operation == kUpgrade) return change;
  if (change.operation != kCreate) change.from = members.digest("from");
  if (change.operation != kRevoke) change.to = members.digest("to");
  if (change.operation == kApprovers) {
    change.threshold = members.number("threshold");
    return change;
  }
  change.name = require_name(members.text("name"));
  if (change.operation == kRetire && change.to != change.from) members.refuse("to", "\"from\"");
  if (!change.has_document()) return change;
  const auto algorithm = hash_algorithm_named(members.text("algorithm"));
  if (!algorithm) members.refuse("algorithm", "a known one");
  change.algorithm = *algorithm;
  change.document =
      members.one_of<Document>("document", std::span(kDocuments).first(is_first ? 2 : 3));
  if (is_first) return change;
  if (!members.is_null("waivers")) change.waivers = members.digest("waivers");
  for (const Members& kept : members.list("kept")) {
    change.kept.push_back({kept.digest("content"), kept.is_null("until")
                                                       ? std::nullopt
                                                       : std::optional(kept.time("until"))});
  }
  return change;
}

std::vector<Change> read_changes(const Members& record, Format format) {
  if (format == Format::kOne) return {read_change(record, format)};
  std::vector<Change> changes;
  for (const Members& item : record.list("changes")) changes.push_back(read_change(item, format));
  if (changes.empty() || (changes.size() > 1 && changes[0].name.empty()) ||
      std::ranges::adjacent_find(changes, std::greater_equal(), &Change::name) != changes.end()) {
    record.refuse("changes", "one change, or several in the order of their names");
  }
  return changes;
}

}  // namespace

std::string sha256_of(std::string_view bytes) {
  return to_hex(digest(HashAlgorithm::kSha256, bytes));
}

std::string new_nonce() {
  std::random_device random;
  std::string nonce;
  while (nonce.size() < 64) nonce += fmt::format("{:08x}", random());
  return nonce;
}

bool is_hex(std::string_view text, size_t size) {
  return text.size() == size && text.find_first_not_of("0123456789abcdef") == text.npos;
}

bool is_identity(std::string_view text) { return is_word(text, "@.+-", 128); }

const std::string& require_identity(const std::string& text) {
  if (is_identity(text)) return text;
  throw BadInput("bad_identity", quote_start(text) +
                                     " is no identity: use up to 128 ASCII letters, digits and _, "
                                     "and after the first also @ . + -");
}

const std::string& require_name(const std::string& text) {
  if (is_word(text, "./-", 253) && text.find("..") == text.npos) return text;
  throw BadInput("bad_name", quote_start(text) +
                                 " is no name: use up to 253 ASCII letters, digits and _, and "
                                 "after the first also / - and single dots");
}

std::string_view name_of(Operation operation) {
  return kOperations.at(static_cast<size_t>(operation));
}

std::string end_of(const std::optional<Time>& until) {
  return until ? format_time(*until) : "it is retired";
}

// A commit's message holds it, so the wording is part of the format.
std::string Change::summary() const {
  if (operation == Operation::kApprovers) return "replace the approvers";
  if (operation == Operation::kUpgrade) return "upgrade to format 2";
  if (operation == Operation::kRetire) return "retire the old digests of " + name;
  return fmt::format("{} {}", name_of(operation), name);
}

std::string Request::id() const { return sha256_of(text_of(*this)); }

std::string Request::summary() const {
  return changes.size() == 1 ? changes[0].summary()
                             : fmt::format("release {} changes", changes.size());
}

std::string text_of(const Genesis& genesis) {
  return canonical(genesis.format, {{"audience", genesis.audience},
                                    {"approvers_digest", genesis.approvers_digest},
                                    {"threshold", genesis.threshold},
                                    {"nonce", genesis.nonce}});
}

std::string text_of(const Request& request) {
  Json::Object members = transition_of(request);
  members.emplace_back("note_digest", request.note_digest);
  if (request.format == Format::kOne) add_details(request.changes.at(0), request.format, members);
  return canonical(request.format, std::move(members));
}

std::string text_of(const Terms& terms, const Request& request) {
  Json::Object members = transition_of(request);
  members.insert(members.end(), {{"transition", request.id()},
                                 {"renderer", terms.renderer},
                                 {"review_digest", terms.review_digest},
                                 {"not_before", format_time(terms.not_before)},
                                 {"expires", format_time(terms.expires)},
                                 {"uses", 1}});
  return canonical(request.format, std::move(members));
}

std::string text_of(const Acceptance& acceptance, const Request& request) {
  Json::Object members = {{"accepted_at", format_time(acceptance.accepted_at)},
                          {"nonce", acceptance.nonce}};
  if (request.format != Format::kOne) members.emplace_back("head", acceptance.head);
  return canonical(request.format, std::move(members));
}

Genesis parse_genesis(std::string_view text) {
  return parse_record(text, [](const Members& record, Format format) {
    return Genesis{format, require_name(record.text("audience")), record.digest("approvers_digest"),
                   record.number("threshold"), record.digest("nonce")};
  });
}

Request parse_request(std::string_view text) {
  return parse_record(text, [](const Members& record, Format format) {
    return Request{.format = format,
                   .gate = record.digest("gate"),
                   .audience = require_name(record.text("audience")),
                   .predecessor = record.digest("predecessor"),
                   .proposer = require_identity(record.text("proposer")),
                   .note_digest = record.digest("note_digest"),
                   .changes = read_changes(record, format)};
  });
}

Terms parse_terms(std::string_view text, const Request& request) {
  const auto read = [](const Members& record, Format /*format*/) {
    return Terms{record.number("renderer"), record.digest("review_digest"),
                 record.time("not_before"), record.time("expires")};
  };
  return parse_record(text, read, request);
}

Acceptance parse_acceptance(std::string_view text, const Request& request) {
  const auto read = [&](const Members& record, Format format) {
    return Acceptance{record.time("accepted_at"), record.digest("nonce"),
                      format == Format::kOne ? request.id() : record.digest("head")};
  };
  return parse_record(text, read, request);
}

}  // namespace verbatim::gate
