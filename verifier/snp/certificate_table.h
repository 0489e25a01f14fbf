#pragma once

#include <string_view>
#include <vector>

// The certificates that a host returns with an extended report (the GHCB specification), which
// Linux also shows as `auxblob`.
namespace verbatim::verifier::snp {

// Whether `bytes` start with the GUID of a VCEK, VLEK, ASK or ARK.
bool is_certificate_table(std::string_view bytes);

// The entries' contents. The host labels them, so the labels are dropped. Throws BadInput.
std::vector<std::string_view> read_certificate_table(std::string_view table);

}  // namespace verbatim::verifier::snp
