#include "initdata/source.h"

#include <fmt/core.h>

#include <utility>

#include "base/error.h"
#include "base/escape.h"
#include "base/text.h"
#include "base/utf8.h"
#include "initdata/annotation.h"
#include "initdata/disk_image.h"
#include "initdata/gzip.h"
#include "initdata/measured.h"
#include "initdata/pod_source.h"
#include "initdata/tee_field.h"
#include "initdata/visit.h"

namespace verbatim::initdata {
namespace {

// The file's encoding, its last newline and the quotes that jq leaves are no part of the value.
Source read_annotation_file(std::string_view bytes) {
  const std::string text = decode_text_file(bytes);
  std::string_view value = utf8::trim(text);
  if (value.size() > 1 && (value.front() == '"' || value.front() == '\'') &&
      value.back() == value.front()) {
    value = value.substr(1, value.size() - 2);
  }
  return within("annotation value", [&] { return read_annotation(value, std::nullopt); });
}

Source read_inflated(std::string document) {
  return within("the inflated document", [&] { return source_from_toml(std::move(document)); });
}

Source read_image_file(std::string_view bytes) {
  DiskImage image = within("disk image", [&] { return read_disk_image(bytes); });
  Source source = read_inflated(std::move(image.document));
  if (const size_t at = image.padding.find_first_not_of('\0'); at != image.padding.npos) {
    source.warnings.push_back(
        fmt::format("offset {:#x}: the disk's padding is not zero; the digest does not cover it",
                    bytes.size() - image.padding.size() + at));
  }
  return source;
}

BadInput unknown_form(std::string_view bytes) {
  const std::string_view rest = skip_comments(bytes);
  if (rest.empty()) return {"empty_input", "the input is empty, or only comments"};
  return {
      "unknown_form",
      fmt::format("{}: expected a Kubernetes manifest, an annotation's value, init-data TOML, a "
                  "disk image, or Rego that starts with `package`; found {}",
                  line_and_column(bytes, bytes.size() - rest.size()),
                  quote_start(rest.substr(0, rest.find('\n'))))};
}

Source read_single(std::string_view bytes, Form form) {
  if (form == Form::kAnnotation) return read_annotation_file(bytes);
  if (form == Form::kDiskImage) return read_image_file(bytes);
  if (form == Form::kGzip) return read_inflated(gunzip(bytes));
  if (form == Form::kToml) return source_from_toml(std::string(bytes));
  if (form == Form::kRego) return source_from_policy(std::string(bytes));
  throw unknown_form(bytes);
}

}  // namespace

void Source::add_disagreement(const std::string& warning) {
  warnings.push_back(warning);
  disagreements.push_back(warning);
}

std::string Source::digest() const { return verbatim::digest(algorithm, measured); }

std::string Source::host_data() const { return fit_digest(digest(), TeeField::kSnpHostData); }

std::string Source::azure_pcr8() const { return azure_pcr_for(digest()); }

std::string azure_pcr_for(const std::string& digest) {
  return verbatim::digest(HashAlgorithm::kSha256, std::string(32, '\0') + digest.substr(0, 32));
}

std::string Source::mr_config_id() const { return fit_digest(digest(), TeeField::kTdxMrConfigId); }

std::vector<Source> read_sources(std::string_view bytes, std::string_view name) {
  return read_sources(bytes, name, std::nullopt);
}

std::vector<Source> read_sources(std::string_view bytes, std::string_view name,
                                 const std::optional<std::string>& workload) {
  return within(name, [&] {
    const Form form = detect_form(bytes);
    std::vector<Source> sources;
    if (form == Form::kManifest) {
      sources = read_pod_sources(bytes, workload);
    } else {
      sources.push_back(read_single(bytes, form));
      if (workload) {
        throw BadInput("unknown_workload",
                       fmt::format("no workload is named {}, since this is not a manifest",
                                   quote_start(*workload)));
      }
    }
    for (Source& source : sources) {
      source.form = form;
      source.place = std::string(name) + (source.workload.empty() ? "" : ": " + source.workload);
    }
    return sources;
  });
}

Source read_source(std::string_view bytes, std::string_view name,
                   const std::optional<std::string>& workload) {
  return only_source(read_sources(bytes, name, workload), name);
}

}  // namespace verbatim::initdata
