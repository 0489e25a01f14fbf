add_library(verbatim_base
  base64.cc digest.cc error.cc escape.cc file.cc hex.cc json.cc json_events.cc process.cc
  spawn.cc text.cc utf8.cc)
target_link_libraries(verbatim_base
  PUBLIC fmt::fmt
  PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> OpenSSL::Crypto)
