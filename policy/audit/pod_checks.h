#pragma once

#include "policy/audit/audit.h"
#include "policy/audit/request_search.h"
#include "policy/finding_types.h"

// What a host might try with the requests that are for no one container.
namespace verbatim::policy::audit {

// Adds a finding that is about no container.
Finding& add_finding(Report& report, FindingType type, std::string detail,
                     std::vector<Request> example = {});

// Adds the finding if the search gets `example` allowed, and says whether it did.
bool claim(RequestSearch& search, Report& report, FindingType type, std::string detail,
           std::vector<Request> example, const RequestSearch::Kept& kept, std::string subject = "");

Request copy_of_file(std::string_view path);

void check_streams(RequestSearch& search, Report& report);
// CopyFile, the sandbox, swap and the network.
void check_pod(RequestSearch& search, const model::PolicyData& data, Report& report);

}  // namespace verbatim::policy::audit
