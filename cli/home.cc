#include "cli/home.h"

#include <pwd.h>

#include <array>

#include "agent-shim/environment.h"
#include "base/utf8.h"

namespace verbatim::cli {

void add_missing_home(std::vector<std::string>& environment, uid_t uid) {
  if (shim::has_home(environment)) return;
  passwd storage = {};
  passwd* user = nullptr;
  std::array<char, 65536> strings;
  const bool known = getpwuid_r(uid, &storage, strings.data(), strings.size(), &user) == 0 &&
                     user != nullptr && !utf8::find_invalid(user->pw_dir);
  environment.push_back(std::string("HOME=") + (known ? user->pw_dir : "/"));
}

}  // namespace verbatim::cli
