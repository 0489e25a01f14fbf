#include "verifier/boot/cmdline.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <deque>
#include <set>

#include "base/escape.h"

namespace verbatim::verifier::boot {
namespace {

// Linux keeps 2047 bytes, of which OVMF may take 14 to name the initrd. More are measured.
constexpr size_t kLongestLine = 2047 - 14;
constexpr std::string_view kSpaces = " \t\n\v\f\r";
constexpr const char* kVoids = "cmdline_voids";
constexpr const char* kWeakens = "cmdline_weakens";

// Patterns are for whole parameters, with "_" for each "-" of the name, as Linux compares them.
constexpr const char* kHarmless =
    R"(tsc=reliable|no_timer_check|rcupdate\.rcu_expedited=1|i8042\.(direct|dumbkbd|nopnp|noaux)=1|)"
    R"(noreplace_smp|reboot=k|cryptomgr\.notests|net\.ifnames=0|panic=1|nr_cpus=\d+|selinux=[01]|)"
    R"(pci=(lastbus=0|realloc|nocrs|assign-busses)|intel_iommu=on|iommu=pt|fips=1|quiet|ro|)"
    R"(console=(hvc[01]|ttyS0)|scsi_mod\.scan=none|cgroup_no_v1=all|nvrc\.smi\.srs=1|)"
    R"(rootfstype=(ext4|erofs|xfs)|rootflags=(ro|data=ordered,errors=remount-ro)|)"
    R"(dm_mod\.waitfor=[\w/=,-]+|systemd\.unit=kata-containers\.target|)"
    R"(systemd\.mask=systemd-networkd\.(service|socket)|systemd\.show_status=(true|false)|)"
    R"(systemd\.unified_cgroup_hierarchy=(1|true)|agent\.log=(info|warn|warning|error|critical)|)"
    R"(agent\.(cdh_api|launch_process|image_pull|hotplug|cdi)_timeout=\d+|)"
    R"(agent\.container_pipe_size=\d+|agent\.visible_cdi_devices=(true|false)|agent\.trace=false|)"
    R"(agent\.guest_components_rest_api=resource|agent\.secure_storage_integrity=true|)"
    R"(agent\.guest_components_procs=(api-server-rest|confidential-data-hub)|)"
    R"(kata\.extension\.[\w-]+\.verity_params=root_hash=[0-9a-f]{64},salt=[0-9a-f]+,)"
    R"(data_blocks=\d+,data_block_size=\d+,hash_block_size=\d+)";

// One target, and none of the options that let damage pass.
constexpr const char* kVerityTable =
    R"(dm_mod\.create=dm-verity,,,ro,0 \d+ verity 1 [\w/=-]+ [\w/=-]+ (\d+) (\d+) (\d+) 0 )"
    R"(sha256 ([0-9a-f]{64}) ([0-9a-f]+))";

struct Harm {
  const char* id;
  const char* pattern;
  const char* effect;
};

constexpr Harm kHarms[] = {
    {kVoids, R"(agent\.debug_console(_vport)?(=.*)?)",
     "gives the host a root shell, outside the policy"},
    {kVoids, R"((rd)?init=.*|noinitrd|initrd(mem)?=.*)", "picks another first process or root"},
    {kVoids, "_.*", "passes options to the first process, such as the agent's --config"},
    {kVoids, R"(sysctl[./]kernel[./](core_pattern|modprobe|hotplug|poweroff_cmd)=.*)",
     "names a program that the kernel runs"},
    {kVoids, R"(agent\.config_file=.*)", "replaces all of the agent's settings"},
    {kVoids, R"([A-Z]\w*=.*)", "enters the first process's environment"},
    {kVoids, R"(dm_mod\.create(=.*)?)",
     "is not Kata's dm-verity table, so the host may change the root"},
    {kVoids, R"(kata\.extension\..*)", "mounts an extension without a dm-verity hash"},
    {kVoids,
     R"((rd\.)?systemd\.(unit|run\w*|wants|debug_shell|setenv|extra_unit\..*|unit_dropin\..*|)"
     R"(set_credential\w*|crash_shell|mount_extra|swap_extra|volatile|confirm_spawn|break)(=.*)?|)"
     R"((rd\.)?(emergency|rescue)|single|[sS1-5])",
     "gives the host a shell, a command or a setting of systemd's"},
    {kVoids, R"(e?kgdb\w*(=.*)?|resume=.*|mount\.usr\w*=.*)",
     "lets the host debug the kernel or supply its memory or programs"},
    {kWeakens,
     R"(sysrq_always_enabled|module\.sig_enforce=0|nokaslr|mitigations=off|random\.trust_cpu=(0|off))",
     "turns off a defence of the kernel's"},
    {kWeakens,
     R"(agent\.(aa_kbc_params|image_policy_file|enable_signature_verification|image_registry_auth|)"
     R"(https_proxy|no_proxy)=.*)",
     "picks the key broker, the rules for images or the route, outside the init-data"},
    {kWeakens, R"(agent\.guest_components_rest_api=(all|attestation))",
     "lets a container get evidence for data of its choice"},
    {kWeakens, R"(agent\.guest_components_procs=.*)",
     "keeps processes of attestation from starting"},
    {kWeakens, R"(agent\.secure_storage_integrity=.*)", "takes integrity from encrypted volumes"},
    {kWeakens, R"(agent\.(log|trace|log_vport|devmode)(=.*)?|debug|systemd\.log_level=debug)",
     "shows the host more of what the guest does"},
};

std::string normalised(std::string parameter) {
  const size_t name_size = std::min(parameter.find('='), parameter.size());
  std::replace(parameter.begin(), parameter.begin() + static_cast<ptrdiff_t>(name_size), '-', '_');
  return parameter;
}

const RE2& verity_table() {
  static const RE2 kPattern(kVerityTable);
  return kPattern;
}

bool is_harmless(const std::string& parameter) {
  static const RE2 kPattern(kHarmless);
  return RE2::FullMatch(normalised(parameter), kPattern);
}

const Harm* harm_of(const std::string& parameter) {
  static const std::deque<RE2> kPatterns = [] {
    std::deque<RE2> patterns;
    for (const Harm& harm : kHarms) patterns.emplace_back(harm.pattern);
    return patterns;
  }();
  const std::string text = normalised(parameter);
  for (size_t i = 0; i < kPatterns.size(); ++i) {
    if (RE2::FullMatch(text, kPatterns[i])) return &kHarms[i];
  }
  return nullptr;
}

class Judge {
 public:
  explicit Judge(std::optional<bool> has_initrd) : has_initrd_(has_initrd) {}

