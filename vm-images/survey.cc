#include "vm-images/survey.h"

#include <algorithm>
#include <cstring>

#include "agent-shim/layout.h"
#include "base/digest.h"
#include "base/hex.h"

namespace verbatim::image {
namespace {

constexpr size_t kPartSize = 1 << 20;
constexpr size_t kHeaderSize = 1024;
constexpr std::string_view kElfMagic = "\177ELF";
constexpr std::string_view kShimMark =
    "Gives each process of a Kata guest exactly its approved environment.";

bool holds(std::string_view bytes, std::string_view text) {
  return memmem(bytes.data(), bytes.size(), text.data(), text.size()) != nullptr;
}

bool is_elf(const Root& root, const std::string& path, const File& file) {
  return root.read(path, file, 0, kElfMagic.size()) == kElfMagic;
}

enum class Program { kAgent, kShim, kOther };

// Every release's agent names a variable of its handshake, and those of its settings.
Program program_at(const Root& root, const std::string& path, const File& file) {
  constexpr size_t kOverlap = 256;
  if ((file.mode & 0111) == 0 || !is_elf(root, path, file)) return Program::kOther;
  bool has_handshake = false;
  bool has_settings = false;
  bool has_mark = false;
  for (uint64_t at = 0; at < file.size; at += kPartSize) {
    const std::string part = root.read(path, file, at, kPartSize + kOverlap);
    has_handshake |= holds(part, "CRFD_FD");
    has_settings |= holds(part, "KATA_AGENT_");
    has_mark |= holds(part, kShimMark);
  }
  if (has_mark && has_handshake) return Program::kShim;
  return (has_handshake && has_settings) || name_of(path) == "kata-agent" ? Program::kAgent
                                                                          : Program::kOther;
}

std::string first_line(const Root& root, const std::string& path) {
  const std::optional<std::string> file = root.resolve_file(path);
  const std::string text = file ? root.read(*file, *root.find(*file), 0, 256) : "";
  return text.ends_with('\n') ? text.substr(0, text.size() - 1) : "";
}

void note_shim(const Root& root, const std::string& path, Survey& survey) {
  const std::string moved = shim::kAgentTree + path;
  const std::optional<std::string> agent = root.resolve_file(moved);
  if (!agent) {
    survey.other_shims[path] = sha256_of(root.read(path));
    return;
  }
  const std::string digest = sha256_of(root.read(*agent));
  survey.placements.push_back(
      {.path = path,
       .shim_sha256 = sha256_of(root.read(path)),
       .agent_sha256 = digest,
       .agent_version = first_line(root, moved + kVersionSuffix),
       .is_recorded = first_line(root, moved + shim::kDigestSuffix) == digest});
}

// A unit may reach the tree by any link to a folder above it. Those to the last two are found
// here, and a path through any other still spells them out.
bool leads_into(const std::string& tree, const Root& root, const std::string& path,
                const File& file) {
  if (file.kind == File::Kind::kLink) {
    const std::string target =
        root.resolve(file.target.starts_with('/') ? file.target
                                                  : join(folder_of(path), file.target))
            .value_or("");
    const bool is_the_way_there = path == shim::kAgentTree || path == folder_of(shim::kAgentTree);
    return !is_the_way_there &&
           ((target + "/").starts_with(tree + "/") || target == folder_of(tree));
  }
  if (file.kind != File::Kind::kRegular || file.size > kPartSize || is_elf(root, path, file)) {
    return false;
  }
  const std::string text = root.read(path, file, 0, file.size);
  return holds(text, "verbatim/agent") || holds(text, tree + "/");
}

bool is_recorded_file(const std::string& path, const std::string& tree, const Survey& survey) {
  return std::ranges::any_of(survey.placements, [&](const Placement& placement) {
    const std::string moved = tree + placement.path;
    return path == moved || path == moved + kVersionSuffix || path == moved + shim::kDigestSuffix;
  });
}

}  // namespace

Survey survey_of(const Root& root) {
  Survey survey;
  const std::string tree = root.resolve(shim::kAgentTree).value_or(shim::kAgentTree);
  for (const auto& [path, file] : root.files()) {
    if (path.starts_with(tree + "/")) continue;
    if (leads_into(tree, root, path, file)) survey.side_doors.push_back(path);
    if (file.kind != File::Kind::kRegular) continue;
    const Program program = program_at(root, path, file);
    if (program == Program::kAgent) survey.bare_agents.push_back(path);
    if (program == Program::kShim) note_shim(root, path, survey);
    if (program == Program::kOther && is_packed(root.read(path, file, 0, kHeaderSize))) {
      survey.packed.push_back(path);
    }
  }
  for (const auto& [path, file] : root.files()) {
    if (path.starts_with(tree + "/") && file.kind != File::Kind::kFolder &&
        !is_recorded_file(path, tree, survey)) {
      survey.side_doors.push_back(path);
    }
  }
  for (const auto& [path, file] : root.replaced()) {
    if (leads_into(tree, root, path, file)) survey.side_doors.push_back(path);
    if (file.kind == File::Kind::kRegular && program_at(root, path, file) == Program::kAgent) {
      survey.replaced_agents.push_back(path);
    }
  }
  survey.default_policy = root.resolve_file(shim::kDefaultPolicy);
  const std::optional<std::string> mark = root.resolve(shim::kInsecureNoTee);
  survey.insecure_no_tee = mark && root.find(*mark) != nullptr;
  return survey;
}

bool is_packed(std::string_view program) {
  return program.starts_with(kElfMagic) && holds(program.substr(0, kHeaderSize), "UPX!");
}

bool is_shim(std::string_view program) {
  return program.starts_with(kElfMagic) && holds(program, kShimMark) &&
         holds(program, shim::kAgentTree);
}

std::string sha256_of(std::string_view bytes) {
  return to_hex(digest(HashAlgorithm::kSha256, bytes));
}

}  // namespace verbatim::image
