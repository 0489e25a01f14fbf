#pragma once

#include <string_view>

#include "base/json.h"
#include "initdata/visit.h"

namespace verbatim::cli {

// What `digest` and `initdata show` both say of a document: where it is, and its digests.
Json::Object source_json(const initdata::Source& source);
Json::Object source_json(const initdata::Source& source, const initdata::InputFile& file);
void print_source(const initdata::Source& source);

// One aligned line under print_source()'s heading. The caller escapes untrusted text.
void print_field(std::string_view name, std::string_view value);

}  // namespace verbatim::cli
