#include "operations/audit.h"

#include <algorithm>

#include "initdata/toml/parser.h"
#include "manifest/object.h"
#include "review/document_audit.h"

namespace verbatim::operations {
namespace {

using initdata::Form;

size_t line_at(std::string_view text, size_t offset) {
  return 1 + static_cast<size_t>(std::ranges::count(text.substr(0, offset), '\n'));
}

size_t line_in_toml(std::string_view document, const policy::audit::Finding& finding) {
  const initdata::toml::Tree tree(document);
  const auto& entries = tree.root().members.at("data")->members;
  const auto found = entries.find(finding.file);
  if (found == entries.end()) return 1;
  const initdata::toml::Value& entry = *found->second;
  // TOML drops a line break after the opening quotes. With escaped ones, lines do not correspond.
  const size_t dropped = entry.written.substr(0, 5).find('\n') == entry.written.npos ? 0 : 1;
  const bool keeps_lines = line_at(entry.written, entry.written.npos) ==
                           line_at(entry.string, entry.string.size()) + dropped;
  return line_at(document, entry.offset) +
         (keeps_lines && finding.line > 0 ? dropped + finding.line - 1 : 0);
}

}  // namespace

policy::audit::Report FileAudit::audit(const initdata::Source& source) {
  return within(source.place, [&] {
    if (!pods_ && source.form == Form::kManifest) {
      // Whoever found the source has reported the objects that cannot be read.
      pods_.emplace(manifest::read_manifest(bytes_, [](const BadInput&) {}));
    }
    const std::optional<policy::model::DeclaredPod> pod = pods_ ? pods_->of(source) : std::nullopt;
    return review::audit_document(source, {.pod = pod ? &*pod : nullptr});
  });
}

size_t FileAudit::line_of(const initdata::Source& source,
                          const policy::audit::Finding& finding) const {
  if (source.form == Form::kRego) return std::max<size_t>(finding.line, 1);
  if (source.form == Form::kToml) return line_in_toml(source.measured, finding);
  if (source.line != 0) return source.line;
  const size_t offset = source.form == Form::kManifest ? bytes_.find(source.annotation_value) : 0;
  return offset == bytes_.npos ? 1 : line_at(bytes_, offset);
}

}  // namespace verbatim::operations
