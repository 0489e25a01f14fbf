#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/json.h"

namespace verbatim::pss {

// A part of a JSON value that must outlive it. As in Kubernetes, null is absent, and what is absent
// is empty. A value of the wrong type is BadInput, with its path: field_type.
class Field {
 public:
  explicit Field(const Json& root) : Field(&root, "") {}
  explicit Field(Json&&) = delete;

  explicit operator bool() const { return value_ != nullptr; }
  Field operator[](std::string_view key) const;

  std::string text() const;
  std::optional<std::string> optional_text() const;
  std::optional<bool> flag() const;
  std::optional<int64_t> integer() const;
  std::vector<std::string> texts() const;
  std::vector<Field> items() const;
  std::vector<std::string> keys() const;
  const Json& json() const;

  BadInput error(std::string reason, std::string_view cause) const;

 private:
  Field(const Json* value, std::string path);
  [[noreturn]] void refuse(std::string_view expected) const;

  const Json* value_;
  std::string path_;
};

Json json_of(const std::vector<std::string>& texts);

// The members of both objects.
Json merged(const Json& first, const Json::Object& second);

}  // namespace verbatim::pss
