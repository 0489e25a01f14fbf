#include "policy/request.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"

namespace verbatim::policy {
namespace {

using rego::Value;
using Type = Value::Type;

// The agent's JSON has null for a part that the host left out.
bool is_absent(const Value& value) { return !value.is_defined() || value.is(Type::kNull); }

void require(const Value& value, Type type, std::string_view field) {
  if (value.is(type)) return;
  throw BadInput(
      "request_field",
      fmt::format("{} is {}, not {}", field,
                  value.is_defined() ? describe(value.type()) : "missing", describe(type)));
}

std::vector<std::string> strings_of(const Value& list, std::string_view field) {
  std::vector<std::string> strings;
  if (!is_absent(list)) require(list, Type::kArray, field);
  for (const Value& item : list.values()) {
    require(item, Type::kString, fmt::format("entry {} of {}", strings.size() + 1, field));
    strings.emplace_back(item.as_string());
  }
  return strings;
}

uint32_t uid_of(const Value& user, const std::string& field) {
  if (!is_absent(user)) require(user, Type::kObject, field);
  if (is_absent(user["UID"])) return 0;
  require(user["UID"], Type::kNumber, field + ".UID");
  const int64_t uid = user["UID"].as_number().as_int64().value_or(-1);
  if (uid < 0 || uid > UINT32_MAX) throw BadInput("request_field", field + ".UID is no user id");
  return static_cast<uint32_t>(uid);
}

}  // namespace

bool has_only_start_up(const std::vector<Request>& log) {
  return std::ranges::all_of(log, is_start_up);
}

bool is_message_name(std::string_view name) {
  const auto is_upper = [](char c) { return c >= 'A' && c <= 'Z'; };
  return !name.empty() && is_upper(name[0]) && std::all_of(name.begin(), name.end(), [&](char c) {
    return is_upper(c) || (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_';
  });
}

Process process_of(const Request& request) {
  const bool creates = request.kind == "CreateContainerRequest";
  if (!creates && request.kind != "ExecProcessRequest") {
    throw BadInput("request_without_process",
                   request.kind +
                       " starts no process; only CreateContainerRequest and "
                       "ExecProcessRequest do");
  }
  const std::string field = creates ? "OCI.Process" : "process";
  const Value& process = creates ? request.body["OCI"]["Process"] : request.body["process"];
  require(process, Type::kObject, field);
  return {strings_of(process["Args"], field + ".Args"), strings_of(process["Env"], field + ".Env"),
          uid_of(process["User"], field + ".User")};
}

}  // namespace verbatim::policy