  std::vector<GuestFinding> judge(std::string_view cmdline) && {
    for (const std::string& parameter : kernel_parameters(cmdline)) {
      if (RE2::FullMatch(normalised(parameter), verity_table())) {
        ++tables_;
        continue;
      }
      judge_parameter(parameter);
      // The agent ignores quotes, and systemd drops them wherever they are.
      for (std::string word : agent_parameters(parameter)) {
        std::erase_if(word, [](char byte) { return byte == '"' || byte == '\'' || byte == '\\'; });
        if (!is_harmless(word)) add_harm(word);
      }
    }
    judge_root();
    return std::move(findings_);
  }

 private:
  void add(const char* id, const std::string& parameter, std::string_view effect) {
    if (!seen_.insert(parameter).second) return;
    findings_.push_back(
        {id, parameter, fmt::format("on the command line, {} {}", quote_start(parameter), effect)});
  }

  bool add_harm(const std::string& parameter) {
    const Harm* harm = harm_of(parameter);
    if (harm != nullptr) add(harm->id, parameter, harm->effect);
    return harm != nullptr;
  }

  void judge_parameter(const std::string& parameter) {
    if (parameter.starts_with("root=")) return roots_.push_back(parameter);
    if (is_harmless(parameter) || add_harm(parameter)) return;
    add("cmdline_unknown", parameter, "is not one of Kata's, and is not known to be harmless");
  }

