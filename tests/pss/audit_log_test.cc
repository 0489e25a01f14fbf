// The files here follow AWS's descriptions of its exports. AWS made none of them.

#include "pss/change/audit_log.h"

#include "initdata/gzip.h"
#include "tests/support/expect.h"

namespace verbatim::pss {
namespace {

using testing::refusal;

const std::string kEvent =
    R"({"auditID":"}{\"\\","requestReceivedTimestamp":"2026-01-01T00:00:00Z","verb":"create",)"
    R"("objectRef":{"resource":"pods","namespace":"shop","name":"p"},)"
    R"("annotations":{"pod-security.kubernetes.io/audit-violations":"bad"}})";
const std::string kMessage = Json(kEvent).dump();
const std::string kRecord =
    R"({"messageType":"DATA_MESSAGE","logEvents":[{"message":)" + kMessage + "}]}";
const std::string kControl =
    R"({"messageType":"CONTROL_MESSAGE","logEvents":[{"message":"CWL CONTROL MESSAGE: hello"}]})";
const std::string kRow =
    R"([{"field":"@timestamp","value":"2026"},{"field":"@message","value":)" + kMessage + "}]";

std::string query(const std::string& matched, const std::string& status) {
  return "{\r\n \"results\": [" + kRow + ",\r\n" + kRow +
         "],\r\n \"statistics\": {\"recordsMatched\": " + matched + "}, \"status\": \"" + status +
         "\"\r\n}\r\n";
}

AuditLog read(const std::string& bytes) {
  const testing::TemporaryFolder folder;
  AuditLog log;
  log.read(folder.write("log", bytes), [](size_t) {});
  return log;
}

TEST(PssAuditLog, CloudWatchsExportsGiveEachEvent) {
  const std::string mark = "\xEF\xBB\xBF";
  const std::string files[] = {
      kControl + kRecord + kRecord,
      initdata::gzip(kRecord) + initdata::gzip(kControl) + initdata::gzip(kRecord),
      query("2.0", "Complete"),
      "[" + kRow + "," + kRow + "]",
      mark + kEvent + "\r\n\r\n" + mark + "2026-01-01T00:00:00.000Z " + kEvent,
  };
  for (const std::string& file : files) {
    const AuditLog log = read(file);
    EXPECT_EQ(log.events(), 2);
    ASSERT_NE(log.last_violation("shop"), nullptr);
    EXPECT_EQ(log.last_violation("shop")->text, "create pods p: bad");
  }
}

TEST(PssAuditLog, JoinedRecordsMayBeLongerThanAnyBuffer) {
  std::string joined;
  for (int i = 0; i < 1000; ++i) joined += kRecord;
  EXPECT_EQ(read(joined).events(), 1000);
}

TEST(PssAuditLog, AnExportThatLacksEventsIsRefused) {
  const std::pair<std::string, std::string_view> cases[] = {
      {query("20000.0", "Complete"), "matched 20000 events, but returned only 2"},
      {query("2.0", "Running"), "status is \"Running\""},
      {R"({"results":[[{"field":"verb","value":"get"}]]})", "no @message"},
      {kEvent + "\n" + kRecord + kRecord.substr(0, 90) + "\n" + kEvent, "line 2"},
      {kRecord + "junk", "line 1"},
      {initdata::gzip(initdata::gzip(kRecord)), "gzipped twice"},
  };
  for (const auto& one : cases) {
    EXPECT_CONTAINS(refusal([&] { return read(one.first); }).what(), one.second);
  }
}

}  // namespace
}  // namespace verbatim::pss
