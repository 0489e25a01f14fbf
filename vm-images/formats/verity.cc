#include "vm-images/formats/verity.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/digest.h"
#include "base/escape.h"
#include "base/hex.h"
#include "base/process.h"

namespace verbatim::image {
namespace {

Program veritysetup(Words words) {
  words.insert(words.begin(), "veritysetup");
  return {.words = std::move(words), .environment = environment_with({"LC_ALL=C"})};
}

std::string field(const std::string& report, const std::string& name) {
  std::string value;
  if (RE2::PartialMatch(report, name + R"(:\s+([\w-]+))", &value)) return value;
  throw CannotDecide("program_failed", "veritysetup does not give the " + name);
}

Verity with_params(const std::string& root_hash, const std::string& salt,
                   const std::string& data_blocks, const std::string& data_block_size,
                   const std::string& hash_block_size) {
  return {.has_hash_tree = true,
          .kernel_verity_params = fmt::format(
              "root_hash={},salt={},data_blocks={},data_block_size={},hash_block_size={}",
              root_hash, salt, data_blocks, data_block_size, hash_block_size)};
}

Verity with_kernel_params(const std::string& root_hash) {
  return {.has_hash_tree = true,
          .kernel_params = "rootfs_verity.scheme=dm-verity rootfs_verity.hash=" + root_hash};
}

void verify(const Words& words, std::string_view against) {
  const Finished check = veritysetup(words).run();
  if (check.succeeded()) return;
  throw BadInput("verity_mismatch",
                 fmt::format("its root does not match {}: {}", against, check.complaint()));
}

}  // namespace

Verity make_hash_tree(const std::string& data, const std::string& tree, std::string_view shim,
                      bool with_superblock) {
  const std::string salt = to_hex(digest(HashAlgorithm::kSha256, shim));
  const std::string report =
      veritysetup(
          {"format", "--hash=sha256", "--data-block-size=4096", "--hash-block-size=4096",
           "--salt=" + salt,
           with_superblock ? "--uuid=00000000-0000-0000-0000-000000000000" : "--no-superblock",
           data, tree})
          .output();
  const std::string root_hash = field(report, "Root hash");
  if (with_superblock) return with_kernel_params(root_hash);
  return with_params(root_hash, salt, field(report, "Data blocks"), "4096", "4096");
}

Verity verify_with_params(const std::string& data, const std::string& tree,
                          std::string_view params) {
  const auto param = [&](const std::string& name, const std::string& form) {
    std::string value;
    if (RE2::PartialMatch(params, fmt::format(R"((?:^|[,"\s]){}=({})(?:[,"\s]|$))", name, form),
                          &value)) {
      return value;
    }
    throw BadInput("bad_verity_params", fmt::format("--kernel-verity-params has no valid {}: {}",
                                                    name, quote_start(params)));
  };
  const std::string root_hash = param("root_hash", "[[:xdigit:]]{64}");
  const std::string salt = param("salt", "[[:xdigit:]]+|-");
  const std::string blocks = param("data_blocks", R"([1-9]\d{0,9})");
  const std::string data_block_size = param("data_block_size", R"([1-9]\d{0,5})");
  const std::string hash_block_size = param("hash_block_size", R"([1-9]\d{0,5})");
  verify({"verify", "--no-superblock", "--hash=sha256", "--salt=" + salt, "--data-blocks=" + blocks,
          "--data-block-size=" + data_block_size, "--hash-block-size=" + hash_block_size, data,
          tree, root_hash},
         "--kernel-verity-params");
  return with_params(root_hash, salt, blocks, data_block_size, hash_block_size);
}

Verity verify_with_superblock(const std::string& data, const std::string& tree) {
  const std::string header = veritysetup({"dump", tree}).output();
  // The root hash is stored nowhere, so it comes from a second tree with the same settings.
  const std::string report =
      veritysetup({"format", "--hash=" + field(header, "Hash algorithm"),
                   "--salt=" + field(header, "Salt"),
                   "--data-blocks=" + field(header, "Data blocks"),
                   "--data-block-size=" + field(header, "Data block size"),
                   "--hash-block-size=" + field(header, "Hash block size"), data, tree + ".again"})
          .output();
  const std::string root_hash = field(report, "Root hash");
  verify({"verify", data, tree, root_hash}, "its own hash tree");
  return with_kernel_params(root_hash);
}

}  // namespace verbatim::image
