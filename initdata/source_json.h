#pragma once

#include "base/json.h"
#include "initdata/source.h"

namespace verbatim::initdata {

// Where a document is, and its digests. Programs rely on every name in it.
Json::Object to_json(const Source& source);

}  // namespace verbatim::initdata
