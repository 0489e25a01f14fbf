#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.h"
#include "base/spawn.h"

// Running git and ssh-keygen: always by argv, never through a shell.
namespace verbatim::gate {

using Words = std::vector<std::string>;

struct Launch {
  Words words;  // The first is found through PATH.
  Words environment = inherited_environment();
  std::string folder;  // Empty for this process's own.
};

struct Finished {
  int exit_code;  // -1 if the program did not exit by itself.
  std::string out;
  std::string err;

  bool succeeded() const { return exit_code == 0; }
  // `err` as one line that is safe on a terminal.
  std::string complaint() const;
};

// Both throw BadInput if the program cannot be started.
Finished run(const Launch& launch, std::string_view input = "");
// With this process's standard input and error, so that it can ask for a passphrase or a touch.
bool run_attended(const Launch& launch);

// A file that has no name, and so is never left behind. Programs started later can open its path.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes = "");

  int descriptor() const { return file_.get(); }
  std::string path() const;

 private:
  Descriptor file_;
};

// A program that answers one question after another. Each call throws BadInput once it has ended.
class Dialogue {
 public:
  explicit Dialogue(const Launch& launch);
  Dialogue(const Dialogue&) = delete;
  Dialogue& operator=(const Dialogue&) = delete;
  ~Dialogue();

  // Sends a short line, and returns the first line of the answer.
  std::string ask(const std::string& line);
  std::string read(size_t size);

 private:
  void receive();
  [[noreturn]] void fail() const;

  std::string program_;
  MemoryFile errors_;
  Descriptor socket_;
  pid_t child_;
  std::string received_;
};

}  // namespace verbatim::gate
