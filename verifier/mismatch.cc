#include "verifier/mismatch.h"

#include <fmt/core.h>

#include <array>
#include <utility>
#include <vector>

#include "base/base64.h"
#include "base/byte_reader.h"
#include "base/hex.h"
#include "base/text.h"
#include "initdata/annotation.h"

namespace verbatim::verifier {
namespace {

constexpr std::array kAlgorithms = {HashAlgorithm::kSha256, HashAlgorithm::kSha384,
                                    HashAlgorithm::kSha512};

struct Variant {
  const char* id;
  const char* description;
  std::string bytes;
};

std::vector<Variant> variants_of(const initdata::Source& source) {
  const std::string& text = source.measured;
  const std::string with_lf = replaced(text, "\r\n", "\n");
  const std::string_view mark = "\xEF\xBB\xBF";
  return {
      {"final_newline", "this text with a newline added at its end", text + '\n'},
      {"final_newline", "this text without its final newline",
       text.substr(0, text.find_last_not_of("\r\n") + 1)},
      {"final_newline", "this text with one newline less at its end",
       text.ends_with('\n') ? text.substr(0, text.size() - 1) : text},
      {"line_endings", "this text with LF instead of CRLF", with_lf},
      {"line_endings", "this text with CRLF instead of LF", replaced(with_lf, "\n", "\r\n")},
      {"byte_order_mark", "this text without its byte order mark",
       text.starts_with(mark) ? text.substr(mark.size()) : text},
      {"byte_order_mark", "this text after a byte order mark", std::string(mark) + text},
      {"policy_alone", "the policy alone, not the init-data around it",
       source.policy.value_or(text)},
      {"double_encoding", "this text's base64: it was encoded twice", to_base64(text)},
      {"double_encoding", "the annotation's value: it was encoded twice",
       source.annotation_value.empty() ? initdata::make_annotation(text) : source.annotation_value},
      {"double_encoding", "this text's digest: it was hashed twice", source.digest()},
      {"double_encoding", "this text's digest in hexadecimal: it was hashed twice",
       to_hex(source.digest())},
  };
}

// The document as it would be if it asked for `algorithm`.
std::string asking_for(HashAlgorithm algorithm, const initdata::Source& source) {
  std::string text = source.measured;
  const std::string_view name = name_of(source.algorithm);
  const size_t at = text.find(name, text.find("algorithm"));
  if (source.data && at != text.npos) text.replace(at, name.size(), name_of(algorithm));
  return text;
}

}  // namespace

std::optional<Cause> explain_mismatch(const initdata::Source& source, std::string_view binding,
                                      const Bind& bind) {
  if (is_all_zero(binding)) {
    return Cause{"not_bound", "nothing was bound to this guest, or it was bound through a vTPM"};
  }
  const auto fits = [&](HashAlgorithm algorithm, std::string_view bytes) {
    return bind(digest(algorithm, bytes)) == binding;
  };
  for (const HashAlgorithm algorithm : kAlgorithms) {
    if (fits(algorithm, source.measured)) {
      return Cause{"algorithm", fmt::format("what was attested is the {} of this text, not its {}",
                                            name_of(algorithm), name_of(source.algorithm))};
    }
    if (fits(algorithm, asking_for(algorithm, source))) {
      return Cause{"algorithm", fmt::format("what was attested is this text with the algorithm {}",
                                            name_of(algorithm))};
    }
  }
  for (const Variant& variant : variants_of(source)) {
    for (const HashAlgorithm algorithm : kAlgorithms) {
      if (!fits(algorithm, variant.bytes)) continue;
      return Cause{variant.id, fmt::format("what was attested is the {} of {}", name_of(algorithm),
                                           variant.description)};
    }
  }
  return std::nullopt;
}

}  // namespace verbatim::verifier
