#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/digest.h"
#include "initdata/document.h"
#include "initdata/form.h"

namespace verbatim::initdata {

// One measured document, taken out of whatever wrapped it.
struct Source {
  // Where it came from, for messages: the file, and the workload if it is in a manifest.
  std::string place;
  // The exact bytes that are hashed: init-data TOML, or a bare policy.
  std::string measured;
  HashAlgorithm algorithm = HashAlgorithm::kSha256;
  // The Rego text as the agent reads it. Without one, the guest image's own policy applies.
  std::optional<std::string> policy;
  // What a user should know, such as bytes that Kata's parts read differently.
  std::vector<std::string> warnings;

  // The form of the file.
  Form form = Form::kUnknown;
  // In a manifest, the workload's full name.
  std::string workload;
  // The annotation that holds it, or that its value is meant for. Otherwise empty.
  std::string annotation;
  std::string annotation_value;  // Still encoded.
  // The [data] table of init-data, the policy included. A bare policy has none.
  std::optional<Entries> data;

  // Those of the warnings that are about decoders which read the same bytes differently.
  std::vector<std::string> disagreements;

  // In a YAML manifest, the line of the annotation's value. Otherwise zero.
  size_t line = 0;

  void add_disagreement(const std::string& warning);

  // Raw bytes: the digest, and the digest cut or zero-padded to each TEE's field.
  std::string digest() const;
  std::string host_data() const;     // SEV-SNP, 32 bytes.
  std::string mr_config_id() const;  // TDX, 48 bytes.
  std::string azure_pcr8() const;    // After one extension from zero.
};

// What PCR 8 of Azure's vTPM holds for init-data with this digest.
std::string azure_pcr_for(const std::string& digest);

// Every document in `bytes`, whose form is told by content; at least one. `name` is for messages.
// Throws BadInput.
std::vector<Source> read_sources(std::string_view bytes, std::string_view name);

// As above, but with a `workload` only the documents of that name are decoded.
std::vector<Source> read_sources(std::string_view bytes, std::string_view name,
                                 const std::optional<std::string>& workload);

// The only document in `bytes`, or that of the workload named. Throws BadInput, listing the
// choices.
Source read_source(std::string_view bytes, std::string_view name,
                   const std::optional<std::string>& workload = std::nullopt);

}  // namespace verbatim::initdata
