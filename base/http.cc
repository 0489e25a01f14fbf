#include "base/http.h"

#include <curl/curl.h>
#include <fmt/core.h>
#include <openssl/crypto.h>

#include <array>
#include <memory>
#include <stdexcept>

#include "base/error.h"
#include "base/escape.h"

namespace verbatim::http {
namespace {

using Text = std::unique_ptr<char, void (*)(void*)>;

void require(bool succeeded) {
  if (!succeeded) throw std::runtime_error("libcurl could not be set up");
}

struct Body {
  std::string& bytes;
  size_t limit;
};

size_t collect(char* bytes, size_t /*one*/, size_t size, void* target) {
  const Body& body = *static_cast<Body*>(target);
  if (body.bytes.size() + size > body.limit) return 0;
  body.bytes.append(bytes, size);
  return size;
}

std::string in_lower_case(std::string name) {
  for (char& byte : name) {
    if (byte >= 'A' && byte <= 'Z') byte = static_cast<char>(byte - 'A' + 'a');
  }
  return name;
}

void read_headers(CURL* curl, Response& response) {
  require(curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response.status) == CURLE_OK);
  curl_header* header = nullptr;
  while ((header = curl_easy_nextheader(curl, CURLH_HEADER, -1, header)) != nullptr) {
    response.headers.emplace(in_lower_case(header->name), header->value);
  }
  if (!response.headers.contains("retry-after")) return;
  // libcurl reads both of its forms: seconds, and a date.
  curl_off_t seconds = 0;
  require(curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &seconds) == CURLE_OK);
  response.retry_after.emplace(seconds);
}

}  // namespace

std::string Response::decoded_header(std::string name) const {
  const auto [first, end] = headers.equal_range(in_lower_case(std::move(name)));
  if (first == end) return "";
  int size = 0;
  const Text bytes(curl_easy_unescape(nullptr, first->second.c_str(), 0, &size), curl_free);
  require(bytes != nullptr);
  return {bytes.get(), static_cast<size_t>(size)};
}

Response send(const Request& request) {
  // Before libcurl starts OpenSSL with a configuration file.
  require(OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr) == 1);
  const std::unique_ptr<CURL, void (*)(CURL*)> curl(curl_easy_init(), curl_easy_cleanup);
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> json_headers(
      curl_slist_append(nullptr, "Content-Type: application/json"), curl_slist_free_all);
  require(curl && json_headers);
  const auto set = [&](CURLoption option, auto value) {
    require(curl_easy_setopt(curl.get(), option, value) == CURLE_OK);
  };
  Response response;
  Body body = {response.body, request.max_body_size};
  std::array<char, CURL_ERROR_SIZE> error = {};
  set(CURLOPT_URL, request.url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_TIMEOUT, static_cast<long>(request.deadline.count()));
  set(CURLOPT_USERAGENT, "verbatim");
  set(CURLOPT_ERRORBUFFER, error.data());
  set(CURLOPT_WRITEFUNCTION, collect);
  set(CURLOPT_WRITEDATA, &body);
  if (request.avoids_proxy) set(CURLOPT_PROXY, "");
  if (request.json_body) {
    set(CURLOPT_HTTPHEADER, json_headers.get());
    set(CURLOPT_POSTFIELDS, request.json_body->c_str());
  }
  if (!request.bearer_token.empty()) {
    set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    set(CURLOPT_XOAUTH2_BEARER, request.bearer_token.c_str());
  }

  const CURLcode code = curl_easy_perform(curl.get());
  if (code == CURLE_WRITE_ERROR) {
    throw CannotDecide("http_failed", fmt::format("more than {} bytes", request.max_body_size));
  }
  if (code != CURLE_OK) {
    throw CannotDecide("http_failed",
                       printable(error[0] != 0 ? error.data() : curl_easy_strerror(code)));
  }
  read_headers(curl.get(), response);
  return response;
}

std::optional<std::string> host_of(const std::string& url) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parts(curl_url(), curl_url_cleanup);
  char* host = nullptr;
  if (curl_url_set(parts.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK ||
      curl_url_get(parts.get(), CURLUPART_HOST, &host, 0) != CURLUE_OK) {
    return std::nullopt;
  }
  return Text(host, curl_free).get();
}

}  // namespace verbatim::http
