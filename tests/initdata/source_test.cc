#include "initdata/source.h"

#include <fmt/core.h>

#include "base/base64.h"
#include "base/escape.h"
#include "base/hex.h"
#include "base/json.h"
#include "initdata/annotation.h"
#include "initdata/disk_image.h"
#include "initdata/gzip.h"
#include "tests/support/expect.h"
#include "tests/support/saved.h"

namespace verbatim::testing {
namespace {

using namespace initdata;

const std::string kRego = "# Comments come first.\n\npackage policy\n";
const std::string kToml = "version = '0.1.0'\nalgorithm = 'sha256'\n[data]\n'policy.rego' = 'p'\n";
const std::string kMark = "\xEF\xBB\xBF";

std::string annotation(std::string_view name, std::string_view value) {
  return fmt::format("    {}: \"{}\"\n", name, value);
}

std::string pod(std::string_view name, std::string_view annotations) {
  return fmt::format("---\nkind: Pod\nmetadata:\n  name: {}\n  annotations:\n{}", name,
                     annotations);
}

std::string pod_with(std::string_view name, std::string_view value) {
  return pod("a", annotation(name, value));
}

std::string with_byte_flipped(std::string bytes, size_t offset) {
  bytes.at(offset) ^= 1;
  return bytes;
}

std::string sha256_of(std::string_view bytes) {
  return to_hex(digest(HashAlgorithm::kSha256, bytes));
}

TEST(Source, EveryFormGivesTheMeasuredBytesUntouched) {
  const std::string value = make_annotation(kToml);
  const std::string current = annotation(kInitdataAnnotation, value);
  const std::string crlf = "# note\r\n" + kToml;
  const std::string long_key = std::string(70, 'k') + "=1\n" + kToml;
  const std::string with_yaml = "x = '''\nkind: Pod\n'''\n" + kToml;
  const std::string no_policy = "version = '0.1.0'\nalgorithm = 'sha256'\n[data]\n";
  const struct {
    std::string input;
    Form form;
    std::string measured, warning;
  } cases[] = {
      {kToml, Form::kToml, kToml},
      {"initdata_for = 'a'\n" + kToml, Form::kToml, "initdata_for = 'a'\n" + kToml},
      {"package = 1\n" + kToml, Form::kToml, "package = 1\n" + kToml},
      {long_key, Form::kToml, long_key},
      {with_yaml, Form::kToml, with_yaml},
      {kMark + kToml, Form::kToml, kMark + kToml, "byte order mark"},
      {crlf, Form::kToml, crlf, "line 1, column 7: the line ends in CRLF"},
      {no_policy, Form::kToml, no_policy, "the guest image's own policy applies"},
      {kRego, Form::kRego, kRego},
      {"package\ta\r\n", Form::kRego, "package\ta\r\n", "CRLF"},
      {gzip(kToml), Form::kGzip, kToml},
      {make_disk_image(kToml), Form::kDiskImage, kToml},
      {make_disk_image(kToml) + "x", Form::kDiskImage, kToml, "offset 0x200"},
      {value, Form::kAnnotation, kToml},
      {value + "\n", Form::kAnnotation, kToml},
      {'"' + value + "\"\n", Form::kAnnotation, kToml},
      {utf16(value + "\r\n"), Form::kAnnotation, kToml},
      {value.substr(0, 64) + "\r\n" + value.substr(64), Form::kAnnotation, kToml, "Go shim"},
      {to_base64(kToml), Form::kAnnotation, kToml, "not gzipped"},
      {to_base64(kRego), Form::kAnnotation, kRego},
      {to_base64("package a"), Form::kAnnotation, "package a"},
      {pod("a", current), Form::kManifest, kToml},
      {kMark + "# note\r\n" + pod("a", current), Form::kManifest, kToml},
      {utf16(pod("a", current)), Form::kManifest, kToml},
      {pod_with(kInitdataAnnotation, value + "\\n"), Form::kManifest, kToml, "line breaks"},
      {pod_with(kPeerPodAnnotation, value), Form::kManifest, kToml, "older peer pods"},
      {pod_with(kPolicyAnnotation, to_base64(kRego)), Form::kManifest, kRego},
      {pod("a", annotation(kPeerPodAnnotation, to_base64(kToml)) + current), Form::kManifest,
       kToml},
      {pod("a", annotation(kPolicyAnnotation, to_base64(kRego)) + current), Form::kManifest, kToml,
       "SetPolicyRequest"},
      {pod("a",
           annotation(kPolicyAnnotation, to_base64(kRego)) + annotation(kInitdataAnnotation, "")),
       Form::kManifest, kRego},
      {pod("a", current) + pod("b", ""), Form::kManifest, kToml, "the pods of \"Pod/b\""},
  };
  for (const auto& test : cases) {
    SCOPED_TRACE(quote(test.input));
    const Source source = read_source(test.input, "f");
    EXPECT_EQ(source.form, test.form);
    EXPECT_EQ(source.measured, test.measured);
    ASSERT_EQ(source.warnings.size(), test.warning.empty() ? 0 : 1);
    for (const std::string& warning : source.warnings) EXPECT_CONTAINS(warning, test.warning);
  }
}

TEST(Source, BrokenInputGetsTheErrorOfItsOwnForm) {
  const std::string stream = gzip(kToml);
  const std::string value = to_base64(stream);
  const std::string image = make_disk_image(kToml);
  const struct {
    std::string input, reason, message;
  } cases[] = {
      {"# nothing\n", "empty_input", "empty"},
      {"\x7F"
       "ELF\x1B",
       "unknown_form", "found \"\\u{7f}ELF\\u{1b}\""},
      {"# note\ndefault allow = true", "unknown_form", "line 2, column 1"},
      {"version = '0.1.0\n", "not_toml", "line 1, column 11"},
      {"version '0.1.0'\n[data]\n", "not_toml", "expected \"=\""},
      {"[data]\n", "missing_field", "\"version\""},
      {utf16(kToml), "not_utf8", "UTF-16"},
      {utf16(kRego), "not_utf8", "UTF-16"},
      {kRego + "# caf\xE9", "not_utf8", "line 4, column 6"},
      {"apiVersion v1\nkind: Pod\n", "not_yaml", "line 2"},
      {R"({"version": "0.1.0", "algorithm": "sha256", "data": {}})", "initdata_not_toml",
       "only TOML"},
      {"kind: pod\n", "no_workload", "of kind \"pod\""},
      {pod("a", ""), "no_annotation", "\"Pod/a\""},
      {"kind: Job\nspec: {template: {}}\nmetadata:\n  annotations:\n" +
           annotation(kInitdataAnnotation, value),
       "no_annotation", "move it to the pod template"},
      {"H4sIAA=", "base64_padding", "character 7"},
      {"H4sIAB==", "base64_spare_bits", "Go shim"},
      {"H4sI\nAA-_", "base64_character", "not counting line breaks, character 7"},
      {"H4sIAAAA...", "base64_character", "kubectl describe"},
      {pod_with(kInitdataAnnotation, "H4sI\n      AAAA"), "base64_character", "folds"},
      {to_base64(value), "encoded_twice", "twice"},
      {make_annotation(value), "encoded_twice", "twice"},
      {make_annotation(stream), "encoded_twice", "twice"},
      {make_annotation(kRego), "not_toml", "bare policy"},
      {to_base64(stream + stream), "gzip_members", "no single digest"},
      {to_base64(stream + '\0'), "gzip_trailing_bytes", "1 bytes follow"},
      {to_base64(stream.substr(0, stream.size() - 1)), "gzip_truncated", "cut short"},
      {to_base64(with_byte_flipped(stream, stream.size() - 8)), "gzip_corrupt", "data check"},
      {pod_with(kInitdataAnnotation, to_base64(kToml)), "not_gzip",
       "Pod/a: line 6: io.katacontainers.config.hypervisor.cc_init_data: expected a gzip"},
      {pod_with(kPolicyAnnotation, value), "not_rego", "init-data belongs in"},
      {pod_with(kPolicyAnnotation, to_base64("a b")), "not_rego", "found \"a b\""},
      {pod("a", annotation(kInitdataAnnotation, value) +
                    annotation(kPeerPodAnnotation, make_annotation(kToml + "\n"))),
       "conflicting_annotations", "line 7"},
      {image.substr(0, 12), "truncated", "disk image: offset 0x8"},
      {image.substr(0, 40), "truncated", "disk image: offset 0x10"},
      {with_byte_flipped(image, 15), "truncated", "the gzip stream needs"},
      {with_byte_flipped(image, 9), "gzip_trailing_bytes", "256 bytes follow"},
      {with_byte_flipped(image, 16), "not_gzip", "disk image"},
  };
  for (const auto& test : cases) {
    const BadInput error = refusal([&] { return read_sources(test.input, "f"); });
    EXPECT_EQ(error.reason(), test.reason) << quote(test.input);
    EXPECT_TRUE(std::string_view(error.what()).starts_with("f: ")) << error.what();
    EXPECT_CONTAINS(error.what(), test.message);
  }
  EXPECT_EQ(refusal([&] { return read_disk_image(with_byte_flipped(image, 0)); }).reason(),
            "not_disk_image");
}

TEST(Source, InflationIsBounded) {
  const std::string largest = kToml + std::string(kMaxDocumentSize - kToml.size(), '#');
  EXPECT_EQ(gunzip(gzip(largest)).size(), kMaxDocumentSize);
  EXPECT_EQ(refusal([&] { return gunzip(gzip(largest + '#')); }).reason(), "document_too_large");

  const std::string one = pod_with(kInitdataAnnotation, make_annotation(largest));
  EXPECT_EQ(refusal([&] { return read_sources(one + one + one + one + one, "f"); }).reason(),
            "manifest_too_large");
}

TEST(Source, AWorkloadIsChosenByName) {
  const std::string first = pod_with(kInitdataAnnotation, make_annotation(kToml));
  const std::string both = first + pod("b", annotation(kPolicyAnnotation, to_base64(kRego)));
  EXPECT_EQ(read_source(both, "f", "a").policy, "p");
  EXPECT_EQ(read_source(both, "f", "pod/b").policy, kRego);
  EXPECT_EQ(read_source(both, "f", "b").place, "f: Pod/b");

  const std::string broken = both + pod("c", annotation(kInitdataAnnotation, "!"));
  EXPECT_EQ(read_source(broken, "f", "a").measured, kToml);
  EXPECT_EQ(refusal([&] { return read_sources(broken, "f"); }).reason(), "base64_character");

  const std::string twins =
      first + pod("a\n  namespace: n", annotation(kPolicyAnnotation, to_base64(kRego)));
  EXPECT_EQ(refusal([&] { return read_source(twins, "f", "a"); }).reason(), "several_workloads");
  EXPECT_EQ(read_source(twins, "f", "Pod/a").measured, kToml);
  EXPECT_EQ(read_source(twins, "f", "n/a").measured, kRego);

  const BadInput several = refusal([&] { return read_source(both, "f"); });
  EXPECT_EQ(several.reason(), "several_workloads");
  EXPECT_CONTAINS(several.what(), R"(--workload: "Pod/a", "Pod/b")");
  EXPECT_EQ(refusal([&] { return read_source(both, "f", "z"); }).reason(), "unknown_workload");
  EXPECT_EQ(refusal([&] { return read_source(kToml, "f", "a"); }).reason(), "unknown_workload");
}

TEST(SharedData, EveryManifestHasItsRecordedDigests) {
  REQUIRE_SHARED_DATA();
  const Json files = Json::parse(read_shared("manifests/manifest.json"));
  ASSERT_GE(files.array().size(), 15);
  for (const Json& file : files.array()) {
    const std::string& name = file.at("file").string();
    SCOPED_TRACE(name);
    const std::vector<Source> sources = read_sources(read_shared("manifests/" + name), name);
    const Json::Array& policies = file.at("policies").array();
    ASSERT_EQ(sources.size(), policies.size());
    for (size_t i = 0; i < sources.size(); ++i) {
      const Json& policy_hash = policies[i].at("policy_sha256");
      const Json* initdata_hash = policies[i].find("initdata_digest");
      EXPECT_EQ(to_hex(sources[i].digest()),
                (initdata_hash ? *initdata_hash : policy_hash).string());
      EXPECT_EQ(sha256_of(sources[i].policy.value()), policy_hash.string());
    }
  }
}

void expect_fields(const Source& source, const Json& fields) {
  EXPECT_EQ(name_of(source.algorithm), fields.at("algorithm").string());
  EXPECT_EQ(to_hex(source.digest()), fields.at("digest").string());
  EXPECT_EQ(to_hex(source.host_data()), fields.at("host_data").string());
  EXPECT_EQ(to_hex(source.mr_config_id()), fields.at("mr_config_id").string());
  EXPECT_EQ(source.data.value().size(), fields.at("values_sha256").object().size());
  for (const auto& [key, hash] : fields.at("values_sha256").object()) {
    EXPECT_EQ(sha256_of(source.data->at(key)), hash.string());
  }
}

TEST(SharedData, InitdataCasesGetTheirVerdicts) {
  REQUIRE_SHARED_DATA();
  const Json index = Json::parse(read_shared("attestation/manifest.json"));
  int count = 0;
  for (const Json& test : index.at("cases").array()) {
    const std::string& kind = test.at("kind").string();
    if (!kind.starts_with("initdata") && kind != "legacy_policy") continue;
    SCOPED_TRACE(test.at("name").string());
    ++count;
    const auto load = [&](std::string_view key) {
      return read_source(read_shared("attestation/" + test.at(key).string()), key);
    };
    const std::string_view input = kind == "initdata_image" ? "image" : "annotation";
    if (test.at("verdict").string() != "valid") {
      EXPECT_EQ(refusal([&] { return load(input); }).reason(), test.at("reason").string());
    } else if (kind == "legacy_policy") {
      EXPECT_EQ(to_hex(load(input).digest()), test.at("fields").at("policy_sha256").string());
    } else {
      expect_fields(load(input), test.at("fields"));
      expect_fields(load("toml"), test.at("fields"));
    }
  }
  EXPECT_GE(count, 7);
}

}  // namespace
}  // namespace verbatim::testing
