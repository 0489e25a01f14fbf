#pragma once

// One function for each question that a user asks. The command line, the C interface and MCP call
// these, and only print. An operation prints nothing.
namespace verbatim::operations {

// Programs rely on these numbers: they are the exit codes, and the C interface's statuses.
enum class Answer { kYes = 0, kNo = 1, kBadInput = 2, kCannotDecide = 3 };

}  // namespace verbatim::operations
