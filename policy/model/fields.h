#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/model/policy_data.h"

namespace verbatim::policy::model {

// Reads the fields of one object. A field of the wrong type, or one that nobody asks for, is added
// to `unread`. Null counts as missing.
class Fields {
 public:
  // Calls `reader` with the fields of `object`, which is at `path`.
  template <typename Reader>
  static void read(const rego::Value& object, std::string path, Texts& unread, Reader reader) {
    Fields fields(object, std::move(path), unread);
    reader(fields);
    fields.note_the_rest();
  }

  const rego::Value& whole() const { return object_; }

  const rego::Value& any(std::string_view key);
  const rego::Value& typed(std::string_view key, rego::Value::Type type);
  std::string text(std::string_view key);
  bool flag(std::string_view key);
  std::optional<int64_t> number(std::string_view key);
  Texts texts(std::string_view key);
  std::vector<int64_t> numbers(std::string_view key);
  TextMap text_map(std::string_view key);
  // Each is a list of arguments, or in older releases one line, which is also added to `lines`.
  std::vector<Texts> commands(std::string_view key, Texts& lines);

  template <typename Reader>
  void object(std::string_view key, Reader reader) {
    read(any(key), path_to(key), unread_, reader);
  }

  // What `reader` makes of each object of a list.
  template <typename Reader>
  auto list(std::string_view key, Reader reader) {
    std::vector<decltype(reader(*this))> items;
    for (const rego::Value& item : typed(key, rego::Value::Type::kArray).values()) {
      read(item, path_to(key) + '[' + std::to_string(items.size()) + ']', unread_,
           [&](Fields& fields) { items.push_back(reader(fields)); });
    }
    return items;
  }

 private:
  Fields(rego::Value object, std::string path, Texts& unread);

  void note_the_rest();
  std::string path_to(std::string_view key) const;
  void require(bool holds, std::string_view key);

  rego::Value object_;
  std::string path_;
  Texts& unread_;
  std::vector<std::string> asked_;
};

}  // namespace verbatim::policy::model
