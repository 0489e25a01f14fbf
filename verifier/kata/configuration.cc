#include "verifier/kata/configuration.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <charconv>
#include <filesystem>
#include <set>
#include <sstream>

#include "base/error.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/text.h"
#include "initdata/toml/parser.h"

namespace verbatim::verifier::kata {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxConfigurationSize = size_t{1} << 20;

toml::table parse_file(const std::string& path) {
  const std::string bytes = read_file(path, kMaxConfigurationSize);
  return within(display_name(path), [&] {
    const std::string text = decode_text_file(bytes);
    try {
      // It refuses the depth at which toml++ would overflow the stack.
      const initdata::toml::Tree checked(text);
      return toml::parse(text);
    } catch (const BadInput& error) {
      throw BadInput(error.reason(), replaced(error.what(), "init-data TOML", "TOML"));
    } catch (const toml::parse_error& error) {
      throw BadInput("not_toml", fmt::format("line {}: {}", error.source().begin.line,
                                             printable(error.description())));
    }
  });
}

// A drop-in adds to a table, and replaces any other value.
void merge(toml::table& base, const toml::table& drop_in) {
  for (const auto& [key, value] : drop_in) {
    if (toml::table* inner = base[key].as_table(); inner != nullptr && value.is_table()) {
      merge(*inner, *value.as_table());
    } else {
      base.insert_or_assign(key, value);
    }
  }
}

// The runtimes follow a link to the configuration first, and then read every file by name.
std::set<fs::path> drop_ins_of(const std::string& path) {
  std::error_code error;
  const fs::path folder = fs::canonical(path, error).replace_filename("config.d");
  if (path == "-" || error) return {};
  std::set<fs::path> files;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    files.insert(entry->path());
  }
  if (!error || error == std::errc::no_such_file_or_directory) return files;
  throw BadInput("cannot_read",
                 fmt::format("{}: cannot read: {}", printable(folder.string()), error.message()));
}

}  // namespace

template <typename Type, typename Read>
Type Table::read(std::string_view key, Type by_default, Read read_value) const {
  const Json* value = members_.find(key);
  if (value == nullptr) return by_default;
  return within(name_of(key), [&]() -> Type { return read_value(*value); });
}

std::string Table::name_of(std::string_view key) const {
  return (name_.empty() ? "" : name_ + '.') + printable(key);
}

Table Table::table(std::string_view key) const {
  return {name_of(key),
          read(key, Json::Object(), [](const Json& value) { return value.object(); })};
}

std::vector<Table> Table::tables(std::string_view key) const {
  return read(key, std::vector<Table>(), [&](const Json& value) {
    std::vector<Table> tables;
    for (const Json& item : value.array()) tables.emplace_back(name_of(key), item.object());
    return tables;
  });
}

std::vector<std::string> Table::keys() const {
  std::vector<std::string> keys;
  for (const auto& [key, value] : members_.object()) keys.push_back(key);
  return keys;
}

bool Table::flag(std::string_view key, bool by_default) const {
  return read(key, by_default, [](const Json& value) { return value.boolean(); });
}

std::string Table::text(std::string_view key, std::string_view by_default) const {
  return read(key, std::string(by_default), [](const Json& value) { return value.string(); });
}

std::vector<std::string> Table::texts(std::string_view key) const {
  return read(key, std::vector<std::string>(), [](const Json& value) {
    std::vector<std::string> texts;
    for (const Json& item : value.array()) texts.push_back(item.string());
    return texts;
  });
}

uint64_t Table::count(std::string_view key, uint64_t by_default) const {
  return read(key, by_default, [](const Json& value) {
    if (value.unsigned_integer() <= UINT32_MAX) return value.unsigned_integer();
    throw BadInput("configuration_value", "it does not fit in 32 bits");
  });
}

float Table::number(std::string_view key) const {
  return read(key, 0.0F, [](const Json& value) {
    const std::string text = value.dump();
    const std::string_view digits = text;
    float number = 0;
    if (std::from_chars(digits.begin(), digits.end(), number).ec == std::errc()) return number;
    throw BadInput("configuration_value", "expected a number");
  });
}

Table read_configuration(const std::string& path) {
  toml::table whole = parse_file(path);
  for (const fs::path& drop_in : drop_ins_of(path)) merge(whole, parse_file(drop_in));
  std::ostringstream json;
  json << toml::json_formatter(whole);
  return {"", within(display_name(path), [&] { return Json::parse(json.str()); })};
}

}  // namespace verbatim::verifier::kata
