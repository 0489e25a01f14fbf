#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"

namespace verbatim::verifier::kata {

// One table of a configuration. A value of the wrong type is BadInput, which names its key.
class Table {
 public:
  Table(std::string name, Json members) : name_(std::move(name)), members_(std::move(members)) {}

  // An empty one if it is absent.
  Table table(std::string_view key) const;
  std::vector<Table> tables(std::string_view key) const;
  std::vector<std::string> keys() const;

  bool has(std::string_view key) const { return members_.find(key) != nullptr; }
  bool flag(std::string_view key, bool by_default = false) const;
  std::string text(std::string_view key, std::string_view by_default = "") const;
  std::vector<std::string> texts(std::string_view key) const;
  uint64_t count(std::string_view key, uint64_t by_default = 0) const;
  float number(std::string_view key) const;

  // As in "hypervisor.qemu.kernel".
  std::string name_of(std::string_view key) const;

 private:
  template <typename Type, typename Read>
  Type read(std::string_view key, Type by_default, Read read_value) const;

  std::string name_;
  Json members_;
};

// A configuration.toml, with the files of the config.d beside it. Throws BadInput.
Table read_configuration(const std::string& path);

}  // namespace verbatim::verifier::kata
