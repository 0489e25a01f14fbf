#include <algorithm>

#include "base/base64.h"
#include "base/utf8.h"
#include "manifest/documents.h"
#include "manifest/readers.h"
#include "manifest/tree_builder.h"
#include "manifest/yaml_hint.h"
#include "manifest/yaml_parser.h"

namespace verbatim::manifest {
namespace {

using Kind = Node::Kind;

std::string_view view(const yaml_char_t* text) {
  return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

// kubectl decodes a !!binary scalar, and sends U+FFFD for each byte that is not UTF-8.
std::string decode_binary(const Node& node) {
  std::string bytes;
  try {
    bytes = from_base64(without_line_breaks(node.text));
  } catch (const BadInput& error) {
    throw node.error("yaml_binary", std::string("this !!binary is not base64: ") + error.what());
  }
  std::string text;
  for (std::string_view rest = bytes; !rest.empty();) {
    const utf8::Character next = utf8::decode(rest);
    utf8::append(text, next.code);
    rest.remove_prefix(next.valid ? next.size : 1);
  }
  return text;
}

Node scalar_of(const yaml_event_t& event) {
  const auto& scalar = event.data.scalar;
  Node node{Kind::kScalar, event.start_mark.line + 1,
            std::string(reinterpret_cast<const char*>(scalar.value), scalar.length)};
  const std::string_view tag = view(scalar.tag);
  const std::string& text = node.text;
  const bool plain = scalar.plain_implicit != 0;
  if (tag == "tag:yaml.org,2002:binary") return {Kind::kScalar, node.line, decode_binary(node)};
  if (text == "<<" && (plain || tag == "tag:yaml.org,2002:merge")) node.kind = Kind::kMergeKey;
  if (((plain && tag.empty()) || tag == YAML_NULL_TAG) &&
      (text.empty() || text == "~" || text == "null" || text == "Null" || text == "NULL")) {
    node.kind = Kind::kNull;
  }
  node.is_plain = (plain && tag.empty()) || tag == YAML_BOOL_TAG || tag == YAML_INT_TAG;
  return node;
}

// kubectl cuts a file at every line that starts with "---", before it parses any YAML. To YAML,
// "---#: x" is a key, so the two would see different objects.
void refuse_false_separator(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  for (size_t at = text.find("---"); at != text.npos; at = text.find("---", at + 3)) {
    const bool starts_line = at == 0 || text[at - 1] == '\n';
    if (starts_line && at + 3 < text.size() && kSpace.find(text[at + 3]) == kSpace.npos) {
      throw BadInput("ambiguous_separator",
                     line_and_column(text, at) +
                         ": kubectl and YAML differ on whether this line starts a document; "
                         "put \"---\" on a line of its own");
    }
  }
}

// libyaml takes quadratic time over %TAG directives, before it gives the first event. They cannot
// work with kubectl, which cuts them off from their document.
void refuse_tag_directive(std::string_view text) {
  for (size_t at = text.find("%TAG"); at != text.npos; at = text.find("%TAG", at + 1)) {
    const std::string_view before = text.substr(0, at);
    for (const std::string_view line_start : {"\n", "\r", "\u0085", "\u2028", "\u2029", "\uFEFF"}) {
      if (!before.empty() && !before.ends_with(line_start)) continue;
      throw BadInput("yaml_directive", line_and_column(text, at) + ": %TAG is not supported");
    }
  }
}

const yaml_event_t& next_event(YamlParser& parser, std::string_view text) {
  try {
    return parser.next();
  } catch (const BadInput& error) {
    throw BadInput(error.reason(), error.what() + hint_for_line(text, parser.line_of_fault()));
  }
}

}  // namespace

std::vector<NodePointer> read_yaml_documents(std::string_view text) {
  std::vector<NodePointer> documents;
  visit_yaml_documents(text, [&](const NodePointer& document) { documents.push_back(document); });
  return documents;
}

void visit_yaml_documents(std::string_view text, const OnDocument& visit) {
  refuse_false_separator(text);
  refuse_tag_directive(text);
  YamlParser parser(text);
  TreeBuilder builder;
  while (true) {
    const yaml_event_t& event = next_event(parser, text);
    const size_t line = event.start_mark.line + 1;
    switch (event.type) {
      case YAML_SCALAR_EVENT:
        builder.add_scalar(scalar_of(event), view(event.data.scalar.anchor));
        break;
      case YAML_ALIAS_EVENT:
        builder.add_alias(view(event.data.alias.anchor), line);
        break;
      case YAML_SEQUENCE_START_EVENT:
        builder.open({Kind::kSequence, line}, view(event.data.sequence_start.anchor));
        break;
      case YAML_MAPPING_START_EVENT:
        builder.open({Kind::kMapping, line}, view(event.data.mapping_start.anchor));
        break;
      case YAML_SEQUENCE_END_EVENT:
      case YAML_MAPPING_END_EVENT:
        builder.close();
        break;
      case YAML_DOCUMENT_END_EVENT:
        std::ranges::for_each(builder.take_documents(), visit);
        break;
      case YAML_STREAM_END_EVENT:
        return;
      default:
        break;
    }
  }
}

}  // namespace verbatim::manifest
