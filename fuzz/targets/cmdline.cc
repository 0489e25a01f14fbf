// A kernel's command line. The references are MODELS, written for this target: one moves through a
// buffer as Linux's parser does, and the others read as the agent and systemd do.

#include "verifier/boot/cmdline.h"

#include <algorithm>
#include <cctype>
#include <sstream>

#include "fuzz/target.h"

namespace verbatim::fuzz {
namespace {

using namespace verifier::boot;

// Linux ends each name and value by writing a NUL into the line.
Parts as_linux_reads(std::string line) {
  Parts parameters;
  const auto is_space = [&](size_t at) {
    return std::isspace(static_cast<unsigned char>(line[at])) != 0;
  };
  for (size_t at = 0;;) {
    while (is_space(at)) ++at;
    if (at == line.size()) return parameters;
    const bool opens_quoted = line[at] == '"';
    const size_t name = opens_quoted ? ++at : at;
    size_t sign = name;
    for (bool in_quote = opens_quoted; at < line.size() && (in_quote || !is_space(at)); ++at) {
      if (sign == name && line[at] == '=') sign = at;
      if (line[at] == '"') in_quote = !in_quote;
    }
    const bool has_value = sign != name;
    const bool value_is_quoted = has_value && line[sign + 1] == '"';
    if (has_value) line[sign] = '\0';
    if ((value_is_quoted || opens_quoted) && at > name && line[at - 1] == '"') line[at - 1] = '\0';
    if (at < line.size()) line[at++] = '\0';
    const char* text = line.c_str();
    parameters.emplace_back(text + name);
    if (has_value)
      parameters.back() += std::string("=") + (text + sign + (value_is_quoted ? 2 : 1));
  }
}

bool gives_host_the_guest(const std::string& line) {
  for (const std::string& parameter : as_linux_reads(line)) {
    if (parameter == "--" || parameter.starts_with("init=") || parameter.starts_with("rdinit="))
      return true;
    if (parameter.starts_with("root=") && parameter != "root=/dev/dm-0") return true;
  }
  std::istringstream words(line);
  for (std::string word; words >> word;) {
    if (word == "agent.debug_console" || word.starts_with("agent.config_file=")) return true;
    std::erase(word, '"');
    if (word.starts_with("systemd.run=")) return true;
  }
  return false;
}

void check(std::string_view input) {
  const std::string line(input);
  const auto findings = judge_cmdline(line, std::nullopt);
  for (const auto& finding : findings) require_printable(finding.message);
  const bool is_void =
      std::ranges::count(findings, "cmdline_voids", &verifier::GuestFinding::id) > 0;
  count("the line", is_void ? "voids" : findings.empty() ? "is clean" : "has other findings");
  if (line.find('\0') != line.npos) return require(is_void, "a NUL voids the line");
  require_same(kernel_parameters(line), as_linux_reads(line), "it is split as Linux splits it");
  require(is_void || !gives_host_the_guest(line), "no reading of it gives the host the guest");
}

}  // namespace

const Target kCmdline = {
    .name = "cmdline", .check = check, .needs_agent_oracle = false, .inputs_in_tests = 5000};

}  // namespace verbatim::fuzz
