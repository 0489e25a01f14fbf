// A STAND-IN for the agent that starts one process through the shim, outside any guest, and prints
// its output. See tests/support/native_guest.h.

#include <fcntl.h>
#include <sys/wait.h>

#include <csignal>
#include <iostream>

#include "base/file.h"
#include "tests/guest/stand_in_process.h"

int main(int argc, char** argv) try {
  using namespace verbatim;
  if (argc != 2) return 2;
  if (std::string_view(argv[1]) == "init") return testing::run_init();
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  const Json request = Json::parse(read_file("-"));
  const std::string& fifo = request.at("fifo").string();
  const testing::StandInProcess process =
      testing::start_process(request.at("spec"), request.at("process"), fifo, argv[1]);
  if (!fifo.empty()) testing::write_all(Descriptor(open(fifo.c_str(), O_WRONLY)).get(), "!");
  std::cout << read_file("/proc/self/fd/" + std::to_string(process.out.get()));
  int status = 0;
  return wait(&status) > 0 && status == 0 ? 0 : 3;
} catch (const std::exception& error) {
  std::cerr << error.what();
  wait(nullptr);
  return 1;
}
