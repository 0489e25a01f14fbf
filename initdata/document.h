#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/digest.h"

namespace verbatim::initdata {

inline constexpr std::string_view kVersion = "0.1.0";
inline constexpr std::string_view kPolicyKey = "policy.rego";

// Twice the largest policy that the agent takes.
inline constexpr size_t kMaxDocumentSize = size_t{32} << 20;

// The [data] table: file names and their contents.
using Entries = std::map<std::string, std::string, std::less<>>;

// What the agent reads from init-data. The digest is that of the TOML's bytes, never of this.
struct Document {
  HashAlgorithm algorithm = HashAlgorithm::kSha256;
  Entries data;
  // Places that other parts or versions of Kata would read differently.
  std::vector<std::string> warnings;
};

// Accepts what the agent accepts. Throws BadInput: the reasons of toml::Tree, document_too_large,
// missing_field, wrong_type, unsupported_version or unsupported_algorithm.
Document parse_document(std::string_view text);

// Throws BadInput: document_too_large.
void require_document_size(size_t size);

}  // namespace verbatim::initdata
