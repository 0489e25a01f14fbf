#include "initdata/annotation.h"

#include <fmt/core.h>

#include <utility>

#include "base/base64.h"
#include "base/error.h"
#include "base/escape.h"
#include "initdata/gzip.h"
#include "initdata/measured.h"

namespace verbatim::initdata {
namespace {

std::string_view advice_on(const BadInput& error, std::string_view digits) {
  if (error.reason() == "base64_spare_bits") return "; only Kata's Go shim would take it";
  if (digits.ends_with("...")) return "; `kubectl describe` cuts the value, so use `get -o yaml`";
  if (digits.find(' ') != digits.npos) {
    return "; Kata takes no spaces, and YAML makes one of each line break that it folds";
  }
  return "";
}

// Go's decoder passes over line breaks, and Rust's refuses them. They never change the digest.
std::string decode_base64(std::string_view value) {
  const std::string digits = without_line_breaks(value);
  try {
    return from_base64(digits);
  } catch (const BadInput& error) {
    throw BadInput(error.reason(),
                   fmt::format("{}{}{}", digits != value ? "not counting line breaks, " : "",
                               error.what(), advice_on(error, digits)));
  }
}

void refuse_second_encoding(Form decoded) {
  if (decoded != Form::kAnnotation && decoded != Form::kGzip) return;
  throw BadInput("encoded_twice", "the value is encoded twice, but Kata decodes it once");
}

std::string_view annotation_for(Form decoded) {
  if (decoded == Form::kRego) return kPolicyAnnotation;
  return decoded == Form::kToml ? kPeerPodAnnotation : kInitdataAnnotation;
}

Source read_policy(std::string decoded, Form form) {
  if (form != Form::kRego) {
    throw BadInput("not_rego", form == Form::kGzip || form == Form::kToml
                                   ? "this annotation takes base64 of Rego; init-data belongs in " +
                                         std::string(kInitdataAnnotation)
                                   : "expected a Rego package, found " + quote_start(decoded));
  }
  return within("the decoded policy", [&] { return source_from_policy(std::move(decoded)); });
}

// The length of the longer of FNAME and FCOMMENT (RFC 1952, 2.3) in a valid gzip stream.
size_t longest_header_text(std::string_view stream) {
  constexpr unsigned kExtra = 4, kName = 8, kComment = 16;
  const auto byte = [&](size_t at) -> unsigned { return static_cast<unsigned char>(stream[at]); };
  size_t at = 10;
  if ((byte(3) & kExtra) != 0) at += 2 + (byte(10) | byte(11) << 8);
  size_t longest = 0;
  for (const unsigned field : {kName, kComment}) {
    if ((byte(3) & field) == 0) continue;
    const size_t size = stream.find('\0', at) - at;
    longest = std::max(longest, size);
    at += size + 1;
  }
  return longest;
}

Source read_initdata(const std::string& decoded, bool compressed) {
  const std::string document = compressed ? gunzip(decoded) : decoded;
  Source source = within("the decoded document", [&] {
    try {
      return source_from_toml(document);
    } catch (const BadInput&) {
      const Form form = detect_form(document);
      refuse_second_encoding(form);
      if (form != Form::kRego) throw;
      throw BadInput("not_toml",
                     "this is a bare policy, not init-data; `verbatim initdata pack` wraps one");
    }
  });
  if (compressed && longest_header_text(decoded) >= 512) {
    source.add_disagreement(
        "the gzip header has a name or comment of 512 bytes or more, which Kata's Go shim refuses");
  }
  return source;
}

}  // namespace

Source read_annotation(std::string_view value, std::optional<std::string_view> name) {
  std::string decoded = decode_base64(value);
  const Form form = detect_form(decoded);
  if (form == Form::kAnnotation) refuse_second_encoding(form);
  if (!name) name = annotation_for(form);

  const bool compressed = name == kInitdataAnnotation || form == Form::kGzip;
  Source source = name == kPolicyAnnotation ? read_policy(std::move(decoded), form)
                                            : read_initdata(decoded, compressed);
  source.annotation = *name;
  source.annotation_value = value;
  if (value.find_first_of("\r\n") != value.npos) {
    source.add_disagreement(
        "the base64 has line breaks, which only Kata's Go shim takes; runtime-rs and genpolicy "
        "refuse them");
  }
  if (source.data && !compressed) {
    source.add_disagreement("the init-data is not gzipped, which only early peer pods take");
  }
  return source;
}

std::string make_annotation(std::string_view document) { return to_base64(gzip(document)); }

}  // namespace verbatim::initdata
