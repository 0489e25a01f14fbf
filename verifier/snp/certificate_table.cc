#include "verifier/snp/certificate_table.h"

#include <algorithm>
#include <array>

#include "base/byte_reader.h"
#include "base/hex.h"

namespace verbatim::verifier::snp {

bool is_certificate_table(std::string_view bytes) {
  constexpr std::array kGuids = {
      "63da758de6644564adc5f4b93be8accd",  // VCEK
      "a8074bc2a25a483eaae639c045a0b8a1",  // VLEK
      "4ab7b379bbac4fe4a02f05aef327c782",  // ASK
      "c0b406a4a803495297433fb6014cd0ae",  // ARK
  };
  return std::find(kGuids.begin(), kGuids.end(), to_hex(bytes.substr(0, 16))) != kGuids.end();
}

std::vector<std::string_view> read_certificate_table(std::string_view table) {
  constexpr size_t kMaxEntries = 16;
  std::vector<std::string_view> entries;
  for (ByteReader index(table); entries.size() <= kMaxEntries;) {
    const std::string_view guid = index.bytes(16, "an entry's GUID");
    const auto offset = index.little_endian<uint32_t>("an entry's offset");
    const auto size = index.little_endian<uint32_t>("an entry's length");
    if (is_all_zero(guid) && offset == 0 && size == 0) return entries;
    ByteReader contents(table);
    contents.skip(offset, "the way to an entry");
    entries.push_back(contents.bytes(size, "an entry"));
  }
  throw BadInput("certificate_table", fmt::format("more than {} entries", kMaxEntries));
}

}  // namespace verbatim::verifier::snp
