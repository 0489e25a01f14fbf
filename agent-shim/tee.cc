// No signature is checked here, so only answers that the host cannot write are used: the TDX
// module's own report, and SEV-SNP reports, which the kernel gets over an authenticated channel.
// For TDX, configfs-tsm gives a quote that came through the host, and is never read.

#include "agent-shim/tee.h"

#include <fcntl.h>
#include <linux/sev-guest.h>
#include <sys/ioctl.h>

#include <array>
#include <optional>

#include "agent-shim/system.h"
#include "base/byte_reader.h"

namespace verbatim::shim {
namespace {

constexpr size_t kMrConfigIdSize = 48;

// SEV-SNP Firmware ABI, ATTESTATION_REPORT.
std::string host_data_of(std::string_view report) {
  ByteReader reader(report);
  ByteReader whole = reader.nested(1184, "an SEV-SNP report");
  if (whole.little_endian<uint32_t>("VERSION") < 2)
    refuse("tee", "the SEV-SNP report has no known version");
  static_cast<void>(whole.bytes(0xC0 - whole.offset(), "the fields before HOST_DATA"));
  return std::string(whole.bytes(32, "HOST_DATA"));
}

std::string from_sev_guest(const std::string& path) {
  snp_report_req request = {};
  snp_report_resp response = {};
  snp_guest_request_ioctl call = {};
  call.msg_version = 1;
  call.req_data = reinterpret_cast<uintptr_t>(&request);
  call.resp_data = reinterpret_cast<uintptr_t>(&response);
  checked(ioctl(open_or_refuse(path, O_RDWR).get(), SNP_GET_REPORT, &call),
          "get an SEV-SNP report");

  // MSG_REPORT_RSP: a status, a size and 24 reserved bytes, then the report.
  ByteReader reader(
      std::string_view(reinterpret_cast<const char*>(response.data), sizeof(response.data)));
  if (reader.little_endian<uint32_t>("STATUS") != 0)
    refuse("tee", "the SEV-SNP firmware gave no report");
  const uint32_t size = reader.little_endian<uint32_t>("REPORT_SIZE");
  static_cast<void>(reader.bytes(24, "the reserved bytes"));
  return host_data_of(reader.bytes(size, "REPORT"));
}

std::optional<std::string> from_configfs(const std::string& reports) {
  const std::string entry = reports + "/verbatim";
  create_folders(entry);
  std::optional<std::string> field;
  if (read_text(entry + "/provider") == "sev_guest\n") {
    const std::array<char, 64> nonce = {};
    // The kernel takes the input when the file is closed, at the end of this statement.
    checked(write(open_or_refuse(entry + "/inblob", O_WRONLY).get(), nonce.data(), nonce.size()),
            "ask for an SEV-SNP report");
    field = host_data_of(read_text(entry + "/outblob"));
  }
  rmdir(entry.c_str());
  return field;
}

std::string from_tdx_guest(const std::string& path) {
  // Linux's struct tdx_report_req, which Debian 12's headers lack.
  struct {
    std::array<char, 64> report_data;
    std::array<char, 1024> report;
  } call = {};
  checked(ioctl(open_or_refuse(path, O_RDWR).get(), _IOWR('T', 1, decltype(call)), &call),
          "get a TDX report");
  // TDINFO starts at 512. ATTRIBUTES, XFAM and MRTD come before MRCONFIGID.
  return {call.report.data() + 512 + 8 + 8 + 48, kMrConfigIdSize};
}

}  // namespace

std::string read_launch_field(const std::string& root) {
  const std::string measurement =
      root + "/sys/devices/virtual/misc/tdx_guest/measurements/mrconfigid";
  if (exists(measurement)) {
    std::string field = read_text(measurement);
    if (field.size() != kMrConfigIdSize) refuse("tee", "the kernel's MRCONFIGID has not 48 bytes");
    return field;
  }
  if (const std::string path = root + "/dev/tdx_guest"; exists(path)) return from_tdx_guest(path);
  if (const std::string path = root + "/dev/sev-guest"; exists(path)) return from_sev_guest(path);
  if (const std::string path = root + "/sys/kernel/config/tsm/report"; exists(path)) {
    if (auto field = from_configfs(path)) return *field;
  }
  refuse("no_tee", "this guest has neither SEV-SNP nor TDX, and its image was built to need one");
}

}  // namespace verbatim::shim
