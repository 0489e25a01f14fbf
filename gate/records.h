#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/digest.h"
#include "verifier/timestamp.h"

// The stored records of docs/reference/gate-format.md. Each has one text: a parser takes only what
// its text_of() writes, and throws BadInput for all else. Old histories must replay for ever, so
// what is written or refused here may change only together with kFormat.
namespace verbatim::gate {

using verifier::Time;

inline constexpr unsigned kFormat = 1;

inline constexpr size_t kMaxRecordSize = size_t{16} << 10;
inline constexpr size_t kMaxContentSize = size_t{4} << 20;
inline constexpr size_t kMaxNoteSize = 2000;
inline constexpr size_t kMaxReviewSize = size_t{32} << 20;

// Every digest in a record is this, in lower-case hexadecimal.
std::string sha256_of(std::string_view bytes);
std::string new_nonce();

bool is_hex(std::string_view text, size_t size);
// Of a proposer or an approver.
bool is_identity(std::string_view text);
// Both throw BadInput, saying what is allowed.
const std::string& require_identity(const std::string& text);
const std::string& require_name(const std::string& text);  // Of a workload or an audience.

// The first commit. The digest of its text is the gate's root.
struct Genesis {
  std::string audience;
  std::string approvers_digest;
  size_t threshold = 0;
  std::string nonce;
};

enum class Operation { kCreate, kChange, kRevoke, kApprovers };
std::string_view name_of(Operation operation);

// A transition. The digest of its text is its id.
struct Request {
  std::string gate;
  std::string audience;
  std::string predecessor;  // The id of the transition before it, or the root.
  std::string proposer;
  Operation operation = Operation::kCreate;
  std::string name;  // Empty for kApprovers.
  std::string from;  // The digests of the content before and after; empty where there is none.
  std::string to;
  std::string note_digest;

  // For kCreate and kChange. They are stored so that replaying need not parse the content.
  HashAlgorithm algorithm = HashAlgorithm::kSha256;
  bool is_bare_policy = false;
  // For kApprovers.
  size_t threshold = 0;

  bool has_document() const {
    return operation == Operation::kCreate || operation == Operation::kChange;
  }
  std::string id() const;
  // Such as "change web".
  std::string summary() const;
};

// What an approver signs besides the request.
struct Terms {
  uint64_t renderer = 0;
  std::string review_digest;
  Time not_before;
  Time expires;
};

struct Acceptance {
  Time accepted_at;
  std::string nonce;  // Tells this attempt from another at the same transition.
};

std::string text_of(const Genesis& genesis);
std::string text_of(const Request& request);
std::string text_of(const Terms& terms, const Request& request);
std::string text_of(const Acceptance& acceptance);

Genesis parse_genesis(std::string_view text);
Request parse_request(std::string_view text);
// Refuses terms that were signed for any other request.
Terms parse_terms(std::string_view text, const Request& request);
Acceptance parse_acceptance(std::string_view text);

}  // namespace verbatim::gate
