// Annotation, gzip and TOML to policy bytes. The input is any of the three, and is wrapped as far
// as an annotation, so that every reader in Kata gets its turn.

#include "base/base64.h"
#include "fuzz/target.h"
#include "initdata/annotation.h"
#include "initdata/disk_image.h"
#include "initdata/gzip.h"
#include "initdata/pack.h"

namespace verbatim::fuzz {
namespace {

using namespace initdata;

Parts contents_of(const Source& source) {
  Parts parts = {std::string(name_of(source.algorithm))};
  for (const auto& [key, value] : source.data.value()) parts.insert(parts.end(), {key, value});
  return parts;
}

void check_packing(const Source& source) {
  const Source packed =
      read_source(make_disk_image(make_document(source.algorithm, source.data.value())), "packed");
  require_same(contents_of(packed), contents_of(source), "packing keeps every value");
  require_same(packed.disagreements, {}, "all readers agree on what is packed");
  require_same(agent_oracle().ask({"old-toml", packed.measured}).parts, contents_of(source),
               "old agents read what is packed");
}

void check(std::string_view input) {
  answer_of([&] { return Parts{read_source(input, "input").digest()}; });
  const std::string value = input.starts_with("H4s") ? std::string(input)
                            : is_gzip(input)         ? to_base64(input)
                                                     : make_annotation(input);
  Source source;
  const Answer read = answer_of([&] {
    source = read_annotation(value, kInitdataAnnotation);
    return Parts{source.measured, std::string(name_of(source.algorithm))};
  });
  const bool has_warned = !source.disagreements.empty();
  require_warning_of_difference("the Go shim", read, has_warned,
                                host_oracle().ask({"annotation", value}));

  const testing::Reply inflated = agent_oracle().ask({"annotation", value});
  if (read.is_value()) {
    require_warning_of_difference("runtime-rs", {read.kind, {source.measured}}, has_warned,
                                  inflated);
  } else if (read.parts[0].starts_with("gzip_") || read.parts[0].starts_with("base64_")) {
    return require_agreement("flate2", read, inflated);
  }
  if (!read.is_value() && inflated.status != testing::Reply::Status::kValue) return;

  const std::string& document = read.is_value() ? source.measured : inflated.parts[0];
  const Answer contents = read.is_value() ? Answer{read.kind, contents_of(source)} : read;
  require_agreement("toml 1.1", contents, agent_oracle().ask({"toml", document}));
  require_warning_of_difference("toml 0.5", contents, has_warned,
                                agent_oracle().ask({"old-toml", document}));
  if (read.is_value()) check_packing(source);
}

std::string generate(const Grammar& grammar, Random& random) {
  std::string text = grammar.expand("input", random);
  if (!random.one_in(4)) return text;
  constexpr size_t kHeaderSize = 10;
  text = grammar.expand("gzip_header", random) + gzip(text).substr(kHeaderSize);
  if (random.one_in(8)) text += random.one_in(2) ? gzip("# more") : grammar.fragment(random);
  if (random.one_in(2)) return text;
  text = to_base64(text);
  return text.insert(random.below(text.size() + 1), grammar.expand("base64_noise", random));
}

}  // namespace

const Target kInitdata = {
    .name = "initdata", .check = check, .generator = generate, .needs_host_oracle = true};

}  // namespace verbatim::fuzz
