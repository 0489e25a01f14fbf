#pragma once

#include <string>
#include <string_view>

namespace verbatim {

// A text file as an editor or PowerShell saved it, as UTF-8 without a byte order mark. UTF-16 is
// known by its mark. For wrappers such as manifests and logs, never for measured bytes.
// Throws BadInput if the result would not be valid UTF-8.
std::string decode_text_file(std::string_view bytes);

// Throws BadInput, with the line and column, unless `text` is valid UTF-8.
void require_utf8(std::string_view text);

// `text` with `to` in place of each `from`, which is not empty.
std::string replaced(std::string_view text, std::string_view from, std::string_view to);

}  // namespace verbatim
