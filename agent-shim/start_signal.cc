#include "agent-shim/start_signal.h"

#include <fcntl.h>
#include <sys/random.h>

#include <array>
#include <cstdio>

#include "agent-shim/system.h"
#include "base/hex.h"

namespace verbatim::shim {

Descriptor tie_start_signal_to_shim(int fifo) {
  const std::string path = read_link("/proc/self/fd/" + std::to_string(fifo));
  const std::string folder = path.substr(0, path.rfind('/'));
  Descriptor held(
      checked(open(folder.c_str(), O_PATH | O_DIRECTORY), "open the container's folder"));

  // With a secret name, a later process that gets the shim's id cannot make the link lead anywhere.
  std::array<char, 16> secret;
  checked(getrandom(secret.data(), secret.size(), GRND_INSECURE), "name the start FIFO");
  const std::string name = "/" + to_hex({secret.data(), secret.size()});
  const std::string route =
      "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(held.get()) + name;
  checked(rename(path.c_str(), (folder + name).c_str()), "move the start FIFO");
  checked(symlink(route.c_str(), path.c_str()), "link to the start FIFO");
  return held;
}

}  // namespace verbatim::shim
