#include "gate/authority/setup.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/error.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/text.h"
#include "gate/gate.h"

namespace verbatim::gate {
namespace {

namespace fs = std::filesystem;

// Has `fill` complete a new repository, which is removed again if anything fails.
template <typename Fill>
std::string make_repository(const std::string& folder, Fill fill) {
  Repository repository(folder);
  std::error_code error;
  const bool is_new = fs::create_directories(folder, error);
  // Of two that race for one folder, only one makes hooks/.
  if (error || !fs::is_empty(folder, error) ||
      !fs::create_directory(fs::path(folder) / "hooks", error)) {
    throw BadInput("cannot_write", fmt::format("{}: cannot make a gate here: {}", printable(folder),
                                               error ? error.message() : "it is not empty"));
  }
  try {
    repository.git({"init", "--bare", "--template=", "--initial-branch=main"});
    return fill(repository);
  } catch (...) {
    for (const auto& entry : fs::directory_iterator(folder, error)) fs::remove_all(entry, error);
    if (is_new) fs::remove(folder, error);
    throw;
  }
}

void set(const Repository& repository, std::string_view key, const std::string& value) {
  repository.git({"config", "--local", "--", std::string(key), value});
}

void install_hook(const Repository& repository, const std::string& program) {
  const fs::path hook = fs::path(repository.folder()) / "hooks/pre-receive";
  write_file(hook,
             fmt::format("#!/bin/sh\nexec '{}' gate hook .\n", replaced(program, "'", "'\\''")));
  fs::permissions(hook, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                  fs::perm_options::add);
  // A hooksPath in the server's own configuration would otherwise turn the hook off.
  set(repository, "core.hooksPath", "hooks");
  set(repository, "core.fsync", "committed,reference");
  set(repository, "core.filesRefLockTimeout", "2000");
  set(repository, "receive.fsckObjects", "true");
  set(repository, "receive.maxInputSize", "16m");
}

}  // namespace

std::string create_gate(const std::string& folder, const Approvers& approvers,
                        const std::string& audience, Format format, const std::string& program) {
  require_usable_keys(approvers);
  const std::string genesis =
      text_of(Genesis{format, require_name(audience), sha256_of(approvers.text()),
                      approvers.threshold, new_nonce()});
  return make_repository(folder, [&](Repository& repository) {
    install_hook(repository, program);
    set(repository, kExecutorSetting, operating_system_user());
    set(repository, kPinSetting, sha256_of(genesis));
    const std::string commit = repository.write_commit(
        {{"gate.json", genesis}, {"approvers", approvers.text()}}, "", "Start the gate\n");
    repository.git({"update-ref", std::string(kAuthorityRef), commit, ""});
    return Gate(folder).state().root;
  });
}

std::string clone_gate(const std::string& url, const std::string& folder, const std::string& pin) {
  if (url.empty() || url.starts_with('-')) throw BadInput("usage", quote_start(url) + " is no URL");
  std::error_code as_if_absent;
  const std::string remote = fs::exists(url, as_if_absent) ? fs::absolute(url).string() : url;
  return make_repository(folder, [&](const Repository& repository) {
    set(repository, kRemoteSetting, remote);
    set(repository, kPinSetting, pin);
    return Gate(folder).state().root;
  });
}

}  // namespace verbatim::gate
