#include "initdata/measured.h"

#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace verbatim::initdata {
namespace {

// An editor or a checkout changes these without a word, and the digest with them.
Source untidied(std::string measured) {
  if (is_utf16(measured)) {
    throw BadInput("not_utf8",
                   "the text is UTF-16, but the agent reads only UTF-8; convert it, since the "
                   "digest is that of the exact bytes");
  }
  Source source;
  if (measured.starts_with("\xEF\xBB\xBF")) {
    source.warnings.emplace_back("the text starts with a byte order mark, which the digest covers");
  }
  if (const size_t at = measured.find("\r\n"); at != measured.npos) {
    source.warnings.push_back(line_and_column(measured, at) +
                              ": the line ends in CRLF; the same text with LF has another digest");
  }
  source.measured = std::move(measured);
  return source;
}

}  // namespace

Source source_from_toml(std::string measured) {
  Source source = untidied(std::move(measured));
  Document document = parse_document(source.measured);
  source.algorithm = document.algorithm;
  for (const std::string& warning : document.warnings) source.add_disagreement(warning);
  if (const auto policy = document.data.find(kPolicyKey); policy != document.data.end()) {
    source.policy = policy->second;
  } else {
    source.warnings.emplace_back(
        "the init-data has no \"policy.rego\", so the guest image's own policy applies");
  }
  source.data = std::move(document.data);
  return source;
}

Source source_from_policy(std::string measured) {
  require_document_size(measured.size());
  Source source = untidied(std::move(measured));
  require_utf8(source.measured);
  source.policy = source.measured;
  return source;
}

}  // namespace verbatim::initdata
