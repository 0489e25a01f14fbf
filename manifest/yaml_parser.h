#pragma once

#include <fmt/core.h>
#include <yaml.h>

#include <new>
#include <string>
#include <string_view>

#include "base/error.h"

namespace verbatim::manifest {

// libyaml's events for UTF-8 text.
class YamlParser {
 public:
  explicit YamlParser(std::string_view text) : text_(text.empty() ? "" : text) {
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
    yaml_parser_set_encoding(&parser_, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const yaml_char_t*>(text_.data()),
                                 text_.size());
  }
  YamlParser(const YamlParser&) = delete;
  YamlParser& operator=(const YamlParser&) = delete;
  ~YamlParser() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  // Counts from 1, after next() has thrown. Zero if the fault is in the encoding.
  size_t line_of_fault() const {
    return parser_.error == YAML_READER_ERROR ? 0 : parser_.problem_mark.line + 1;
  }

  // Valid until the next call.
  const yaml_event_t& next() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) == 0) fail();
    return event_;
  }

 private:
  [[noreturn]] void fail() const {
    if (parser_.error == YAML_MEMORY_ERROR) throw std::bad_alloc();
    const yaml_mark_t& mark = parser_.problem_mark;
    const std::string place =
        parser_.error == YAML_READER_ERROR
            ? line_and_column(text_, parser_.problem_offset)
            : fmt::format("line {}, column {}", mark.line + 1, mark.column + 1);
    std::string message = fmt::format("{}: not valid YAML: {}", place, parser_.problem);
    if (parser_.context != nullptr) {
      message += fmt::format(" {} from line {}", parser_.context, parser_.context_mark.line + 1);
    }
    throw BadInput("not_yaml", message);
  }

  std::string_view text_;
  yaml_parser_t parser_ = {};
  yaml_event_t event_ = {};
};

}  // namespace verbatim::manifest
