#pragma once

#include <array>
#include <cerrno>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "base/descriptor.h"
#include "base/error.h"

namespace verbatim::shim {

// Ends what the shim is doing. `cause` reaches the host, so it never holds a variable's bytes.
[[noreturn]] inline void refuse(std::string reason, std::string cause) {
  throw Error(std::move(reason), std::move(cause));
}

// The result of a system call, unless it failed.
template <typename Result>
Result checked(Result result, std::string_view action) {
  if (result >= 0) return result;
  const std::string cause = std::generic_category().message(errno);
  refuse("system_call", "cannot " + std::string(action) + ": " + cause);
}

// Writes "verbatim-shim: ..." to standard error.
void report(std::string_view message);

// A host can make any read of its disks fail. So none of these takes an error for an answer: a
// file is absent only if the kernel says that it is, and a read is short only at the file's end.
bool exists(const std::string& path);
Descriptor open_or_refuse(const std::string& path, int flags);
std::string read_up_to(const Descriptor& file, size_t size, const std::string& name);
std::string read_text(const std::string& path);  // At most 64 KiB.
std::string read_link(const std::string& path);

void write_all(int file, std::string_view bytes, const std::string& name);
// Makes a file that did not exist, and the folders above it.
void create_file(const std::string& path, std::string_view bytes);
void create_folders(const std::string& path);

// The end for reading, and the end for writing.
std::array<Descriptor, 2> make_pipe();
// Negative numbers are ignored.
void close_all_except(std::vector<int> kept);

}  // namespace verbatim::shim
