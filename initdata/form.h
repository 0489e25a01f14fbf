#pragma once

#include <string_view>

namespace verbatim::initdata {

enum class Form { kManifest, kAnnotation, kDiskImage, kGzip, kToml, kRego, kUnknown };

// What `bytes` set out to be, judged by how they begin and not by whether they parse: a broken
// input then gets the error of its own form, and no input is ever read in two ways.
Form detect_form(std::string_view bytes);

// "manifest", "annotation", "image", "gzip", "toml", "rego" or "unknown".
std::string_view name_of(Form form);

bool is_utf16(std::string_view bytes);

}  // namespace verbatim::initdata
