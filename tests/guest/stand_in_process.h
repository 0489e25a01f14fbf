#pragma once

#include <sys/types.h>

#include <string>

#include "base/descriptor.h"
#include "base/json.h"

namespace verbatim::testing {

struct StandInProcess {
  pid_t pid = 0;
  Descriptor out;
  Descriptor err;
};

// The agent's side of the handshake. With a `fifo` it creates a container, and else it is an exec.
// `program` is what runs as `init`. Throws std::runtime_error.
StandInProcess start_process(const Json& spec, const Json& process, const std::string& fifo,
                             const std::string& program);

// The other side: `stand-in-agent init`.
int run_init();

// For blocking descriptors. Both throw std::runtime_error.
std::string read_exactly(int descriptor, size_t size);
void write_all(int descriptor, std::string_view bytes);

std::string big_endian(size_t number);
size_t from_big_endian(std::string_view bytes);

}  // namespace verbatim::testing
