#include "verifier/boot/line_changes.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/escape.h"
#include "base/hex.h"
#include "base/text.h"
#include "verifier/boot/cmdline.h"

namespace verbatim::verifier::boot {
namespace {

constexpr size_t kLongestSearched = 2048;

// What a setting of Kata's, or a host that wants to look inside, adds.
constexpr std::string_view kAdditions[] = {"agent.debug_console agent.debug_console_vport=1026",
                                           "agent.debug_console",
                                           "agent.log=debug",
                                           "agent.log=trace",
                                           "agent.log_vport=1025",
                                           "agent.trace=true",
                                           "agent.devmode",
                                           "agent.guest_components_rest_api=all",
                                           "agent.cdh_api_timeout=50",
                                           "agent.launch_process_timeout=6",
                                           "cgroup_no_v1=all systemd.unified_cgroup_hierarchy=1",
                                           "intel_iommu=on iommu=pt",
                                           "scsi_mod.scan=none",
                                           "fips=1",
                                           "nr_cpus=1",
                                           "debug",
                                           "init=/bin/sh"};

constexpr std::pair<std::string_view, std::string_view> kReplacements[] = {
    {"quiet systemd.show_status=false", "debug systemd.show_status=true systemd.log_level=debug"},
    {" quiet", " debug"},
    {"console=hvc0 console=hvc1", "console=ttyS0"}};

void add_changed_digits(std::string_view cmdline, std::vector<std::string>& lines) {
  for (size_t begin = 0, end = 0; begin < cmdline.size(); begin = end + 1) {
    for (end = begin; end < cmdline.size() && hex_digit(cmdline[end]) >= 0;) ++end;
    const bool is_hash = end - begin >= 32;
    for (size_t at = begin; at < end; ++at) {
      if (!is_hash && cmdline[at] > '9') continue;
      for (const char digit : std::string_view("0123456789abcdef", is_hash ? 16 : 10)) {
        if (digit != cmdline[at]) lines.emplace_back(cmdline)[at] = digit;
      }
    }
  }
}

std::string only_in(const std::vector<std::string>& one, const std::vector<std::string>& other) {
  std::vector<std::string> words;
  for (const std::string& word : one) {
    if (std::ranges::count(other, word) == 0) words.push_back(quote(word));
  }
  return fmt::format("{}", fmt::join(words, ", "));
}

}  // namespace

std::vector<std::string> likely_changes(std::string_view cmdline) {
  if (cmdline.size() > kLongestSearched) return {};
  std::vector<std::string> lines;
  for (const auto& [one, other] : kReplacements) {
    if (cmdline.find(one) != cmdline.npos) lines.push_back(replaced(cmdline, one, other));
    if (cmdline.find(other) != cmdline.npos) lines.push_back(replaced(cmdline, other, one));
  }
  const std::string padded = fmt::format(" {} ", cmdline);
  const auto add = [&](const std::string& line) {
    lines.push_back(line.size() < 2 ? "" : line.substr(1, line.size() - 2));
  };
  for (size_t at = 0; (at = padded.find(' ', at)) != padded.npos; ++at) {
    const std::string before = padded.substr(0, at);
    for (const std::string_view words : kAdditions)
      add(fmt::format("{} {}{}", before, words, padded.substr(at)));
    if (const size_t next = padded.find(' ', at + 1); next != padded.npos)
      add(before + padded.substr(next));
  }
  add_changed_digits(cmdline, lines);
  return lines;
}

std::string describe_change(std::string_view expected, std::string_view booted) {
  const std::vector<std::string> wanted = agent_parameters(expected.substr(0, kLongestSearched));
  const std::vector<std::string> found = agent_parameters(booted.substr(0, kLongestSearched));
  const std::string added = only_in(found, wanted);
  const std::string lost = only_in(wanted, found);
  if (added.empty() && lost.empty()) return "differs in order, repeats or spacing";
  if (lost.empty()) return "also has " + added;
  return added.empty() ? "lacks " + lost : fmt::format("has {} and not {}", added, lost);
}

}  // namespace verbatim::verifier::boot
