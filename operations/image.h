#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "vm-images/image.h"
#include "vm-images/survey.h"
#include "vm-images/trial/trial.h"

// "Put the shim into this guest image", and "must this image's guest start through the shim?"
namespace verbatim::operations {

struct ImageQuestion {
  std::string image;
  image::GuestPrograms programs;
  std::optional<std::string> kernel_verity_params;  // Of `image`.
};

struct ImageAddition {
  std::string output;
  bool insecure_no_tee = false;
  std::optional<std::string> accepted_agent;  // Its version, in place of a trial.
};

struct AddedShim {
  image::Kind kind;
  std::vector<image::Placement> placements;
  image::Verity verity;
  std::vector<std::string> configuration;  // Lines of Kata's configuration.toml.
  std::vector<std::string> warnings;
};

// Writes the whole output or none. Throws BadInput or CannotDecide.
AddedShim add_shim(const ImageQuestion& question, const ImageAddition& addition);

struct DefaultPolicy {
  std::string path;
  std::string sha256;
  // The requests that matter most, of those that it allows even when they are empty.
  std::vector<std::string> allows;
};

struct CheckedImage {
  enum class Verdict { kProtected, kUnprotected, kUnknownShim };

  Verdict verdict;
  std::vector<std::string> reasons;  // Why it is not kProtected.
  image::Kind kind;
  image::Survey survey;
  std::string trusted_shim_sha256;
  std::vector<std::string> bare_agent_digests;  // For each of survey.bare_agents.
  std::optional<DefaultPolicy> default_policy;
  image::Verity verity;
  std::vector<std::string> warnings;
};

// Runs nothing of the image. Throws BadInput or CannotDecide.
CheckedImage check_image(const ImageQuestion& question);

// Programs rely on every name in these.
Json::Object to_json(const AddedShim& added);
Json::Object to_json(const CheckedImage& checked);

}  // namespace verbatim::operations
