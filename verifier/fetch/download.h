#pragma once

#include <functional>
#include <string>

namespace verbatim::verifier::fetch {

struct Response {
  std::string body;
  std::string header;  // The one asked for, URL-decoded; empty if it is absent.
};

// GET over HTTP or HTTPS, following no redirect. After a 429 or 503 it waits as long as it is told,
// a few times, and says so through `notify`. Throws CannotDecide unless it ends with status 200.
Response download(const std::string& url, const std::string& header,
                  const std::function<void(const std::string&)>& notify);

}  // namespace verbatim::verifier::fetch
