#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "initdata/source.h"

namespace verbatim::initdata {

// Base64 of gzip of the TOML.
inline constexpr std::string_view kInitdataAnnotation =
    "io.katacontainers.config.hypervisor.cc_init_data";
// The name that older peer pods use, at first without the gzip. Kata itself ignores it.
inline constexpr std::string_view kPeerPodAnnotation =
    "io.katacontainers.config.runtime.cc_init_data";
// Base64 of Rego, which the host sends to the running agent.
inline constexpr std::string_view kPolicyAnnotation = "io.katacontainers.config.agent.policy";

// Decodes the value of the annotation `name`. Without a name, the content tells which it is.
// Throws BadInput.
Source read_annotation(std::string_view value, std::optional<std::string_view> name);

// The value of kInitdataAnnotation for these exact bytes.
std::string make_annotation(std::string_view document);

}  // namespace verbatim::initdata
