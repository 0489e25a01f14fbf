#pragma once

#include <string>

#include "base/digest.h"
#include "initdata/document.h"

namespace verbatim::initdata {

// Init-data TOML from which agents old and new read back exactly `entries`. The same arguments
// always give the same bytes. Throws BadInput: not_utf8 or document_too_large.
std::string make_document(HashAlgorithm algorithm, const Entries& entries);

}  // namespace verbatim::initdata
