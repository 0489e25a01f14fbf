#include "tests/support/native_guest.h"

#include <unistd.h>

#include "tests/support/files.h"

namespace verbatim::testing {

Json environment_printer(const std::vector<std::string>& entries) {
  return Json::Object{{"args", Json::Array{"/usr/bin/env", "-0"}},
                      {"env", Json::Array(entries.begin(), entries.end())}};
}

Outcome start_through_shim(const Json& process, bool is_create, const Json::Array& create_hooks,
                           const Json::Array& start_hooks) {
  const TemporaryFolder folder;
  const Json::Object hooks = {{"createContainer", create_hooks}, {"startContainer", start_hooks}};
  const Json request = Json::Object{{"spec", Json::Object{{"hooks", hooks}}},
                                    {"process", process},
                                    {"fifo", is_create ? folder.path("exec.fifo") : ""}};
  // Like the guest's root, the shim must be able to trace a process that is not its child.
  const Words as_root = geteuid() == 0 ? Words() : Words{"unshare", "--map-root-user"};
  return run_program(
      as_root + Words{build_path("tests/guest/stand-in-launcher"), VERBATIM_TEST_SHIM},
      request.dump());
}

}  // namespace verbatim::testing
