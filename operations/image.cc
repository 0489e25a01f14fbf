#include "operations/image.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "base/escape.h"
#include "base/file.h"
#include "policy/agent.h"
#include "vm-images/plan.h"

namespace verbatim::operations {
namespace {

namespace fs = std::filesystem;
using image::Kind;

constexpr const char* kInsecureWarning =
    "INSECURE: this guest never checks its init-data, so use it only without a TEE";
constexpr const char* kNoVerityWarning =
    "it has no dm-verity hash tree, so no measurement covers its files, and a host can change them";

// std::filesystem's errors name the path and the cause.
template <typename Action>
auto for_image(const std::string& path, const Action& action) {
  return within(printable(path), [&] {
    try {
      return action();
    } catch (const fs::filesystem_error& error) {
      throw BadInput("cannot_read",
                     printable(error.path1().string() + ": " + error.code().message()));
    }
  });
}

bool is_disk(Kind kind) { return kind == Kind::kExt4 || kind == Kind::kErofs; }

std::string read_shim(const std::string& path) {
  std::string shim = read_file(path);
  if (image::is_shim(shim)) return shim;
  throw BadInput("not_a_shim", printable(path) +
                                   ": this is no verbatim-shim that can stand in an "
                                   "agent's place");
}

// Where the output goes. If a link is there, that is the file that it names.
fs::path place_of_output(const std::string& input, const std::string& output) {
  fs::path place = fs::weakly_canonical(fs::absolute(output));
  if (!place.has_filename()) place = place.parent_path();
  const auto refuse = [&](const std::string& cause) {
    return BadInput("bad_output", "the output " + printable(output) + " " + cause);
  };
  if (output == "-" || output.empty()) throw refuse("must be the name of a file or folder");
  const fs::path source = fs::weakly_canonical(fs::absolute(input));
  if ((place / "").string().starts_with((source / "").string())) {
    throw refuse("would change the input");
  }
  if (fs::exists(place) && (fs::is_directory(source) || !fs::is_regular_file(place))) {
    throw refuse("exists, and only a file is replaced by a file");
  }
  return place;
}

image::Placement place_shim(const image::Root& root, const std::string& path,
                            const ImageQuestion& question, const ImageAddition& addition,
                            image::Workspace& workspace) {
  return within("the agent " + printable(path), [&] {
    if (addition.accepted_agent) image::require_plausible(root, path, *addition.accepted_agent);
    return image::Placement{
        .path = path,
        .shim_sha256 = image::sha256_of(read_file(question.programs.shim)),
        .agent_sha256 = image::sha256_of(root.read(path)),
        .agent_version = addition.accepted_agent
                             ? *addition.accepted_agent
                             : image::try_agent(root, path, question.programs, workspace),
        .is_recorded = true};
  });
}

std::vector<std::string> configuration_for(Kind kind, const std::string& output,
                                           const image::Verity& verity) {
  const auto setting = [](const std::string& name, std::string_view value) {
    return name + " = " + Json(value).dump();
  };
  if (kind == Kind::kFolder) return {};
  if (kind == Kind::kInitrd) return {setting("initrd", output)};
  return {setting("image", output), setting("rootfs_type", name_of(kind)),
          verity.kernel_params
              ? "# In kernel_params, in place of the old root hash: " + *verity.kernel_params
              : setting("kernel_verity_params", verity.kernel_verity_params.value_or(""))};
}

bool changes_owners(const std::string& folder, const image::Root& root) {
  return geteuid() != 0 && std::ranges::any_of(root.files(), [&](const auto& entry) {
           struct stat status = {};
           return lstat((folder + entry.first).c_str(), &status) != 0 || status.st_uid != geteuid();
         });
}

std::vector<std::string> warnings_of_addition(const ImageQuestion& question,
                                              const ImageAddition& addition,
                                              const image::Image& source,
                                              const image::Verity& old) {
  std::vector<std::string> warnings;
  if (addition.insecure_no_tee) warnings.emplace_back(kInsecureWarning);
  if (addition.accepted_agent) warnings.emplace_back("its agent was accepted without a trial");
  if (is_disk(source.kind()) && !old.has_hash_tree) warnings.emplace_back(kNoVerityWarning);
  if (old.has_hash_tree && !old.kernel_verity_params && !old.kernel_params) {
    warnings.emplace_back(
        "the input was not checked against its hash tree; give its --kernel-verity-params for "
        "that");
  }
  if (source.kind() == Kind::kFolder && changes_owners(question.image, source.root())) {
    warnings.emplace_back(
        "the copy's files belong to you, and have lost any setuid bit; run this as root to keep "
        "their owners");
  }
  return warnings;
}

DefaultPolicy describe_policy(const image::Root& root, const std::string& path,
                              std::vector<std::string>& warnings) {
  const std::string text = root.read(path);
  DefaultPolicy described = {path, image::sha256_of(text)};
  try {
    const rego::Policy rules(text);
    for (const char* kind : {"CreateContainerRequest", "ExecProcessRequest", "SetPolicyRequest"}) {
      const policy::Request request = {
          kind, rego::Value::object({{rego::Value::string("policy"),
                                      rego::Value::string("package agent_policy")}})};
      if (policy::Agent(rules).decide(request).allowed) described.allows.emplace_back(kind);
    }
  } catch (const Error& error) {
    warnings.push_back(std::string("its default policy could not be evaluated: ") + error.what());
  }
  return described;
}

void judge(CheckedImage& checked) {
  using enum CheckedImage::Verdict;
  const image::Survey& survey = checked.survey;
  std::vector<std::string>& reasons = checked.reasons;
  for (const std::string& path : survey.bare_agents) {
    reasons.push_back("the agent " + printable(path) + " can start without the shim");
  }
  for (const std::string& path : survey.replaced_agents) {
    reasons.push_back("an agent is unpacked at " + printable(path) +
                      " and then replaced, so a guest that is short of memory keeps it");
  }
  if (!survey.bare_agents.empty() && !survey.other_shims.empty()) {
    reasons.emplace_back(
        "the overlay leaves the agent in place; rebuild with `verbatim image add`");
  }
  if (survey.bare_agents.empty() && survey.placements.empty()) {
    reasons.emplace_back("it has no kata-agent");
  }
  for (const std::string& path : survey.side_doors) {
    reasons.push_back(printable(path) + " names the moved agent, and could start it directly");
  }
  for (const image::Placement& placement : survey.placements) {
    if (placement.is_recorded) continue;
    reasons.push_back("the agent behind " + printable(placement.path) +
                      " is not the one that was recorded");
  }
  checked.verdict = reasons.empty() ? kProtected : kUnprotected;
  std::map<std::string, std::string> shims = survey.other_shims;
  for (const image::Placement& placement : survey.placements) {
    shims[placement.path] = placement.shim_sha256;
  }
  for (const auto& [path, sha256] : shims) {
    if (sha256 == checked.trusted_shim_sha256) continue;
    reasons.push_back("the shim at " + printable(path) +
                      " is another build than this one; give a copy that you trust with --shim");
    if (checked.verdict == kProtected) checked.verdict = kUnknownShim;
  }
}

Json or_null(const std::optional<std::string>& text) { return text ? Json(*text) : Json(); }

Json list_of(const std::vector<std::string>& texts) {
  return Json::Array(texts.begin(), texts.end());
}

Json agent_json(const std::string& path, const std::string& sha256, const Json& version) {
  return Json::Object{{"path", path}, {"sha256", sha256}, {"version", version}};
}

// `shim` and `agent` are the first of each, since an image seldom has more.
Json::Object common_json(Kind kind, const std::vector<image::Placement>& placements,
                         Json::Array agents, const image::Verity& verity,
                         const std::vector<std::string>& warnings) {
  for (const image::Placement& placement : placements) {
    agents.push_back(agent_json(placement.path, placement.agent_sha256, placement.agent_version));
  }
  return {{"kind", name_of(kind)},
          {"shim", placements.empty() ? Json()
                                      : Json::Object{{"path", placements[0].path},
                                                     {"sha256", placements[0].shim_sha256}}},
          {"agent", agents.empty() ? Json() : agents[0]},
          {"agents", agents},
          {"has_hash_tree", verity.has_hash_tree},
          {"kernel_verity_params", or_null(verity.kernel_verity_params)},
          {"kernel_params", or_null(verity.kernel_params)},
          {"warnings", list_of(warnings)}};
}

}  // namespace

AddedShim add_shim(const ImageQuestion& question, const ImageAddition& addition) {
  std::string shim = read_shim(question.programs.shim);
  return for_image(question.image, [&] {
    const fs::path output = place_of_output(question.image, addition.output);
    image::Workspace workspace(output.parent_path());
    const std::unique_ptr<image::Image> source = image::open_image(question.image, workspace);
    const image::Root& root = source->root();
    const image::Survey survey = image::survey_of(root);
    image::require_stock(root, survey, addition.insecure_no_tee);
    const image::Verity old = source->check_verity(question.kernel_verity_params, "");

    AddedShim added = {.kind = source->kind(),
                       .warnings = warnings_of_addition(question, addition, *source, old)};
    for (const std::string& path : survey.bare_agents) {
      added.placements.push_back(place_shim(root, path, question, addition, workspace));
    }
    const std::string finished = workspace.new_path();
    added.verity = source->write(
        image::plan_changes(root, added.placements, std::move(shim), addition.insecure_no_tee),
        finished);
    image::publish(finished, output);
    added.configuration = configuration_for(added.kind, output, added.verity);
    return added;
  });
}

CheckedImage check_image(const ImageQuestion& question) {
  const std::string trusted_shim = read_shim(question.programs.shim);
  return for_image(question.image, [&] {
    image::Workspace workspace(fs::temp_directory_path());
    const std::unique_ptr<image::Image> source = image::open_image(question.image, workspace);
    const image::Root& root = source->root();
    CheckedImage checked = {.kind = source->kind(),
                            .survey = image::survey_of(root),
                            .trusted_shim_sha256 = image::sha256_of(trusted_shim)};
    const image::Survey& survey = checked.survey;
    judge(checked);
    for (const std::string& path : survey.bare_agents) {
      checked.bare_agent_digests.push_back(image::sha256_of(root.read(path)));
    }
    if (survey.default_policy) {
      checked.default_policy = describe_policy(root, *survey.default_policy, checked.warnings);
    }
    checked.verity =
        source->check_verity(question.kernel_verity_params,
                             survey.placements.empty() ? "" : root.read(survey.placements[0].path));
    const image::Verity& verity = checked.verity;
    if (!survey.packed.empty()) {
      checked.warnings.push_back("programs such as " + printable(survey.packed[0]) +
                                 " are packed with UPX, and an agent among "
                                 "them is found only if its name is kata-agent");
    }
    if (survey.insecure_no_tee) checked.warnings.emplace_back(kInsecureWarning);
    if (is_disk(checked.kind) && !verity.has_hash_tree) {
      checked.warnings.emplace_back(kNoVerityWarning);
    }
    if (verity.has_hash_tree && !verity.kernel_verity_params && !verity.kernel_params) {
      checked.warnings.emplace_back(
          "its hash tree is not the one that `image add` makes for these files, and was not "
          "checked; give its --kernel-verity-params for that");
    }
    return checked;
  });
}

Json::Object to_json(const AddedShim& added) {
  Json::Object json = common_json(added.kind, added.placements, {}, added.verity, added.warnings);
  json.emplace_back("configuration", list_of(added.configuration));
  return json;
}

Json::Object to_json(const CheckedImage& checked) {
  const image::Survey& survey = checked.survey;
  Json::Array bare;
  for (size_t i = 0; i < survey.bare_agents.size(); ++i) {
    bare.push_back(agent_json(survey.bare_agents[i], checked.bare_agent_digests[i], Json()));
  }
  Json::Object json =
      common_json(checked.kind, survey.placements, bare, checked.verity, checked.warnings);
  const std::optional<DefaultPolicy>& policy = checked.default_policy;
  json.insert(json.end(),
              {{"protected", checked.verdict == CheckedImage::Verdict::kProtected},
               {"reasons", list_of(checked.reasons)},
               {"insecure_no_tee", survey.insecure_no_tee},
               {"default_policy", policy ? Json::Object{{"path", policy->path},
                                                        {"sha256", policy->sha256},
                                                        {"allows", list_of(policy->allows)}}
                                         : Json()}});
  return json;
}

}  // namespace verbatim::operations
