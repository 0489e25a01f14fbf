// Structures are those of the TCG's PC Client Platform Firmware Profile, section 10.

#include "verifier/event_log.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/byte_reader.h"
#include "base/hex.h"
#include "base/text.h"
#include "verifier/boot/registers.h"
#include "verifier/evidence_text.h"

namespace verbatim::verifier {
namespace {

using namespace std::string_view_literals;
using Kind = EventLog::Kind;
using Sizes = std::map<uint16_t, uint16_t>;  // Of each algorithm's digests.

constexpr uint16_t kSha256 = 0xB;
constexpr uint16_t kSha384 = 0xC;
constexpr uint32_t kNoAction = 3;
constexpr unsigned kRtmrCount = 4;
constexpr std::string_view kAgentTag = "LEAA";
constexpr size_t kTagAndSize = 8;

// EV_SEPARATOR, EV_ACTION, EV_S_CRTM_VERSION, EV_EFI_VARIABLE_DRIVER_CONFIG, EV_EFI_GPT_EVENT and
// EV_EFI_ACTION.
constexpr uint32_t kTypesThatHashTheirData[] = {4, 5, 8, 0x80000001, 0x80000006, 0x80000007};

HashAlgorithm algorithm_of(Kind kind) {
  return kind == Kind::kTdx ? HashAlgorithm::kSha384 : HashAlgorithm::kSha256;
}

[[noreturn]] void refuse(size_t offset, const std::string& cause) {
  throw BadInput("event_log_format", fmt::format("offset {:#x}: {}", offset, cause));
}

// TCG_EfiSpecIDEvent.
Sizes read_header(ByteReader& reader, EventLog& log) {
  reader.skip(28, "the header's index, type and digest");
  const auto size = reader.little_endian<uint32_t>("the header's size");
  ByteReader header = reader.nested(size, "the header");
  log.has_boot = !is_all_zero(header.bytes(16, "the signature"));
  header.skip(8, "the platform class and version");
  Sizes sizes;
  for (auto left = header.little_endian<uint32_t>("the number of algorithms"); left > 0; --left) {
    const auto id = header.little_endian<uint16_t>("an algorithm");
    sizes[id] = header.little_endian<uint16_t>("a digest's size");
  }
  log.kind = sizes.contains(kSha256) ? Kind::kTpm : Kind::kTdx;
  if (log.kind == Kind::kTpm ? sizes[kSha256] != 32 : sizes[kSha384] != 48) {
    refuse(header.offset(), "the header lists neither SHA-256 nor SHA-384 with its right size");
  }
  return sizes;
}

// GRUB and td-shim hash a command line without its label. Nothing for any other event.
std::optional<std::string_view> line_in(std::string_view data) {
  constexpr std::string_view kGrub = "kernel_cmdline: ";
  constexpr size_t kTdShimPrefix = 20;
  if (data.starts_with(kGrub)) return data.substr(kGrub.size(), data.find('\0') - kGrub.size());
  if (data.starts_with("td_payload_info") && data.size() > kTdShimPrefix)
    return data.substr(kTdShimPrefix);
  return std::nullopt;
}

Event::Data state_of(const Event& event, Kind kind) {
  if (!event.index) return event.agent_text() ? Event::Data::kChanged : Event::Data::kUnmeasured;
  if (const auto line = line_in(event.data)) {
    return digest(algorithm_of(kind), *line) == event.digest ? Event::Data::kUnmeasured
                                                             : Event::Data::kChanged;
  }
  if (digest(algorithm_of(kind), event.data) == event.digest) return Event::Data::kMeasured;
  // RTMR3 is the agent's alone, so there an event cannot escape by losing its tag.
  const bool must_fit = event.data.starts_with(kAgentTag) ||
                        (kind == Kind::kTdx && event.index == kRtmrCount - 1) ||
                        std::ranges::count(kTypesThatHashTheirData, event.type) > 0;
  return must_fit ? Event::Data::kChanged : Event::Data::kUnmeasured;
}

// TCG_PCR_EVENT2.
Event read_event(ByteReader& reader, const Sizes& sizes, Kind kind) {
  Event event = {.offset = reader.offset()};
  const auto index = reader.little_endian<uint32_t>("the register");
  event.type = reader.little_endian<uint32_t>("the type");
  for (auto left = reader.little_endian<uint32_t>("the number of digests"); left > 0; --left) {
    const auto id = reader.little_endian<uint16_t>("a digest's algorithm");
    if (!sizes.contains(id)) refuse(reader.offset() - 2, "the header does not list this algorithm");
    const std::string_view bytes = reader.bytes(sizes.at(id), "a digest");
    if (id != (kind == Kind::kTdx ? kSha384 : kSha256)) continue;
    if (!event.digest.empty()) refuse(event.offset, "the event has two digests of one algorithm");
    event.digest = bytes;
  }
  const auto size = reader.little_endian<uint32_t>("the data's size");
  event.data = reader.bytes(size, "the data");

  // TDX's index 0 is MRTD, which the guest cannot extend.
  if (event.type != kNoAction && (kind == Kind::kTpm || index > 0)) {
    event.index = kind == Kind::kTdx ? index - 1 : index;
    if (event.index >= (kind == Kind::kTdx ? kRtmrCount : boot::kPcrCount)) {
      refuse(event.offset, fmt::format("there is no register {}", index));
    }
    if (event.digest.empty()) {
      refuse(event.offset, fmt::format("the event has no {} digest", name_of(algorithm_of(kind))));
    }
  }
  event.state = state_of(event, kind);
  return event;
}

void extend(EventLog& log, const Event& event) {
  constexpr std::string_view kLocality = "StartupLocality\0"sv;
  const bool is_tpm = log.kind == Kind::kTpm;
  if (!event.index) {
    if (is_tpm && event.data.size() == kLocality.size() + 1 && event.data.starts_with(kLocality)) {
      log.registers.try_emplace(0, std::string(31, '\0') + event.data.back());
    }
    return;
  }
  const bool starts_as_ones = is_tpm && event.index >= 17U && event.index <= 22U;
  std::string& value =
      log.registers.try_emplace(*event.index, event.digest.size(), starts_as_ones ? '\xFF' : '\0')
          .first->second;
  value = digest(algorithm_of(log.kind), value + event.digest);
}

bool is_end(std::string_view rest) {
  rest = rest.substr(0, 8);
  return is_all_zero(rest) || rest.find_first_not_of('\xFF') == rest.npos;
}

EventLog parse_raw(std::string_view bytes) {
  if (!is_event_log(bytes)) refuse(0, "this is not the header of an event log");
  ByteReader reader(bytes);
  EventLog log = {};
  const Sizes sizes = read_header(reader, log);
  if (log.kind == Kind::kTdx) {
    for (unsigned i = 0; i < kRtmrCount; ++i) log.registers[i] = std::string(48, '\0');
  }
  while (!is_end(bytes.substr(reader.offset()))) {
    within(fmt::format("event {}", log.events.size()),
           [&] { log.events.push_back(read_event(reader, sizes, log.kind)); });
    extend(log, log.events.back());
  }
  log.size = reader.offset();
  return log;
}

}  // namespace

std::optional<std::string_view> Event::agent_text() const {
  if (!data.starts_with(kAgentTag) || data.size() < kTagAndSize) return std::nullopt;
  return std::string_view(data).substr(kTagAndSize);
}

std::string EventLog::name_of(unsigned index) const {
  return (kind == Kind::kTdx ? "RTMR" : "PCR ") + std::to_string(index);
}

std::vector<std::string> EventLog::digests_of(unsigned index) const {
  std::vector<std::string> digests;
  for (const Event& event : events) {
    if (event.index == index) digests.push_back(event.digest);
  }
  return digests;
}

const Event* EventLog::first_changed() const {
  const auto found = std::ranges::find(events, Event::Data::kChanged, &Event::state);
  return found == events.end() ? nullptr : &*found;
}

std::optional<std::string> EventLog::claimed_cmdline() const {
  std::optional<std::string> last;
  for (const Event& event : events) {
    const auto line = line_in(event.data);
    if (line && event.index && event.state != Event::Data::kChanged)
      last = line->substr(0, line->find('\0'));
  }
  return last;
}

// An SEV-SNP report and a TDX quote start with a version of 2 or more.
bool is_event_log(std::string_view bytes) {
  return bytes.size() >= 8 && (bytes[0] == 0 || bytes[0] == 1) &&
         bytes.substr(1, 7) == "\0\0\0\3\0\0\0"sv;
}

EventLog parse_event_log(std::string_view file) {
  if (file.substr(0, 4).find("\0\0"sv) != file.npos || file.empty()) return parse_raw(file);
  const std::string bytes = decode_text(decode_text_file(file));
  return within("after decoding", [&] { return parse_raw(bytes); });
}

std::string replay(HashAlgorithm algorithm, const std::vector<std::string>& digests) {
  std::string value(digest(algorithm, "").size(), '\0');
  for (const std::string& next : digests) value = digest(algorithm, value.append(next));
  return value;
}

Json::Object fields_of(const EventLog& log) {
  Json::Object fields = {{"events", log.events.size()}, {"log_bytes", log.size}};
  for (const auto& [index, value] : log.registers) {
    fields.emplace_back(fmt::format("{}{}", log.kind == Kind::kTdx ? "rtmr" : "pcr", index),
                        to_hex(value));
  }
  if (const auto line = log.claimed_cmdline()) fields.emplace_back("cmdline", *line);
  // In a direct boot, Linux itself is the first to extend RTMR2.
  const auto first = std::ranges::find(log.events, 2U, &Event::index);
  if (log.kind != Kind::kTdx || first == log.events.end() ||
      first->data.find("LOADED_IMAGE::LoadOptions") == std::string::npos) {
    return fields;
  }
  const std::vector<std::string> kernel = log.digests_of(1);
  const std::vector<std::string> line_and_initrd = log.digests_of(2);
  if (!kernel.empty()) fields.emplace_back("kernel_digest", to_hex(kernel[0]));
  fields.emplace_back("cmdline_digest", to_hex(line_and_initrd[0]));
  if (line_and_initrd.size() > 1) fields.emplace_back("initrd_digest", to_hex(line_and_initrd[1]));
  return fields;
}

Json::Array events_json(const EventLog& log) {
  constexpr std::array<std::string_view, 3> kStates = {"unmeasured", "measured", "changed"};
  Json::Array events;
  for (const Event& event : log.events) {
    const auto text = event.agent_text();
    events.emplace_back(Json::Object{{"register", event.index ? Json(*event.index) : Json()},
                                     {"type", event.type},
                                     {"digest", to_hex(event.digest)},
                                     {"data", kStates.at(static_cast<size_t>(event.state))},
                                     {"text", text ? Json(*text) : Json()}});
  }
  return events;
}

}  // namespace verbatim::verifier
