#include "api/boundary.h"

#include <cstdlib>
#include <cstring>

#include "base/escape.h"
#include "base/file.h"

namespace verbatim::api {

verbatim_status guarded(char** json,
                        const std::function<verbatim_status(Json::Array&)>& action) noexcept try {
  if (json == nullptr) return VERBATIM_BAD_INPUT;
  *json = nullptr;
  Json::Array results;
  verbatim_status status = VERBATIM_CANNOT_DECIDE;
  const auto add_error = [&](const Error& error) {
    results.emplace_back(Json::Object{{"refusal", error.reason()}, {"message", error.what()}});
  };
  try {
    status = action(results);
  } catch (const BadInput& error) {
    status = VERBATIM_BAD_INPUT;
    add_error(error);
  } catch (const CannotDecide& error) {
    add_error(error);
  } catch (const std::exception& error) {
    add_error({"internal_error", printable(error.what())});
  }
  if (results.empty()) return status;
  std::string lines;
  for (const Json& result : results) lines += result.dump() + '\n';
  *json = strdup(lines.c_str());
  return *json == nullptr ? VERBATIM_CANNOT_DECIDE : status;
} catch (...) {
  return VERBATIM_CANNOT_DECIDE;
}

std::string_view view_of(verbatim_bytes bytes, std::string_view name) {
  if (bytes.size > kMaxFileSize) throw BadInput("too_large", std::string(name) + " is over 64 MiB");
  return bytes.size == 0
             ? ""
             : std::string_view(&required(static_cast<const char*>(bytes.data), name), bytes.size);
}

}  // namespace verbatim::api

const char* verbatim_version() { return VERBATIM_VERSION; }

void verbatim_free(char* json) { std::free(json); }
