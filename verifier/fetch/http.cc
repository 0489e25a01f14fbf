#include "verifier/fetch/http.h"

#include <curl/curl.h>
#include <fmt/core.h>

#include <array>
#include <chrono>
#include <memory>
#include <stdexcept>
#include <thread>

#include "base/error.h"
#include "base/escape.h"
#include "verifier/openssl.h"

namespace verbatim::verifier::fetch {
namespace {

constexpr size_t kMaxBodySize = size_t{1} << 20;
constexpr long kTimeoutSeconds = 60;
constexpr int kAttempts = 4;
constexpr curl_off_t kDefaultWaitSeconds = 10;
constexpr curl_off_t kMaxWaitSeconds = 120;

void require(bool succeeded) {
  if (!succeeded) throw std::runtime_error("libcurl could not be set up");
}

[[noreturn]] void refuse(const std::string& url, const std::string& cause) {
  throw CannotDecide("fetch_failed", printable(url) + ": " + cause);
}

size_t collect(char* bytes, size_t /*one*/, size_t size, void* target) {
  auto& body = *static_cast<std::string*>(target);
  if (body.size() + size > kMaxBodySize) return 0;
  body.append(bytes, size);
  return size;
}

const char* header_of(CURL* curl, const char* name) {
  curl_header* header = nullptr;
  return curl_easy_header(curl, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK ? header->value
                                                                                 : nullptr;
}

std::string url_decoded(CURL* curl, const char* text) {
  if (text == nullptr) return "";
  int size = 0;
  const std::unique_ptr<char, void (*)(void*)> bytes(curl_easy_unescape(curl, text, 0, &size),
                                                     curl_free);
  require(bytes != nullptr);
  return {bytes.get(), static_cast<size_t>(size)};
}

// libcurl reads both forms of Retry-After: seconds, and a date.
curl_off_t seconds_to_wait(CURL* curl) {
  curl_off_t seconds = 0;
  if (header_of(curl, "Retry-After") == nullptr) return kDefaultWaitSeconds;
  require(curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &seconds) == CURLE_OK);
  return std::max<curl_off_t>(seconds, 1);
}

}  // namespace

Response download(const std::string& url, const std::string& header,
                  const std::function<void(const std::string&)>& notify) {
  openssl::start();  // Before libcurl starts it with a configuration file.
  const std::unique_ptr<CURL, void (*)(CURL*)> owner(curl_easy_init(), curl_easy_cleanup);
  CURL* curl = owner.get();
  Response response;
  std::array<char, CURL_ERROR_SIZE> error = {};
  require(curl != nullptr && curl_easy_setopt(curl, CURLOPT_URL, url.c_str()) == CURLE_OK &&
          curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https") == CURLE_OK &&
          curl_easy_setopt(curl, CURLOPT_TIMEOUT, kTimeoutSeconds) == CURLE_OK &&
          curl_easy_setopt(curl, CURLOPT_USERAGENT, "verbatim") == CURLE_OK &&
          curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, error.data()) == CURLE_OK &&
          curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect) == CURLE_OK &&
          curl_easy_setopt(curl, CURLOPT_WRITEDATA, &response.body) == CURLE_OK);

  for (int attempt = 1;; ++attempt) {
    response.body.clear();
    const CURLcode code = curl_easy_perform(curl);
    if (code == CURLE_WRITE_ERROR) refuse(url, fmt::format("more than {} bytes", kMaxBodySize));
    if (code != CURLE_OK) {
      refuse(url, printable(error[0] != 0 ? error.data() : curl_easy_strerror(code)));
    }
    long status = 0;
    require(curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status) == CURLE_OK);
    if (status == 200) break;
    if (status != 429 && status != 503) refuse(url, fmt::format("HTTP status {}", status));

    const curl_off_t seconds = seconds_to_wait(curl);
    if (attempt == kAttempts || seconds > kMaxWaitSeconds) {
      throw CannotDecide("fetch_throttled", fmt::format("{}: HTTP status {}; try again in {} s",
                                                        printable(url), status, seconds));
    }
    notify(fmt::format("{}: HTTP status {}; waiting {} s", printable(url), status, seconds));
    std::this_thread::sleep_for(std::chrono::seconds(seconds));
  }
  if (!header.empty()) response.header = url_decoded(curl, header_of(curl, header.c_str()));
  return response;
}

}  // namespace verbatim::verifier::fetch
