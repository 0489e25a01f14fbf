#include "verifier/fetch/download.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "base/error.h"
#include "base/escape.h"
#include "base/http.h"

namespace verbatim::verifier::fetch {
namespace {

using std::chrono::seconds;

constexpr int kAttempts = 4;
constexpr seconds kDefaultWait(10);
constexpr seconds kMaxWait(120);

[[noreturn]] void refuse(const std::string& url, const std::string& cause) {
  throw CannotDecide("fetch_failed", printable(url) + ": " + cause);
}

http::Response get(const std::string& url) {
  try {
    return http::send({url});
  } catch (const CannotDecide& error) {
    refuse(url, error.what());
  }
}

}  // namespace

Response download(const std::string& url, const std::string& header,
                  const std::function<void(const std::string&)>& notify) {
  for (int attempt = 1;; ++attempt) {
    const http::Response response = get(url);
    if (response.status == 200) return {response.body, response.decoded_header(header)};
    const std::string status = fmt::format("HTTP status {}", response.status);
    if (response.status != 429 && response.status != 503) refuse(url, status);

    const seconds wait = std::max(response.retry_after.value_or(kDefaultWait), seconds(1));
    if (attempt == kAttempts || wait > kMaxWait) {
      throw CannotDecide("fetch_throttled", fmt::format("{}: {}; try again in {} s", printable(url),
                                                        status, wait.count()));
    }
    notify(fmt::format("{}: {}; waiting {} s", printable(url), status, wait.count()));
    std::this_thread::sleep_for(wait);
  }
}

}  // namespace verbatim::verifier::fetch
