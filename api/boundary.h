#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "api/verbatim.h"
#include "base/error.h"
#include "base/json.h"
#include "operations/answer.h"

// What every function of the C interface does at its edge.
namespace verbatim::api {

// Runs `action`, which appends its results to a list, and hands them over as `*json`. Any exception
// becomes a last line and a status.
verbatim_status guarded(char** json,
                        const std::function<verbatim_status(Json::Array&)>& action) noexcept;

inline verbatim_status status_of(operations::Answer answer) {
  switch (answer) {
    case operations::Answer::kYes:
      return VERBATIM_YES;
    case operations::Answer::kNo:
      return VERBATIM_NO;
    case operations::Answer::kBadInput:
      return VERBATIM_BAD_INPUT;
    case operations::Answer::kCannotDecide:
      break;
  }
  return VERBATIM_CANNOT_DECIDE;
}

// Both throw BadInput, which names the argument.
std::string_view view_of(verbatim_bytes bytes, std::string_view name);
template <typename Type>
Type& required(Type* pointer, std::string_view name) {
  if (pointer == nullptr) throw BadInput("usage", std::string(name) + " is NULL");
  return *pointer;
}

inline std::optional<std::string> optional_of(const char* text) {
  return text == nullptr ? std::nullopt : std::optional<std::string>(text);
}

}  // namespace verbatim::api
