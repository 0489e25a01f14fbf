#include <string>

#include "base/json_events.h"
#include "manifest/readers.h"
#include "manifest/tree_builder.h"

namespace verbatim::manifest {
namespace {

class NodeHandler : public JsonHandler {
 public:
  explicit NodeHandler(TreeBuilder& builder) : builder_(builder) {}

  void on_null() override { builder_.add_scalar({}); }
  void on_boolean(bool value) override { add_plain(value ? "true" : "false"); }
  void on_unsigned(uint64_t value) override { add_plain(std::to_string(value)); }
  void on_negative(int64_t value) override { add_plain(std::to_string(value)); }
  void on_decimal(std::string_view text) override { add_plain(text); }
  void on_key(std::string_view key) override { on_string(key); }
  void on_string(std::string_view value) override {
    builder_.add_scalar({.kind = Node::Kind::kScalar, .text = std::string(value)});
  }
  void on_array() override { builder_.open({Node::Kind::kSequence}); }
  void on_object() override { builder_.open({Node::Kind::kMapping}); }
  void on_end() override { builder_.close(); }

 private:
  void add_plain(std::string_view text) {
    builder_.add_scalar({.kind = Node::Kind::kScalar, .text = std::string(text), .is_plain = true});
  }

  TreeBuilder& builder_;
};

}  // namespace

std::vector<NodePointer> read_json_documents(std::string_view text) {
  TreeBuilder builder;
  NodeHandler handler(builder);
  size_t at = 0;
  while ((at = text.find_first_not_of(" \t\r\n", at)) != text.npos) {
    if (text[at] != '{') {
      throw BadInput("json_syntax", line_and_column(text, at) + ": expected a JSON object");
    }
    at = read_json_at(text, at, handler);
  }
  return builder.take_documents();
}

}  // namespace verbatim::manifest
