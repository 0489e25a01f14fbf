#include <sys/stat.h>

#include <filesystem>

#include "base/base64.h"
#include "base/byte_reader.h"
#include "base/digest.h"
#include "base/file.h"
#include "base/hex.h"
#include "tests/support/expect.h"

namespace verbatim::testing {
namespace {

TEST(Base64, MatchesRfc4648) {
  for (const auto& [bytes, text] : {std::pair("", ""),
                                    {"f", "Zg=="},
                                    {"fo", "Zm8="},
                                    {"foo", "Zm9v"},
                                    {"foobar", "Zm9vYmFy"},
                                    {"\xFB\xFF", "+/8="}}) {
    EXPECT_EQ(to_base64(bytes), text);
    EXPECT_EQ(from_base64(text), bytes);
  }
  EXPECT_EQ(to_base64("\xFB\xFF", Base64Alphabet::kUrlSafe), "-_8=");
}

TEST(Base64, TakesOnlyTheCanonicalForm) {
  const auto reason = [](const char* text) {
    return refusal([&] { return from_base64(text); }).reason();
  };
  for (const auto* text : {"Zg", "Zg=", "Zg===", "Z===", "Zm9v=", "===="}) {
    EXPECT_EQ(reason(text), "base64_padding") << text;
  }
  for (const auto* text : {"Zg==\n", "Z g=", "-_8=", "Zg==Zg=="}) {
    EXPECT_EQ(reason(text), "base64_character") << text;
  }
  EXPECT_EQ(reason("Zh=="), "base64_spare_bits");
}

TEST(Hex, TakesEitherCaseAndAPrefix) {
  EXPECT_EQ(from_hex("0xFFa0"), "\xFF\xA0");
  EXPECT_EQ(to_hex("\xFF\xA0"), "ffa0");
  EXPECT_EQ(refusal([] { return from_hex("abc"); }).reason(), "hex_length");
  EXPECT_EQ(refusal([] { return from_hex("ag"); }).reason(), "hex_digit");
}

TEST(Digest, MatchesFips180) {
  EXPECT_EQ(to_hex(digest(HashAlgorithm::kSha256, "abc")),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(to_hex(digest(HashAlgorithm::kSha384, "abc")).substr(80), "58baeca134c825a7");
  EXPECT_EQ(to_hex(digest(HashAlgorithm::kSha512, "abc")).substr(112), "2a9ac94fa54ca49f");
  EXPECT_EQ(hash_algorithm_named("sha384"), HashAlgorithm::kSha384);
  EXPECT_EQ(hash_algorithm_named("sha-384"), std::nullopt);
}

TEST(ByteReader, NamesTheFieldThatRunsOut) {
  ByteReader reader("\x01\x02\x03\x04\x05");
  EXPECT_EQ(reader.little_endian<uint16_t>("first"), 0x0201);
  ByteReader inner = reader.nested(2, "inner");
  EXPECT_STREQ(refusal([&] { return inner.bytes(3, "NONCE"); }).what(),
               "offset 0x2: NONCE needs 3 bytes, but 2 are left");
  EXPECT_EQ(refusal([&] { reader.expect_end("the report"); }).reason(), "trailing_bytes");
}

TEST(File, ReplacesThroughALinkAndKeepsTheMode) {
  namespace fs = std::filesystem;
  const TemporaryFolder folder;
  const std::string file = folder.write("file", "old");
  fs::permissions(file, fs::perms(0640));
  fs::create_symlink(file, folder.path("link"));
  write_file(folder.path("link"), "new");
  EXPECT_EQ(read_file(file), "new");
  EXPECT_EQ(fs::status(file).permissions(), fs::perms(0640));
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 2);
}

TEST(File, NamesTheFileAndTheCause) {
  const TemporaryFolder folder;
  EXPECT_CONTAINS(refusal([&] { return read_file(folder.path("no\nne")); }).what(),
                  "no\\nne: cannot read: No such file");
  EXPECT_EQ(refusal([&] { return read_file(folder.path()); }).reason(), "cannot_read");
  EXPECT_EQ(refusal([] { return read_file("/dev/zero", 10); }).reason(), "file_too_large");
  EXPECT_EQ(refusal([] { write_file("/dev/full", "x"); }).reason(), "cannot_write");
}

}  // namespace
}  // namespace verbatim::testing
