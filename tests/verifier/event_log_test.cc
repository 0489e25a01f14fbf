#include "verifier/event_log.h"

#include "base/base64.h"
#include "base/file.h"
#include "tests/support/expect.h"
#include "tests/support/measurement_cases.h"
#include "tests/support/simulated_boot.h"
#include "verifier/boot/appraise.h"

namespace verbatim::testing {
namespace {

using namespace verifier;

TEST(EventLog, ReplaysToTheValuesOfEachCase) {
  REQUIRE_SHARED_DATA();
  for (const MeasurementCase& test : cases_with_a_log()) {
    SCOPED_TRACE(test.name());
    const EventLog log = parse_event_log(read_file(test.path("log")));
    const Json fields = fields_of(log);
    for (const char* key : {"events", "log_bytes", "rtmr0", "rtmr1", "rtmr2", "rtmr3", "cmdline",
                            "kernel_digest", "cmdline_digest", "initrd_digest"}) {
      const Json* expected = test.expected().find(key);
      if (expected == nullptr) continue;
      EXPECT_EQ(fields.at(key).dump(), expected->dump()) << key;
    }
    if (const Json* pcrs = test.expected().find("sha256_pcrs")) {
      for (const auto& [index, value] : pcrs->object())
        EXPECT_EQ(fields.at("pcr" + index).string(), value.string());
    }
    EXPECT_EQ(log.first_changed(),
              test.name() == "aael/text-changed" ? &log.events.at(1) : nullptr);
    EXPECT_EQ(
        Json(fields_of(parse_event_log(to_base64(read_file(test.path("log"))) + "\r\n"))).dump(),
        fields.dump());
  }
}

TEST(EventLog, GivesTheTextOfTheAgentsEvents) {
  REQUIRE_SHARED_DATA();
  const MeasurementCase test = measurement_case("aael/no-ccel");
  const EventLog log = parse_event_log(read_file(test.path("log")));
  EXPECT_FALSE(log.has_boot);
  EXPECT_EQ(log.events.at(1).agent_text(), test.expected().at("texts").array().at(1).string());

  const MeasurementCase vector = measurement_case("aael/event-digests");
  const std::string data = "LEAA" + little_endian(uint32_t{24}) + "domain operation content";
  std::string bytes = simulated_log({{}, {}, {}, {bytes_at(vector.expected(), "sha384")}});
  bytes.replace(bytes.size() - 4, 4, little_endian(static_cast<uint32_t>(data.size())) + data);
  EXPECT_EQ(parse_event_log(bytes).events.at(0).state, Event::Data::kMeasured);
}

bool is_accepted(std::string_view bytes, const boot::Registers& registers) {
  Verification verification;
  const std::string reason = refusal([&] {
                               const EventLog log = parse_event_log(bytes);
                               boot::appraise(registers, {&log}, {}, verification);
                             }).reason();
  return reason == "no_error" && verification.checks.all().back().second->result == Result::kPass;
}

// Only an event's type, and data that is not hashed, are beyond the registers.
TEST(EventLog, NoChangedByteOfAMeasuredEventIsAccepted) {
  REQUIRE_SHARED_DATA();
  for (const char* name : {"ccel/direct-boot-live", "aael/no-ccel", "aael/alibaba"}) {
    std::string bytes = read_file(measurement_case(name).path("log"));
    const EventLog log = parse_event_log(bytes);
    bytes.resize(log.size);
    const auto& values = log.registers;
    const boot::Registers registers = {"",
                                       {{values.at(0), values.at(1), values.at(2), values.at(3)}}};
    ASSERT_TRUE(is_accepted(bytes, registers));
    for (const Event& event : log.events) {
      if (log.events.size() > 50 && !event.agent_text()) continue;
      constexpr size_t kHeadSize = 66;
      const size_t size =
          kHeadSize + (event.state == Event::Data::kMeasured ? event.data.size() : 0);
      for (size_t at = event.offset; at < event.offset + size; ++at) {
        if (at - event.offset >= 4 && at - event.offset < 8) continue;
        bytes[at] ^= 1;
        EXPECT_FALSE(is_accepted(bytes, registers)) << name << ", offset " << at;
        bytes[at] ^= 1;
      }
      EXPECT_FALSE(is_accepted(bytes.substr(0, event.offset), registers)) << name;
    }
  }
}

TEST(EventLog, TextThatNoRegisterCoversIsAChange) {
  REQUIRE_SHARED_DATA();
  std::string grub = read_file(measurement_case("ccel/gcp-cos-113").path("log"));
  grub[grub.find("kernel_cmdline: ") + 20] ^= 1;
  EXPECT_NE(parse_event_log(grub).first_changed(), nullptr);
  std::string unextended = read_file(measurement_case("aael/no-ccel").path("log"));
  unextended[parse_event_log(unextended).events.at(1).offset] = 0;
  EXPECT_NE(parse_event_log(unextended).first_changed(), nullptr);
  EXPECT_FALSE(is_accepted(simulated_log({}), {"",
                                               {{std::string(48, '\0'), std::string(48, '\0'),
                                                 std::string(48, '\0'), std::string(48, '\0')}}}));
}

TEST(EventLog, IsRefusedWithThePlaceAndCause) {
  const std::string log = simulated_log({{std::string(48, 'a')}});
  const auto message_of = [](const std::string& bytes) {
    return std::string(refusal([&] { return parse_event_log(bytes); }).what());
  };
  EXPECT_CONTAINS(message_of(log.substr(0, 100)), "event 0: offset 0x4f: a digest needs 48 bytes");
  EXPECT_CONTAINS(message_of(std::string(log).replace(65, 1, "\7")), "there is no register 7");
  EXPECT_CONTAINS(message_of(std::string(log).replace(77, 1, "\4")),
                  "does not list this algorithm");
  EXPECT_CONTAINS(message_of(std::string(log).replace(62, 1, "\40")),
                  "neither SHA-256 nor SHA-384");
  EXPECT_CONTAINS(message_of(""), "not the header of an event log");
}

}  // namespace
}  // namespace verbatim::testing
