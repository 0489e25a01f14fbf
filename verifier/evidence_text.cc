#include "verifier/evidence_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>

#include "base/base64.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/hex.h"
#include "base/text.h"
#include "base/utf8.h"
#include "verifier/snp/report.h"

namespace verbatim::verifier {
namespace {

std::string little_endian(const Json& number, size_t size) {
  uint64_t value = number.unsigned_integer();
  std::string bytes;
  for (; bytes.size() < size; value >>= 8) bytes += static_cast<char>(value);
  if (value == 0) return bytes;
  throw BadInput("evidence_json",
                 fmt::format("{} does not fit in {} bits", number.dump(), 8 * size));
}

// Writes the members of one JSON object at their offsets from `start`.
struct Writer {
  std::string& report;
  const Json& object;
  size_t start = 0;

  void put(size_t offset, const char* key, size_t size) const {
    const Json& value = object.at(key);
    within(quote(key), [&] {
      const std::string bytes =
          value.is_array() || value.is_string() ? bytes_of(value) : little_endian(value, size);
      if (bytes.size() != size) {
        throw BadInput("evidence_json", fmt::format("has {} bytes, not {}", bytes.size(), size));
      }
      report.replace(start + offset, size, bytes);
    });
  }

  // For a member that older reports lack.
  bool put_if_present(size_t offset, const char* key, size_t size) const {
    const Json* value = object.find(key);
    if (value == nullptr || value->is_null()) return false;
    put(offset, key, size);
    return true;
  }

  void nested(size_t offset, const char* key, void (*write)(const Writer&)) const {
    const Json& value = object.at(key);
    within(quote(key), [&] { write({report, value, offset}); });
  }
};

void write_tcb(const Writer& tcb) {
  const bool turin = tcb.put_if_present(0, "fmc", 1);
  tcb.put(turin ? 1 : 0, "bootloader", 1);
  tcb.put(turin ? 2 : 1, "tee", 1);
  tcb.put(turin ? 3 : 6, "snp", 1);
  tcb.put(7, "microcode", 1);
}

void write_firmware(const Writer& version) {
  version.put(0, "build", 1);
  version.put(1, "minor", 1);
  version.put(2, "major", 1);
}

void write_signature(const Writer& signature) {
  signature.put(0, "r", 72);
  signature.put(72, "s", 72);
}

}  // namespace

std::string from_any_base64(std::string_view text) {
  std::string padded(text);
  if (!padded.ends_with('=')) padded.append((4 - padded.size() % 4) % 4, '=');
  return from_base64(padded, text.find_first_of("-_") == text.npos ? Base64Alphabet::kStandard
                                                                   : Base64Alphabet::kUrlSafe);
}

std::optional<std::string> text_of_file(std::string_view file) {
  const bool is_utf16 = file.starts_with("\xFF\xFE") || file.starts_with("\xFE\xFF");
  if (!is_utf16 && utf8::find_invalid(file)) return std::nullopt;
  return std::string(utf8::trim(decode_text_file(file)));
}

std::optional<std::string> json_text_of(std::string_view file) {
  std::optional<std::string> text = text_of_file(file);
  return text && text->starts_with('{') ? text : std::nullopt;
}

std::string decode_text(std::string_view text) {
  std::string digits(text);
  std::erase_if(digits, [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; });
  // Evidence starts with a decimal digit in hexadecimal, and never does in base64. Telling so gives
  // a stray character the error of the form that was meant.
  const auto is_all_hex = [](std::string_view part) {
    return std::all_of(part.begin(), part.end(), [](char c) { return hex_digit(c) >= 0; });
  };
  const bool is_hex = is_all_hex(digits) || digits.starts_with("0x") || digits.starts_with("0X") ||
                      (digits.front() <= '9' && is_all_hex(std::string_view(digits).substr(0, 24)));
  return within(
      is_hex ? "as hexadecimal, not counting white space" : "as base64, not counting white space",
      [&] { return is_hex ? from_hex(digits) : from_any_base64(digits); });
}

std::string bytes_of(const Json& value) {
  if (value.is_string()) {
    return value.string().starts_with("-----") ? value.string() : decode_text(value.string());
  }
  std::string bytes;
  for (const Json& byte : value.array()) bytes += little_endian(byte, 1);
  return bytes;
}

std::string serialise_snp_report(const Json& fields) {
  std::string report(snp::kReportSize, '\0');
  const Writer writer = {report, fields};
  writer.put(0x000, "version", 4);
  writer.put(0x004, "guest_svn", 4);
  writer.put(0x008, "policy", 8);
  writer.put(0x010, "family_id", 16);
  writer.put(0x020, "image_id", 16);
  writer.put(0x030, "vmpl", 4);
  writer.put(0x034, "sig_algo", 4);
  writer.nested(0x038, "current_tcb", write_tcb);
  writer.put(0x040, "plat_info", 8);
  writer.put(0x048, "key_info", 4);
  writer.put(0x050, "report_data", 64);
  writer.put(0x090, "measurement", 48);
  writer.put(0x0C0, "host_data", 32);
  writer.put(0x0E0, "id_key_digest", 48);
  writer.put(0x110, "author_key_digest", 48);
  writer.put(0x140, "report_id", 32);
  writer.put(0x160, "report_id_ma", 32);
  writer.nested(0x180, "reported_tcb", write_tcb);
  writer.put_if_present(0x188, "cpuid_fam_id", 1);
  writer.put_if_present(0x189, "cpuid_mod_id", 1);
  writer.put_if_present(0x18A, "cpuid_step", 1);
  writer.put(0x1A0, "chip_id", 64);
  writer.nested(0x1E0, "committed_tcb", write_tcb);
  writer.nested(0x1E8, "current", write_firmware);
  writer.nested(0x1EC, "committed", write_firmware);
  writer.nested(0x1F0, "launch_tcb", write_tcb);
  writer.put_if_present(0x1F8, "launch_mit_vector", 8);
  writer.put_if_present(0x200, "current_mit_vector", 8);
  writer.nested(0x2A0, "signature", write_signature);
  return report;
}

}  // namespace verbatim::verifier
