// Apart from document.cc, so that the guest links no TOML parser.

#include <fmt/core.h>

#include "base/error.h"
#include "initdata/document.h"

namespace verbatim::initdata {

void require_document_size(size_t size) {
  if (size <= kMaxDocumentSize) return;
  throw BadInput(
      "document_too_large",
      fmt::format("the document is larger than the limit of {} MiB", kMaxDocumentSize >> 20));
}

}  // namespace verbatim::initdata
