// verbatim-ask-model BASE-URL posts its input to BASE-URL/chat/completions, and prints the answer.
// It is a program of its own so that `verbatim` need not load libcurl.

#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>

#include "base/file.h"
#include "base/http.h"

namespace {

void require(bool holds, const std::string& otherwise) {
  if (!holds) throw std::runtime_error(otherwise);
}

std::string post(const std::string& url, const std::string& body, const std::string& key) {
  const std::optional<std::string> host = verbatim::http::host_of(url);
  require(host.has_value(), "--model-url is not a URL");
  const bool is_local = host == "localhost" || host == "127.0.0.1" || host == "[::1]";
  require(is_local || url.starts_with("https://"), "only a model on this machine may lack https");
  require(key.find_first_of("\r\n") == key.npos, "VERBATIM_MODEL_KEY has a line break");
  const verbatim::http::Response response =
      verbatim::http::send({.url = url,
                            .json_body = body,
                            .bearer_token = key,
                            .avoids_proxy = is_local,
                            .deadline = std::chrono::minutes(2)});
  require(response.status == 200, "HTTP status " + std::to_string(response.status));
  return response.body;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    require(argc == 2, "this is for `verbatim pss classify --model-url`\n");
    const char* key = std::getenv("VERBATIM_MODEL_KEY");
    std::string url = argv[1];
    if (url.ends_with('/')) url.pop_back();
    verbatim::write_file(
        "-", post(url + "/chat/completions", verbatim::read_file("-"), key == nullptr ? "" : key));
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fputs(error.what(), stderr));
    return 2;
  }
}
