#pragma once

#include <sys/types.h>

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.h"
#include "base/file.h"
#include "base/spawn.h"

// Running another program: always by its words, never through a shell, and never without a limit.
namespace verbatim {

using Words = std::vector<std::string>;

struct Finished {
  int exit_code = -1;  // -1 if the program did not exit by itself.
  std::string out;
  std::string err;

  bool succeeded() const { return exit_code == 0; }
  // `err` as one line that is safe on a terminal.
  std::string complaint() const;
};

// Each function throws BadInput (cannot_run) if the program cannot start. One that passes a limit
// is stopped, and the function throws CannotDecide (program_failed).
struct Program {
  Words words;  // The first is found through PATH.
  std::string input;
  Words environment = inherited_environment();
  std::string folder;  // Empty for this process's own.
  std::chrono::milliseconds deadline = std::chrono::minutes(5);
  size_t max_output = kMaxFileSize;  // Of each stream.

  Finished run() const;
  // Its standard output. Also throws program_failed, with its message, unless it succeeds.
  std::string output() const;
  // Whether it succeeds with this process's standard input and error, where it can ask for a
  // passphrase or a touch.
  bool run_attended() const;
};

// This process's environment, with these "NAME=value" entries added or replaced.
Words environment_with(const Words& entries);

// A file that has no name, and so is never left behind. Programs started later can open its path.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes = "");

  int descriptor() const { return file_.get(); }
  std::string path() const;

 private:
  Descriptor file_;
};

// A program that answers one question after another. Its deadline is for each wait. Each call
// throws BadInput once the program has ended.
class Dialogue {
 public:
  explicit Dialogue(Program program);
  Dialogue(const Dialogue&) = delete;
  Dialogue& operator=(const Dialogue&) = delete;
  ~Dialogue();

  // Sends a short line, and returns the first line of the answer.
  std::string ask(const std::string& line);
  std::string read(size_t size);

 private:
  void receive();
  [[noreturn]] void fail() const;

  Program program_;
  MemoryFile errors_;
  Descriptor socket_;
  pid_t child_;
  std::string received_;
};

}  // namespace verbatim
