#pragma once

#include <optional>
#include <string>

#include "base/json.h"
#include "cli/gate/mcp/root.h"

namespace verbatim::mcp {

// What the operator grants. No tool's argument can change it.
struct Workplace {
  Root root;
  std::optional<std::string> gate;
  std::optional<std::string> gate_pin;
};

// The result of tools/list.
Json::Object list_tools();

// The result of tools/call, which also reports bad arguments. Throws BadInput for an unknown tool.
Json call_tool(const std::string& name, const Json& arguments, const Workplace& workplace);

}  // namespace verbatim::mcp
