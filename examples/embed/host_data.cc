// What must SEV-SNP report for this pod, and would the agent enforce its policy?

#include <iostream>

#include "base/file.h"
#include "base/hex.h"
#include "initdata/source.h"
#include "policy/loopholes.h"

int main(int argc, char** argv) try {
  using namespace verbatim;
  if (argc != 2) return 2;
  const initdata::Source source = initdata::read_source(read_file(argv[1]), argv[1]);
  std::cout << to_hex(source.host_data()) << '\n';
  for (const policy::Loophole& loophole : policy::find_loopholes(source.policy)) {
    std::cout << "warning: " << loophole.message << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
