#pragma once

#include <string_view>

namespace verbatim::initdata {

enum class Form { kManifest, kAnnotation, kDiskImage, kGzip, kToml, kRego, kUnknown };

// What `bytes` set out to be, judged by how they begin and not by whether they parse: a broken
// input then gets the error of its own form, and no input is ever read in two ways.
Form detect_form(std::string_view bytes);

// "manifest", "annotation", "image", "gzip", "toml", "rego" or "unknown".
std::string_view name_of(Form form);

// `text` from its first character that is neither white space nor in a comment.
std::string_view skip_comments(std::string_view text);

bool is_utf16(std::string_view bytes);

}  // namespace verbatim::initdata
