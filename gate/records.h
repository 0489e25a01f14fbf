#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/digest.h"
#include "verifier/timestamp.h"

// The stored records of docs/reference/gate-format.md. Each has one text: a parser takes only what
// its text_of() writes, and throws BadInput for all else. Old histories must replay for ever, so
// what is written or refused for a format never changes.
namespace verbatim::gate {

using verifier::Time;

// Format 1 has one change in a request, and no guest, waiver or old digest.
enum class Format { kOne = 1, kTwo = 2 };

inline constexpr size_t kMaxRecordSize = size_t{1} << 20;
inline constexpr size_t kMaxContentSize = size_t{4} << 20;
inline constexpr size_t kMaxNoteSize = 2000;
inline constexpr size_t kMaxReviewSize = size_t{32} << 20;
// Of one request.
inline constexpr size_t kMaxChanges = 500;
inline constexpr size_t kMaxContentsSize = size_t{64} << 20;

// Every digest in a record is this, in lower-case hexadecimal.
std::string sha256_of(std::string_view bytes);
std::string new_nonce();

bool is_hex(std::string_view text, size_t size);
// Of a proposer or an approver.
bool is_identity(std::string_view text);
// Both throw BadInput, saying what is allowed.
const std::string& require_identity(const std::string& text);
const std::string& require_name(const std::string& text);  // Of a workload, guest or audience.

// The first commit. The digest of its text is the gate's root.
struct Genesis {
  Format format = Format::kTwo;
  std::string audience;
  std::string approvers_digest;
  size_t threshold = 0;
  std::string nonce;
};

enum class Operation { kCreate, kChange, kRevoke, kApprovers, kRetire, kUpgrade };
std::string_view name_of(Operation operation);

// What a name stands for. The first two are a workload's.
enum class Document { kInitdata, kPolicy, kGuest };

// An earlier document that stays trusted beside the new one.
struct Kept {
  std::string content;        // Its digest.
  std::optional<Time> until;  // Without one, until a later change ends it.

  bool operator==(const Kept&) const = default;
};

// For people: the time, or "it is retired".
std::string end_of(const std::optional<Time>& until);

struct Change {
  Operation operation = Operation::kCreate;
  std::string name;  // Empty for kApprovers and kUpgrade, which are of the whole gate.
  std::string from;  // The digests of the content before and after; empty where there is none.
  std::string to;

  // For kCreate and kChange. The first two are stored so that replaying need not parse the content.
  HashAlgorithm algorithm = HashAlgorithm::kSha256;
  Document document = Document::kInitdata;
  std::string waivers;     // The digest of a baseline, or empty.
  std::vector<Kept> kept;  // All that stay, so any other earlier document is dropped.
  // For kApprovers.
  size_t threshold = 0;

  bool has_document() const {
    return operation == Operation::kCreate || operation == Operation::kChange;
  }
  bool has_content() const { return has_document() || operation == Operation::kApprovers; }
  // Such as "change web".
  std::string summary() const;

  bool operator==(const Change&) const = default;
};

// A transition. The digest of its text is its id.
struct Request {
  Format format = Format::kTwo;
  std::string gate;
  std::string audience;
  std::string predecessor;  // The gate's head when this was proposed.
  std::string proposer;
  std::string note_digest;
  std::vector<Change> changes;  // Sorted by name. One without a name stands alone.

  std::string id() const;
  std::string summary() const;

  bool operator==(const Request&) const = default;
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
  std::string head;   // The gate's, after it. Format 1 does not store it, since it is the id.
};

std::string text_of(const Genesis& genesis);
std::string text_of(const Request& request);
std::string text_of(const Terms& terms, const Request& request);
std::string text_of(const Acceptance& acceptance, const Request& request);

Genesis parse_genesis(std::string_view text);
Request parse_request(std::string_view text);
// Refuses terms that were signed for any other request.
Terms parse_terms(std::string_view text, const Request& request);
Acceptance parse_acceptance(std::string_view text, const Request& request);

}  // namespace verbatim::gate
