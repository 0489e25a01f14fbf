#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.h"

namespace verbatim::testing {

// The programs that scripts/build-oracles makes.
inline constexpr std::string_view kAgentOracle = "agent-oracle";
inline constexpr std::string_view kHostOracle = "host-oracle";
inline constexpr std::string_view kEvidenceOracle = "evidence-oracle";
inline constexpr std::string_view kEventLogOracle = "eventlog-oracle";
inline constexpr std::string_view kSnpOracle = "snp-oracle";
inline constexpr std::string_view kSevSnpMeasure = "sev-snp-measure";
inline constexpr std::string_view kOpa = "opa";

std::string oracle_path(std::string_view name);
bool has_oracle(std::string_view name);

struct Reply {
  enum class Status { kValue, kError, kCrash, kTimeout };
  Status status;
  std::vector<std::string> parts;
};

// Real libraries in a process of their own, so that their crashes and endless loops are answers.
//
// A question and a reply are each a list of byte strings: the count and a newline, then for each
// its size, a newline and its bytes. A question starts with its name, and a reply with "value",
// "error" or "crash".
class Oracle {
 public:
  explicit Oracle(std::string_view name, int patience_seconds = 60)
      : path_(oracle_path(name)), patience_seconds_(patience_seconds) {}
  Oracle(const Oracle&) = delete;
  Oracle& operator=(const Oracle&) = delete;
  ~Oracle() { stop(); }

  // After a timeout or the end of the process, the next question goes to a new one.
  Reply ask(const std::vector<std::string_view>& question);

 private:
  void start();
  void stop();
  void receive_more();
  size_t read_number();
  std::string read_bytes(size_t size);

  std::string path_;
  int patience_seconds_;
  pid_t process_ = 0;
  Descriptor socket_;
  std::string received_;
};

}  // namespace verbatim::testing
