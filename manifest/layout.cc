#include "manifest/layout.h"

#include "base/utf8.h"
#include "manifest/yaml_parser.h"

namespace verbatim::manifest {
namespace {

using Kind = Layout::Kind;

// libyaml's marks count characters.
std::vector<size_t> character_offsets(std::string_view text) {
  std::vector<size_t> offsets;
  for (size_t at = 0; at < text.size(); ++at) {
    if (!utf8::is_continuation(text[at])) offsets.push_back(at);
  }
  offsets.push_back(text.size());
  return offsets;
}

void describe_scalar(const yaml_event_t& event, Layout& layout) {
  const auto& scalar = event.data.scalar;
  layout.text.assign(reinterpret_cast<const char*>(scalar.value), scalar.length);
  layout.is_quoted = scalar.style == YAML_DOUBLE_QUOTED_SCALAR_STYLE;
  layout.has_anchor = scalar.anchor != nullptr;
}

}  // namespace

std::vector<Layout> read_layout(std::string_view text) {
  const std::vector<size_t> offsets = character_offsets(text);
  YamlParser parser(text);
  std::vector<Layout> open(1);
  while (true) {
    const yaml_event_t& event = parser.next();
    Layout layout{.begin = offsets.at(event.start_mark.index),
                  .end = offsets.at(event.end_mark.index),
                  .column = event.start_mark.column};
    switch (event.type) {
      case YAML_SCALAR_EVENT:
        describe_scalar(event, layout);
        break;
      case YAML_ALIAS_EVENT:
        layout.kind = Kind::kAlias;
        break;
      case YAML_SEQUENCE_START_EVENT:
        layout.kind = Kind::kSequence;
        layout.is_flow = event.data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
        layout.has_anchor = event.data.sequence_start.anchor != nullptr;
        open.push_back(std::move(layout));
        continue;
      case YAML_MAPPING_START_EVENT:
        layout.kind = Kind::kMapping;
        layout.is_flow = event.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
        layout.has_anchor = event.data.mapping_start.anchor != nullptr;
        open.push_back(std::move(layout));
        continue;
      case YAML_SEQUENCE_END_EVENT:
      case YAML_MAPPING_END_EVENT:
        open.back().end = open.back().is_flow ? layout.end : open.back().children.back().end;
        layout = std::move(open.back());
        open.pop_back();
        break;
      case YAML_STREAM_END_EVENT:
        return std::move(open.front().children);
      default:
        continue;
    }
    open.back().children.push_back(std::move(layout));
  }
}

}  // namespace verbatim::manifest
