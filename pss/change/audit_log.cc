#include "pss/change/audit_log.h"

#include <fmt/core.h>

#include <utility>

#include "base/escape.h"
#include "base/file.h"
#include "base/utf8.h"
#include "pss/change/json_stream.h"
#include "pss/standard.h"
#include "pss/words.h"

namespace verbatim::pss {
namespace {

constexpr size_t kValuesPerReport = 10'000;

// The events that a query did not return would pass for a quiet time.
void require_whole_query(const Field& answer) {
  const std::string status = answer["status"].text();
  if (answer["status"] && status != "Complete") {
    throw answer.error("audit_log", "the query's status is " + quote_start(status) +
                                        "; get its results again once it is Complete");
  }
  const std::string count = answer["statistics"]["recordsMatched"].json().dump();
  const std::optional<int64_t> matched = number_in(count.substr(0, count.find('.')));
  const size_t returned = answer["results"].items().size();
  if (matched && std::cmp_greater(*matched, returned)) {
    throw answer.error("audit_log",
                       fmt::format("the query matched {} events, but returned only {}; query "
                                   "shorter periods, or export the log",
                                   *matched, returned));
  }
}

// In `get-query-results`, an event is a list of fields, each with its name and its value.
bool is_query_row(const std::vector<Field>& items) {
  return !items.empty() && items[0].json().is_object() && items[0]["field"];
}

bool is_dry_run(const std::string& uri) {
  const size_t query = uri.find('?');
  return query != uri.npos && is_among("dryRun=All", words_of(uri.substr(query + 1), "&"));
}

}  // namespace

void AuditLog::read(const std::string& path, const std::function<void(size_t)>& on_progress) {
  within(display_name(path), [&] {
    JsonStream stream(path);
    size_t count = 0;
    while (const std::optional<JsonStream::Piece> piece = stream.next()) {
      within(fmt::format("line {}", piece->line), [&] { add_text(piece->text); });
      if (++count % kValuesPerReport == 0) on_progress(events_);
    }
  });
}

void AuditLog::add_text(std::string_view text) {
  text = utf8::trim(text);
  if (text.empty()) return;
  // An export to S3 puts CloudWatch's own time first.
  if (text.front() >= '0' && text.front() <= '9') {
    const std::string_view time = text.substr(0, text.find_first_of(" \t"));
    verifier::parse_time(time);
    text.remove_prefix(time.size());
  }
  const Json value = Json::parse(text);
  add_value(Field(value));
}

void AuditLog::add_value(const Field& value) {
  if (value.json().is_array()) {
    const std::vector<Field> items = value.items();
    if (is_query_row(items)) {
      for (const Field& item : items) {
        if (item["field"].text() == "@message") return add_text(item["value"].text());
      }
      throw value.error("audit_log", "this row has no @message; add it to the query's fields");
    }
    for (const Field& item : items) add_value(item);
    return;
  }
  if (value["auditID"]) return add_event(value);
  // CloudWatch sends these to a subscription, to see whether it can be reached.
  if (value["messageType"].text() == "CONTROL_MESSAGE") return;
  if (value["results"]) {
    require_whole_query(value);
    return add_value(value["results"]);
  }
  // An EventList; and CloudWatch's filter-log-events, subscriptions and Logs Insights.
  for (const char* key : {"items", "events", "logEvents", "message", "@message"}) {
    if (!value[key]) continue;
    return value[key].json().is_string() ? add_text(value[key].text()) : add_value(value[key]);
  }
  throw value.error("audit_log", "this is not an audit event, or an export of some");
}

void AuditLog::add_event(const Field& event) {
  const Time time = verifier::parse_time(event["requestReceivedTimestamp"].text());
  ++events_;
  Gap& minute = minutes_.emplace(std::chrono::floor<std::chrono::minutes>(time), Gap{time, time})
                    .first->second;
  minute = {std::min(minute.begin, time), std::max(minute.end, time)};
  if (is_dry_run(event["requestURI"].text())) return;

  const Field target = event["objectRef"];
  const auto note = [&](const char* name) {
    return event["annotations"][std::string(kLabelPrefix) + name].text();
  };
  if (target["resource"].text() == "pods" && !note("enforce-policy").empty()) {
    last_pod_creation_ = std::max(last_pod_creation_.value_or(time), time);
  }
  const std::string violation = note("audit-violations") + note("error");
  if (violation.empty()) return;
  Sighting& last = violations_[target["namespace"].text()];
  if (!last.text.empty() && last.time >= time) return;
  last = {time, printable(fmt::format(
                    "{} {} {}: {}", event["verb"].text(), target["resource"].text(),
                    target["name"].optional_text().value_or("(generated name)"), violation))};
}

AuditLog::Gap AuditLog::longest_gap(Time since) const {
  Gap longest{since, since};
  std::optional<Time> previous;
  for (const auto& [minute, span] : minutes_) {
    if (previous && span.begin > since && span.begin - *previous > longest.end - longest.begin) {
      longest = {*previous, span.begin};
    }
    previous = span.end;
  }
  return longest;
}

const AuditLog::Sighting* AuditLog::last_violation(const std::string& namespace_name) const {
  const auto found = violations_.find(namespace_name);
  return found == violations_.end() ? nullptr : &found->second;
}

}  // namespace verbatim::pss
