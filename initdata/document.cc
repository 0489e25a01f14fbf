#include "initdata/document.h"

#include <fmt/core.h>

#include <cctype>
#include <optional>
#include <utility>

#include "base/error.h"
#include "base/escape.h"
#include "initdata/toml/parser.h"

namespace verbatim::initdata {
namespace {

using toml::Value;

// Whether Go's strings.EqualFold would match `key` with `field`, which is lower-case ASCII
// without a "k". Beyond ASCII, only the long s folds to such a letter.
bool go_matches(std::string_view key, std::string_view field) {
  constexpr std::string_view kLongS = "\u017F";
  for (const char letter : field) {
    if (letter == 's' && key.starts_with(kLongS)) {
      key.remove_prefix(kLongS.size());
    } else if (!key.empty() && std::tolower(static_cast<unsigned char>(key.front())) == letter) {
      key.remove_prefix(1);
    } else {
      return false;
    }
  }
  return key.empty();
}

class DocumentReader {
 public:
  explicit DocumentReader(std::string_view text) : text_(text), tree_(text) {}

  Document read() const {
    Document document;
    check_version();
    document.algorithm = read_algorithm();
    document.data = read_data();
    document.warnings = find_disagreements();
    return document;
  }

 private:
  std::string at(size_t offset, std::string_view message) const {
    return fmt::format("{}: {}", line_and_column(text_, offset), message);
  }

  const Value& field(std::string_view name) const {
    const auto found = tree_.root().members.find(name);
    if (found != tree_.root().members.end()) return *found->second;
    throw BadInput("missing_field", fmt::format("the init-data has no top-level {}", quote(name)));
  }

  const std::string& string_of(const Value& value, std::string_view name) const {
    if (value.kind == Value::Kind::kString) return value.string;
    const std::string_view hint = value.kind == Value::Kind::kDottedTable
                                      ? "; a key with a dot needs quotes, as in \"policy.rego\""
                                      : "";
    throw BadInput("wrong_type",
                   at(value.offset, fmt::format("{} must be a string{}", quote_start(name), hint)));
  }

  void check_version() const {
    const Value& version = field("version");
    if (string_of(version, "version") == kVersion) return;
    throw BadInput("unsupported_version",
                   at(version.offset, fmt::format("the version is {}, but Kata takes only {}",
                                                  quote_start(version.string), quote(kVersion))));
  }

  HashAlgorithm read_algorithm() const {
    const Value& name = field("algorithm");
    if (const auto known = hash_algorithm_named(string_of(name, "algorithm"))) return *known;
    throw BadInput("unsupported_algorithm",
                   at(name.offset, fmt::format("the algorithm is {}, but Kata takes only sha256, "
                                               "sha384 or sha512",
                                               quote_start(name.string))));
  }

  Entries read_data() const {
    const Value& data = field("data");
    if (!data.is_table()) throw BadInput("wrong_type", at(data.offset, "\"data\" must be a table"));
    Entries entries;
    for (const auto& [key, value] : data.members) entries.emplace(key, string_of(*value, key));
    return entries;
  }

  std::vector<std::string> find_disagreements() const {
    std::vector<std::string> warnings;
    const auto warn = [&](std::optional<size_t> offset, std::string_view message) {
      if (offset) warnings.push_back(at(*offset, message));
    };
    warn(tree_.hazards().crlf_in_string,
         "a multi-line string holds CRLF, which agents since Kata 4.0.0 keep and older ones read "
         "as LF: one digest stands for two texts");
    warn(tree_.hazards().version_1_1_syntax,
         "this is TOML 1.1 syntax, which agents before Kata 4.0.0 refuse");
    warn(tree_.hazards().lax_syntax,
         "today's agent takes this number, time or table, but Kata's Go shim or an older agent "
         "refuses it");
    for (const std::string_view name : {"version", "algorithm", "data"}) {
      for (const auto& [key, value] : tree_.root().members) {
        if (key == name || !go_matches(key, name)) continue;
        warn(value->offset,
             fmt::format("the agent ignores {}, but Kata's Go shim may read it in place of {}",
                         quote(key), quote(name)));
        break;
      }
    }
    return warnings;
  }

  std::string_view text_;
  toml::Tree tree_;
};

}  // namespace

Document parse_document(std::string_view text) {
  require_document_size(text.size());
  return DocumentReader(text).read();
}

}  // namespace verbatim::initdata
