#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>

// The one HTTP client. It is a library of its own, so that `verbatim` need not load libcurl.
namespace verbatim::http {

struct Request {
  std::string url;                       // HTTP or HTTPS. No redirect is followed.
  std::optional<std::string> json_body;  // With one it is a POST, and else a GET.
  std::string bearer_token;              // Without a line break.
  bool avoids_proxy = false;
  std::chrono::seconds deadline = std::chrono::minutes(1);
  size_t max_body_size = size_t{1} << 20;
};

struct Response {
  long status = 0;
  std::string body;
  std::multimap<std::string, std::string> headers;  // Their names are in lower case.
  std::optional<std::chrono::seconds> retry_after;

  // The first of this name, URL-decoded. Empty if there is none.
  std::string decoded_header(std::string name) const;
};

// Throws CannotDecide (http_failed) if no whole response comes. The message lacks the URL.
Response send(const Request& request);

// Nothing for what is no URL.
std::optional<std::string> host_of(const std::string& url);

}  // namespace verbatim::http
