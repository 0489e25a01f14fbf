#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

namespace verbatim {

// Room for the agent's largest policy, 16 MiB, as base64 in a UTF-16 manifest.
inline constexpr size_t kMaxFileSize = size_t{64} << 20;

// How messages name `path`: "-" is standard input.
std::string display_name(const std::string& path);

// The bytes of a file, or of standard input for "-". Throws BadInput, naming the file.
std::string read_file(const std::string& path, size_t max_size = kMaxFileSize);

// As read_file(), for a file that need not be held in memory.
void read_in_pieces(const std::string& path, size_t max_size,
                    const std::function<void(std::string_view)>& take);

// Replaces a file whole or not at all; "-" is standard output. A device or pipe is written in
// place. Throws BadInput, naming the file.
void write_file(const std::string& path, std::string_view bytes);

}  // namespace verbatim
