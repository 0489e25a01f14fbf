// verbatim-ask-model BASE-URL posts its input to BASE-URL/chat/completions, and prints the answer.
// It is a program of its own so that `verbatim` need not load libcurl.

#include <curl/curl.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <string>

#include "base/file.h"
#include "verifier/openssl.h"

namespace {

constexpr size_t kMaxAnswerSize = size_t{1} << 20;
constexpr long kTimeoutSeconds = 120;

void require(bool holds, const std::string& otherwise) {
  if (!holds) throw std::runtime_error(otherwise);
}

size_t keep(char* bytes, size_t /*one*/, size_t size, void* answer) {
  return static_cast<std::string*>(answer)->append(bytes, size).size() > kMaxAnswerSize ? 0 : size;
}

bool is_on_this_machine(const std::string& url) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parts(curl_url(), curl_url_cleanup);
  char* text = nullptr;
  require(curl_url_set(parts.get(), CURLUPART_URL, url.c_str(), 0) == CURLUE_OK &&
              curl_url_get(parts.get(), CURLUPART_HOST, &text, 0) == CURLUE_OK,
          "--model-url is not a URL");
  const std::string host = text;
  curl_free(text);
  return host == "localhost" || host == "127.0.0.1" || host == "[::1]";
}

std::string post(const std::string& url, const std::string& body, const char* key) {
  const bool is_local = is_on_this_machine(url);
  require(is_local || url.starts_with("https://"), "only a model on this machine may lack https");
  const std::unique_ptr<CURL, void (*)(CURL*)> curl(curl_easy_init(), curl_easy_cleanup);
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
      curl_slist_append(nullptr, "Content-Type: application/json"), curl_slist_free_all);
  const auto set = [&](CURLoption option, auto value) {
    require(curl_easy_setopt(curl.get(), option, value) == CURLE_OK, "libcurl cannot be set up");
  };
  std::string answer;
  std::array<char, CURL_ERROR_SIZE> error = {};
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  if (is_local) set(CURLOPT_PROXY, "");
  set(CURLOPT_HTTPHEADER, headers.get());
  set(CURLOPT_POSTFIELDS, body.c_str());
  set(CURLOPT_TIMEOUT, kTimeoutSeconds);
  set(CURLOPT_ERRORBUFFER, error.data());
  set(CURLOPT_WRITEFUNCTION, keep);
  set(CURLOPT_WRITEDATA, &answer);
  if (key != nullptr && *key != '\0') {
    require(std::string(key).find_first_of("\r\n") == std::string::npos,
            "VERBATIM_MODEL_KEY has a line break");
    set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    set(CURLOPT_XOAUTH2_BEARER, key);
  }
  const CURLcode code = curl_easy_perform(curl.get());
  require(code == CURLE_OK, error[0] != 0 ? error.data() : curl_easy_strerror(code));
  long status = 0;
  curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &status);
  require(status == 200, "HTTP status " + std::to_string(status));
  return answer;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    require(argc == 2, "this is for `verbatim pss classify --model-url`\n");
    verbatim::verifier::openssl::start();  // Before libcurl starts it with a configuration file.
    std::string url = argv[1];
    if (url.ends_with('/')) url.pop_back();
    verbatim::write_file("-", post(url + "/chat/completions", verbatim::read_file("-"),
                                   std::getenv("VERBATIM_MODEL_KEY")));
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fputs(error.what(), stderr));
    return 2;
  }
}
