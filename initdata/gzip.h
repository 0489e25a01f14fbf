#pragma once

#include <string>
#include <string_view>

namespace verbatim::initdata {

inline bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1F\x8B"); }

// One member, with no name, time or system in its header.
std::string gzip(std::string_view bytes);

// Inflates exactly one member of at most kMaxDocumentSize. Kata's Go shim joins a second member to
// the first and its Rust parts drop it, so such a stream has no single digest.
// Throws BadInput: not_gzip, gzip_corrupt, gzip_truncated, gzip_members, gzip_trailing_bytes or
// document_too_large.
std::string gunzip(std::string_view stream);

}  // namespace verbatim::initdata
