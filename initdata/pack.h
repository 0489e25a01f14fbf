#pragma once

#include <string>
#include <string_view>

#include "base/digest.h"
#include "initdata/document.h"

namespace verbatim::initdata {

// Init-data TOML from which agents old and new read back exactly `entries`. The same arguments
// always give the same bytes. Throws BadInput: not_utf8 or document_too_large.
std::string make_document(HashAlgorithm algorithm, const Entries& entries);

// `document` with another value for a key that its [data] has. Every other byte stays.
std::string with_entry(std::string_view document, std::string_view key, std::string_view value);

}  // namespace verbatim::initdata
