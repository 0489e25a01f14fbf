// The process that a trial has the agent start. It is static, since the sandbox has no libraries of
// this machine.

#include <unistd.h>

#include <string_view>

// Succeeds if its environment starts with exactly its arguments. Given "wait", it never ends.
int main(int argc, char** argv) {
  while (argc == 2 && std::string_view(argv[1]) == "wait") pause();
  for (int i = 1; i < argc; ++i) {
    if (environ[i - 1] == nullptr || std::string_view(argv[i]) != environ[i - 1]) return 1;
  }
  return 0;
}
