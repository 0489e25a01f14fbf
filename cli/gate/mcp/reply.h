#pragma once

#include <string>

#include "base/json.h"
#include "base/process.h"

namespace verbatim::mcp {

// What a model reads must leave it room to think.
inline constexpr size_t kMaxReplySize = 19'000;

// The result of a tool call, from its command's output. Whatever does not fit is named in
// `omitted`. With one of those names as `part`, it holds that instead. Throws BadInput.
Json reply_of(const Finished& finished, const std::string& part = "");

}  // namespace verbatim::mcp