  void judge_root() {
    if (roots_.empty() && has_initrd_ == false) {
      findings_.push_back(
          {kVoids, "root",
           "there is no initrd, and the command line names no root under dm-verity"});
    }
    const bool is_verified = roots_.size() == 1 && roots_[0] == "root=/dev/dm-0" && tables_ == 1;
    if (roots_.empty() || is_verified) return;
    add(kVoids, roots_.back(),
        "is not the one root under dm-verity, so the host may supply its files");
  }

  std::optional<bool> has_initrd_;
  size_t tables_ = 0;
  std::vector<std::string> roots_;
  std::set<std::string> seen_;
  std::vector<GuestFinding> findings_;
};

}  // namespace

std::vector<std::string> kernel_parameters(std::string_view cmdline) {
  std::vector<std::string> parameters;
  for (size_t at = 0; (at = cmdline.find_first_not_of(kSpaces, at)) != cmdline.npos;) {
    const size_t start = at;
    for (bool in_quote = false;
         at < cmdline.size() && (in_quote || kSpaces.find(cmdline[at]) == kSpaces.npos); ++at) {
      in_quote ^= cmdline[at] == '"';
    }
    std::string word(cmdline.substr(start, at - start));
    bool is_quoted = word.starts_with('"');
    if (is_quoted) word.erase(0, 1);
    const bool ends_in_quote = word.ends_with('"');
    // An "=" that comes first is part of the name.
    if (const size_t sign = word.find('=', 1); sign != word.npos && word[sign + 1] == '"') {
      word.erase(sign + 1, 1);
      is_quoted = word.size() > sign + 1;
    }
    if (is_quoted && ends_in_quote) word.pop_back();
    parameters.push_back(std::move(word));
  }
  return parameters;
}

std::vector<std::string> agent_parameters(std::string_view cmdline) {
  constexpr std::string_view kAsciiWhitespace = " \t\n\f\r";
  std::vector<std::string> words;
  for (size_t at = 0; (at = cmdline.find_first_not_of(kAsciiWhitespace, at)) != cmdline.npos;) {
    words.emplace_back(cmdline.substr(at, cmdline.find_first_of(kAsciiWhitespace, at) - at));
    at += words.back().size();
  }
  return words;
}

std::optional<std::string> root_verity_params(std::string_view cmdline) {
  std::string data_size, hash_size, blocks, hash, salt;  // NOLINT(readability-isolate-declaration)
  for (const std::string& parameter : kernel_parameters(cmdline)) {
    if (RE2::FullMatch(normalised(parameter), verity_table(), &data_size, &hash_size, &blocks,
                       &hash, &salt)) {
      return fmt::format(
          "root_hash={},salt={},data_blocks={},data_block_size={},hash_block_size={}", hash, salt,
          blocks, data_size, hash_size);
    }
  }
  return std::nullopt;
}

std::vector<GuestFinding> judge_cmdline(std::string_view cmdline, std::optional<bool> has_initrd) {
  if (cmdline.size() > kLongestLine) {
    return {{kVoids, "length",
             fmt::format("the command line has over {} bytes, so the kernel may drop its end",
                         kLongestLine)}};
  }
  const auto* odd =
      std::ranges::find_if(cmdline, [](char byte) { return byte < ' ' || byte > '~'; });
  if (odd != cmdline.end()) {
    return {{kVoids, "characters",
             fmt::format("byte {} of the command line is not printable ASCII, which the firmware, "
                         "the kernel and the agent read differently",
                         odd - cmdline.begin() + 1)}};
  }
  return Judge(has_initrd).judge(cmdline);
}

}  // namespace verbatim::verifier::boot
