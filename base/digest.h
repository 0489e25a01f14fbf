#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace verbatim {

enum class HashAlgorithm { kSha256, kSha384, kSha512 };

// "sha256", "sha384" or "sha512": the only spellings that Kata takes.
std::string_view name_of(HashAlgorithm algorithm);
std::optional<HashAlgorithm> hash_algorithm_named(std::string_view name);

// The raw bytes of the digest.
std::string digest(HashAlgorithm algorithm, std::string_view bytes);

}  // namespace verbatim
