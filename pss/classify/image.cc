#include "pss/classify/image.h"

#include "base/digest.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/hex.h"
#include "base/process.h"

namespace verbatim::pss {
namespace {

constexpr int kMaxIndexDepth = 4;

// One spelling for all the names of an image, as a container runtime completes them.
std::string completed(std::string name) {
  const std::string first = name.substr(0, name.find('/'));
  const bool has_host =
      first != name && (first.find_first_of(".:") != first.npos || first == "localhost");
  if (has_host && is_among(first, {"docker.io", "index.docker.io"})) {
    name.erase(0, first.size() + 1);
    if (name.starts_with("library/")) name.erase(0, name.find('/') + 1);
  } else if (name.starts_with("library/")) {
    name.erase(0, first.size() + 1);
  }
  return name.find(':', name.rfind('/') + 1) == name.npos ? name + ":latest" : name;
}

bool names_image(const Field& descriptor, const std::string& reference) {
  if (const size_t at = reference.find('@'); at != reference.npos) {
    return descriptor["digest"].text() == reference.substr(at + 1);
  }
  const auto is_its_name = [&](const char* key) {
    const Field name = descriptor["annotations"][key];
    // A bare tag, such as "nginx", does not say which repository it is from.
    return name.text().find_first_of("/:") != std::string::npos &&
           completed(name.text()) == completed(reference);
  };
  return is_its_name("io.containerd.image.name") ||
         is_its_name("org.opencontainers.image.ref.name");
}

Json read_blob(const std::string& layout, const Field& descriptor) {
  const Words parts = words_of(descriptor["digest"].text(), ":");
  const auto algorithm = parts.size() == 2 ? hash_algorithm_named(parts[0]) : std::nullopt;
  if (!algorithm) throw descriptor["digest"].error("oci_layout", "this is not a digest");
  const std::string expected = from_hex(parts[1]);
  const std::string path = "blobs/" + parts[0] + "/" + to_hex(expected);
  const std::string bytes = read_file(layout + "/" + path);
  if (digest(*algorithm, bytes) != expected) {
    throw BadInput("oci_layout", path + " does not have that digest");
  }
  return within(path, [&] { return Json::parse(bytes); });
}

bool is_for(const Field& target, const std::string& platform) {
  const std::string name = target["os"].text() + "/" + target["architecture"].text();
  return name == platform || name + "/" + target["variant"].text() == platform;
}

std::optional<Json> configuration_under(const std::string& layout, const Field& descriptor,
                                        const std::string& platform, int depth = 0) {
  if (descriptor["platform"] && !is_for(descriptor["platform"], platform)) return std::nullopt;
  if (depth > kMaxIndexDepth) throw BadInput("oci_layout", "its indexes are nested too deeply");
  const Json blob = read_blob(layout, descriptor);
  const Field manifest(blob);
  if (manifest["config"]) return read_blob(layout, manifest["config"]);
  for (const Field& child : manifest["manifests"].items()) {
    if (auto found = configuration_under(layout, child, platform, depth + 1)) return found;
  }
  return std::nullopt;
}

Image image_of(const Json& configuration, std::string source) {
  const Field root(configuration);
  if (!root["rootfs"]) throw BadInput("oci_layout", "this is not an image's configuration");
  const Field settings = root["config"];
  Image image{.user = settings["User"].text(),
              .volumes = settings["Volumes"].keys(),
              .source = std::move(source)};
  for (const std::string& port : settings["ExposedPorts"].keys()) {
    if (const auto number = number_in(port.substr(0, port.find_first_of("-/")))) {
      image.ports.push_back(*number);
    }
  }
  return image;
}

std::optional<Image> read_from_layout(const std::string& layout, const std::string& reference,
                                      const std::string& platform) {
  const Json index = Json::parse(read_file(layout + "/index.json"));
  for (const Field& descriptor : Field(index)["manifests"].items()) {
    if (!names_image(descriptor, reference)) continue;
    if (const auto configuration = configuration_under(layout, descriptor, platform)) {
      return image_of(*configuration, "OCI layout, " + printable(descriptor["digest"].text()));
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<int64_t> Image::uid() const {
  if (!user) return std::nullopt;
  const std::string name = user->substr(0, user->find(':'));
  return name.empty() ? 0 : number_in(name);
}

bool Image::is_root() const {
  return user && (uid() == 0 || user->substr(0, user->find(':')) == "root");
}

Json Image::to_json() const {
  return Json::Object{{"user", user ? Json(*user) : Json()},
                      {"ports", Json::Array(ports.begin(), ports.end())},
                      {"volumes", json_of(volumes)},
                      {"source", source},
                      {"safe_user", safe_user ? Json(*safe_user) : Json()}};
}

Image Image::from_json(const Field& json) {
  Image image{.user = json["user"].optional_text(),
              .volumes = json["volumes"].texts(),
              .source = printable(json["source"].text()),
              .safe_user = json["safe_user"].integer()};
  for (const Field& port : json["ports"].items()) image.ports.push_back(port.integer().value_or(0));
  return image;
}

Image ImageReader::read(const std::string& reference) const {
  for (const std::string& layout : layouts) {
    auto image = within(layout, [&] { return read_from_layout(layout, reference, platform); });
    if (image) return std::move(*image);
  }
  if (!use_crane) return {.source = layouts.empty() ? "not read" : "not in the OCI layout"};
  try {
    return image_of(
        Json::parse(
            Program{{"crane", "config", "--platform=" + platform, "--", reference}}.output()),
        "crane");
  } catch (const Error& error) {
    if (error.reason() == "cannot_run") throw;
    return {.source = error.what()};
  }
}

}  // namespace verbatim::pss
