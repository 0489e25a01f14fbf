#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace verbatim::verifier::kata {

// What a pod asks of its VM.
struct Pod {
  std::map<std::string, std::string> annotations;
  // As the kubelet adds up its containers' limits. Zero without any.
  int64_t cpu_limit_millis = 0;
  int64_t memory_limit_bytes = 0;
};

// The only workload of a manifest, or the one named. Throws BadInput.
Pod read_pod(std::string_view manifest, const std::optional<std::string>& workload);

}  // namespace verbatim::verifier::kata
