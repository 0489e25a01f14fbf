#include "gate/records.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <random>

#include "base/error.h"
#include "base/escape.h"
#include "base/hex.h"
#include "base/json.h"

namespace verbatim::gate {
namespace {

using verifier::format_time;

constexpr std::array<std::string_view, 4> kOperations = {"create", "change", "revoke", "approvers"};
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

// No value has a character that JSON escapes, so this is RFC 8785's form, and a newline.
std::string canonical(Json::Object members) {
  members.emplace_back("format", kFormat);
  std::ranges::sort(members, {}, &Json::Object::value_type::first);
  return Json(std::move(members)).dump() + '\n';
}

class RecordReader {
 public:
  explicit RecordReader(std::string_view text) : text_(text), json_(Json::parse(text)) {
    if (const uint64_t format = number("format"); format != kFormat) {
      throw BadInput("format_unknown",
                     fmt::format("it has format {}, and this release reads {}", format, kFormat));
    }
  }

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

  [[noreturn]] void refuse(std::string_view key, std::string_view wanted) const {
    throw BadInput("record_field", fmt::format("{} is {}, not {}", quote_start(key),
                                               quote_start(json_.at(key).dump()), wanted));
  }

  // The last step of every parser: what was understood must give the same bytes again.
  void require_text(const std::string& wanted) const {
    if (text_ == wanted) return;
    const Json expected = Json::parse(wanted);
    for (const auto& [key, value] : json_.object()) {
      const Json* other = expected.find(key);
      if (other == nullptr) throw BadInput("record_field", "unknown key " + quote_start(key));
      if (other->dump() != value.dump()) refuse(key, other->dump());
    }
    throw BadInput("not_canonical", "it lacks a key, or is not in the one canonical form");
  }

 private:
  std::string_view text_;
  Json json_;
};

// What both a request and an approval of it spell out.
Json::Object transition_of(const Request& request) {
  return {{"gate", request.gate},
          {"audience", request.audience},
          {"predecessor", request.predecessor},
          {"proposer", request.proposer},
          {"operation", name_of(request.operation)},
          {"name", null_if_empty(request.name)},
          {"from", null_if_empty(request.from)},
          {"to", null_if_empty(request.to)}};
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

std::string Request::id() const { return sha256_of(text_of(*this)); }

std::string Request::summary() const {
  return name.empty() ? "replace the approvers" : fmt::format("{} {}", name_of(operation), name);
}

std::string text_of(const Genesis& genesis) {
  return canonical({{"audience", genesis.audience},
                    {"approvers_digest", genesis.approvers_digest},
                    {"threshold", genesis.threshold},
                    {"nonce", genesis.nonce}});
}

std::string text_of(const Request& request) {
  Json::Object members = transition_of(request);
  members.emplace_back("note_digest", request.note_digest);
  if (request.has_document()) {
    members.emplace_back("algorithm", name_of(request.algorithm));
    members.emplace_back("document", request.is_bare_policy ? "policy" : "initdata");
  } else if (request.operation == Operation::kApprovers) {
    members.emplace_back("threshold", request.threshold);
  }
  return canonical(std::move(members));
}

std::string text_of(const Terms& terms, const Request& request) {
  Json::Object members = transition_of(request);
  members.insert(members.end(), {{"transition", request.id()},
                                 {"renderer", terms.renderer},
                                 {"review_digest", terms.review_digest},
                                 {"not_before", format_time(terms.not_before)},
                                 {"expires", format_time(terms.expires)},
                                 {"uses", 1}});
  return canonical(std::move(members));
}

std::string text_of(const Acceptance& acceptance) {
  return canonical(
      {{"accepted_at", format_time(acceptance.accepted_at)}, {"nonce", acceptance.nonce}});
}

Genesis parse_genesis(std::string_view text) {
  const RecordReader record(text);
  Genesis genesis = {require_name(record.text("audience")), record.digest("approvers_digest"),
                     record.number("threshold"), record.digest("nonce")};
  record.require_text(text_of(genesis));
  return genesis;
}

Request parse_request(std::string_view text) {
  const RecordReader record(text);
  Request request = {.gate = record.digest("gate"),
                     .audience = require_name(record.text("audience")),
                     .predecessor = record.digest("predecessor"),
                     .proposer = require_identity(record.text("proposer")),
                     .note_digest = record.digest("note_digest")};
  const auto* operation = std::ranges::find(kOperations, record.text("operation"));
  if (operation == kOperations.end()) record.refuse("operation", "a known one");
  request.operation = static_cast<Operation>(operation - kOperations.begin());
  if (request.operation != Operation::kCreate) request.from = record.digest("from");
  if (request.operation != Operation::kRevoke) request.to = record.digest("to");
  if (request.operation == Operation::kApprovers) {
    request.threshold = record.number("threshold");
  } else {
    request.name = require_name(record.text("name"));
  }
  if (request.has_document()) {
    const auto algorithm = hash_algorithm_named(record.text("algorithm"));
    if (!algorithm) record.refuse("algorithm", "a known one");
    request.algorithm = *algorithm;
    request.is_bare_policy = record.text("document") == "policy";
  }
  record.require_text(text_of(request));
  return request;
}

Terms parse_terms(std::string_view text, const Request& request) {
  const RecordReader record(text);
  Terms terms = {record.number("renderer"), record.digest("review_digest"),
                 record.time("not_before"), record.time("expires")};
  record.require_text(text_of(terms, request));
  return terms;
}

Acceptance parse_acceptance(std::string_view text) {
  const RecordReader record(text);
  Acceptance acceptance = {record.time("accepted_at"), record.digest("nonce")};
  record.require_text(text_of(acceptance));
  return acceptance;
}

}  // namespace verbatim::gate
