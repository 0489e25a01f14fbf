#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/hex.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/source_argument.h"
#include "cli/source_report.h"
#include "initdata/annotation.h"
#include "initdata/disk_image.h"
#include "initdata/pack.h"

namespace verbatim::cli {
namespace {

using initdata::Entries;
using initdata::Source;

Entries entries_of(const Source& source) {
  return source.data ? *source.data : Entries{{std::string(initdata::kPolicyKey), source.measured}};
}

// Files and pipes get the exact bytes. A terminal would act on control characters and hide others.
void write_text(const std::optional<std::string>& output, std::string_view text) {
  if (!is_terminal(output.value_or("-"))) return write_file(output.value_or("-"), text);
  while (!text.empty()) {
    const size_t end = std::min(text.find('\n'), text.size());
    print_result(printable_line(text.substr(0, end)));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

struct ShowArguments {
  SourceArgument source;
  bool json = false;
};

Exit run_show(const ShowArguments& arguments) {
  const auto print = [&](const Source& source, const initdata::InputFile& file) {
    if (!arguments.json) {
      print_source(source);
      if (!source.annotation.empty()) print_field("annotation", source.annotation);
      if (source.data) print_field("version", initdata::kVersion);
    }
    Json::Array entries;
    for (const auto& [key, value] : entries_of(source)) {
      const std::string hash = to_hex(digest(HashAlgorithm::kSha256, value));
      if (arguments.json) {
        entries.emplace_back(Json::Object{{"key", key}, {"size", value.size()}, {"sha256", hash}});
      } else {
        print_field(quote(key), fmt::format("{} bytes, sha256 {}", value.size(), hash));
      }
    }
    if (arguments.json) {
      Json::Object result = source_json(source, file);
      result.emplace_back("version", source.data ? Json(initdata::kVersion) : Json());
      result.emplace_back("entries", std::move(entries));
      print_result(Json(std::move(result)).dump());
    }
  };
  return for_each_source(arguments.source, BrokenFile::kRefuse, print);
}

struct ExtractArguments {
  SourceArgument source;
  std::optional<std::string> key;
  std::optional<std::string> output;
};

Exit run_extract(const ExtractArguments& arguments) {
  const Source source = load_source(arguments.source.path, arguments.source.workload);
  if (!arguments.key) {
    write_text(arguments.output, source.measured);
    return Exit::kYes;
  }
  const Entries entries = entries_of(source);
  const auto found = entries.find(*arguments.key);
  if (found == entries.end()) {
    throw BadInput("unknown_key",
                   fmt::format("{}: there is no key {}; `verbatim initdata show` lists the keys",
                               printable(source.place), quote_start(*arguments.key)));
  }
  write_text(arguments.output, found->second);
  return Exit::kYes;
}

struct PackArguments {
  std::optional<std::string> source;
  std::optional<std::string> workload;
  std::vector<std::string> files;
  std::optional<std::string> algorithm;
  std::optional<std::string> format;
  std::optional<std::string> output;
};

// `argument` is KEY=FILE, or a FILE whose own name is the key.
void add_file(const std::string& argument, bool& input_used, Entries& entries) {
  const size_t equals = argument.find('=');
  const std::string path = argument.substr(equals + 1);  // npos wraps to 0.
  const std::string key =
      equals == argument.npos ? path.substr(path.rfind('/') + 1) : argument.substr(0, equals);
  if (key.empty() || path.empty() || argument == "-") {
    throw BadInput("usage", "--file takes KEY=FILE, not " + quote_start(argument));
  }
  if (path == "-" && std::exchange(input_used, true)) {
    throw BadInput("usage", "standard input can be read only once");
  }
  std::string bytes = read_file(path, initdata::kMaxDocumentSize);
  within(display_name(path), [&] { require_utf8(bytes); });
  if (!entries.emplace(key, std::move(bytes)).second) {
    throw BadInput("duplicate_key", "the key " + quote_start(key) + " is given twice");
  }
}

std::string document_to_pack(const PackArguments& arguments) {
  const auto algorithm = hash_algorithm_named(arguments.algorithm.value_or("sha256"));
  if (!algorithm) {
    throw BadInput("usage", "--algorithm takes sha256, sha384 or sha512, not " +
                                quote_start(*arguments.algorithm));
  }
  Entries entries;
  if (arguments.source) {
    const Source source = load_source(*arguments.source, arguments.workload);
    const bool changed =
        !arguments.files.empty() || (arguments.algorithm && algorithm != source.algorithm);
    if (source.data && !changed) return source.measured;
    if (source.data) {
      throw BadInput("usage", printable(source.place) +
                                  ": init-data is packed byte for byte, so --file and --algorithm "
                                  "cannot change it; extract its keys and pack those");
    }
    entries = entries_of(source);
  } else if (arguments.files.empty() || arguments.workload) {
    throw BadInput("usage", "pack needs SRC, or --file without --workload");
  }
  bool input_used = arguments.source == "-";
  for (const std::string& file : arguments.files) add_file(file, input_used, entries);
  if (!entries.contains(initdata::kPolicyKey)) {
    print_message("warning: with no \"policy.rego\", the guest image's own policy applies");
  }
  return initdata::make_document(*algorithm, entries);
}

Exit run_pack(const PackArguments& arguments) {
  constexpr size_t kKubernetesAnnotationLimit = size_t{256} << 10;
  const std::string format = arguments.format.value_or("annotation");
  if (format == "annotation") {
    const std::string value = initdata::make_annotation(document_to_pack(arguments));
    if (initdata::kInitdataAnnotation.size() + value.size() > kKubernetesAnnotationLimit) {
      print_message("warning: Kubernetes refuses a pod with more than 256 KiB of annotations");
    }
    write_text(arguments.output, value);
  } else if (format == "toml") {
    write_text(arguments.output, document_to_pack(arguments));
  } else if (format == "image") {
    if (is_terminal(arguments.output.value_or("-")))
      throw BadInput("usage", "an image is binary; use -o FILE");
    write_file(arguments.output.value_or("-"),
               initdata::make_disk_image(document_to_pack(arguments)));
  } else {
    throw BadInput("usage", "--format takes annotation, toml or image, not " + quote_start(format));
  }
  return Exit::kYes;
}

}  // namespace

void add_initdata(Command program) {
  Command group = program.subcommand("initdata", "Read or make init-data");

  Command show = group.subcommand("show", "List each document's digests and keys");
  ShowArguments& shown = show.state(run_show);
  shown.source.declare(show);
  show.flag("--json", shown.json, "Print one JSON object for each document");

  Command extract = group.subcommand("extract", "Write the exact bytes of the document or one key");
  ExtractArguments& extracted = extract.state(run_extract);
  extracted.source.declare(extract);
  extract.optional("--key", extracted.key, "KEY", "Only this key's value, such as policy.rego");
  extract.optional("-o,--output", extracted.output, "FILE", "Write here, not to standard output");

  Command pack = group.subcommand("pack", "Make init-data, or put it in another form");
  PackArguments& packed = pack.state(run_pack);
  pack.optional("SRC", packed.source, "",
                "Init-data, kept byte for byte, or a policy to become policy.rego; in any form");
  pack.optional("--workload", packed.workload, "NAME", "The workload to read from a manifest");
  pack.repeated("--file", packed.files, "[KEY=]FILE", "Add a file, such as aa.toml; repeatable");
  pack.optional("--algorithm", packed.algorithm, "NAME", "sha256 (default), sha384 or sha512");
  pack.optional("--format", packed.format, "FORM", "annotation (default), toml or image");
  pack.optional("-o,--output", packed.output, "FILE", "Write here, not to standard output");
}

}  // namespace verbatim::cli
