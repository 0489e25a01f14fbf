#pragma once

#include <string>
#include <string_view>

#include "base/hex.h"
#include "base/json.h"
#include "tests/support/files.h"

// The cases of ../shared/data/measurement.
namespace verbatim::testing {

struct MeasurementCase {
  Json json;

  const std::string& name() const { return json.at("name").string(); }
  const Json& inputs() const { return json.at("inputs"); }
  const Json& expected() const { return json.at("expected"); }
  bool has_file(std::string_view key) const { return json.at("files").find(key) != nullptr; }
  std::string path(std::string_view key) const {
    const std::string& name = json.at("files").at(key).string();
    const size_t colon = name.find(':');
    return shared_path(colon == name.npos ? "measurement/" + name
                                          : name.substr(0, colon) + '/' + name.substr(colon + 1));
  }
};

// Those whose name starts with `start`.
inline std::vector<MeasurementCase> measurement_cases(std::string_view start) {
  static const Json kManifest = Json::parse(read_shared("measurement/manifest.json"));
  std::vector<MeasurementCase> cases;
  for (const Json& each : kManifest.at("cases").array()) {
    if (each.at("name").string().starts_with(start)) cases.push_back({each});
  }
  if (cases.empty()) throw std::runtime_error("no case is named " + std::string(start));
  return cases;
}

inline MeasurementCase measurement_case(std::string_view name) {
  return measurement_cases(name)[0];
}

inline std::vector<MeasurementCase> cases_with_a_log() {
  std::vector<MeasurementCase> cases = measurement_cases("");
  std::erase_if(cases, [](const MeasurementCase& each) { return !each.has_file("log"); });
  return cases;
}

inline std::string bytes_at(const Json& object, std::string_view key) {
  return from_hex(object.at(key).string());
}

}  // namespace verbatim::testing
