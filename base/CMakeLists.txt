add_library(verbatim_base
  base64.cc digest.cc error.cc escape.cc file.cc hex.cc json.cc json_events.cc names.cc
  output_path.cc process.cc spawn.cc text.cc utf8.cc)
target_link_libraries(verbatim_base
  PUBLIC fmt::fmt
  PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> OpenSSL::Crypto)

find_package(CURL 7.85 REQUIRED)
add_library(verbatim_http http.cc)
target_link_libraries(verbatim_http PUBLIC verbatim_base PRIVATE CURL::libcurl OpenSSL::Crypto)
