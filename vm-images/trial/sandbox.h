#pragma once

#include <chrono>
#include <future>
#include <map>
#include <string>

#include "base/process.h"

namespace verbatim::image {

// Runs a program that is not trusted, under bubblewrap. It is root in namespaces of its own, has no
// network, and sees no file of this machine: only a tmpfs with the files that it is given.
class Sandbox {
 public:
  struct Setup {
    std::map<std::string, std::string> files;  // Each path, with the file here that it copies.
    Words options;                             // More for bwrap.
    Words command;
  };

  // Only one can exist at a time. Throws CannotDecide if this machine allows no sandbox.
  explicit Sandbox(const Setup& setup);
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox();

  // Each wait throws BadInput once the sandbox is 30 seconds old.
  // Whether `descriptor` has input. False after `pause`, or when the program has ended.
  bool wait(int descriptor, std::chrono::milliseconds pause);
  // Whether the program succeeded.
  bool wait_for_end();
  bool has_ended() const { return !output_; }

  // The end of its standard output and error.
  const std::string& output() const { return text_; }
  // Less of that, quoted for a message.
  std::string last_words() const;
  // A file of the running sandbox, with O_PATH. No link leads out of the sandbox.
  Descriptor find(const std::string& path) const;

 private:
  void stop();

  std::chrono::steady_clock::time_point deadline_;
  Descriptor questions_;
  Descriptor output_;
  Descriptor bwrap_;
  MemoryFile report_;
  std::future<int> exit_code_;
  std::string text_;
};

}  // namespace verbatim::image
