#pragma once

#include <string_view>
#include <vector>

#include "policy/request.h"

namespace verbatim::policy {

// The requests in an agent's log, in order; at least one. Either form is taken:
//
//   {"kind":"ExecProcessRequest","request":{...}}     policy.jsonl
//   ["ep":"ExecProcessRequest",{...}],                the older policy.txt
//
// The agent logs a result such as {"allowed":true,"ops":[...]} as if it were the next request.
// Those are left out. Throws BadInput with the line.
std::vector<Request> read_request_log(std::string_view bytes);

// Where the next entry starts: past white space, and comments that `#` or `//` begins.
size_t after_comments(std::string_view text, size_t at);

}  // namespace verbatim::policy
