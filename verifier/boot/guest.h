#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "verifier/boot/snp_launch.h"
#include "verifier/boot/tdx_launch.h"
#include "verifier/check.h"

namespace verbatim::verifier::boot {

// What `image check` said of the measured image.
enum class Shim { kPresent, kAbsent, kInsecureNoTee, kUnknown };
std::string_view name_of(Shim shim);

// What a guest's registers are said to be made of. Nothing rests on the command line until it has
// been hashed to the registers of authentic evidence.
struct Inputs {
  std::optional<std::string> cmdline;
  std::optional<SnpLaunch> snp;
  std::optional<TdxLaunch> tdx;
  std::optional<Shim> shim;

  std::optional<bool> has_initrd() const;
};

// One set of registers that belong together. Byte strings are raw.
struct Guest {
  std::optional<std::string> measurement;
  std::array<std::optional<std::string>, 4> rtmrs;
  std::map<unsigned, std::string> pcrs;
  Inputs inputs;
};

// Reads one member of an expectations file, if it is a guest's. Throws BadInput.
bool read_guest_member(std::string_view key, const Json& value, Guest& guest);
Json::Object to_json(const Guest& guest);

// What is wrong with a guest that has these inputs.
std::vector<GuestFinding> judge(const Inputs& inputs);

}  // namespace verbatim::verifier::boot
