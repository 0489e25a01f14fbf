#include "pss/change/audit_log.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>
#include <zlib.h>

#include <array>
#include <memory>
#include <system_error>

#include "base/escape.h"
#include "base/file.h"
#include "base/text.h"
#include "base/utf8.h"
#include "pss/standard.h"
#include "pss/words.h"

namespace verbatim::pss {
namespace {

constexpr size_t kLinesPerReport = 10'000;

// The lines of a file that may be gzipped.
class Lines {
 public:
  explicit Lines(const std::string& path)
      : file_(path == "-" ? gzdopen(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "rb")
                          : gzopen(path.c_str(), "rbe"),
              gzclose) {
    if (!file_) refuse(std::generic_category().message(errno));
  }

  // Nothing at the end. Valid until the next call.
  std::optional<std::string_view> next() {
    size_t end = buffer_.find('\n', at_);
    while (end == buffer_.npos) {
      buffer_.erase(0, std::exchange(at_, 0));
      const size_t searched = buffer_.size();
      if (!fill() && buffer_.empty()) return std::nullopt;
      end = buffer_.size() == searched ? searched - 1 : buffer_.find('\n', searched);
    }
    const size_t begin = std::exchange(at_, end + 1);
    return std::string_view(buffer_).substr(begin, at_ - begin);
  }

  std::string rest() {
    while (fill()) {
    }
    return buffer_.substr(std::exchange(at_, buffer_.size()));
  }

 private:
  [[noreturn]] static void refuse(const std::string& cause) {
    throw BadInput("cannot_read", "cannot read: " + cause);
  }

  bool fill() {
    std::array<char, 65536> block;
    const int size = gzread(file_.get(), block.data(), block.size());
    int code = Z_OK;
    const char* message = gzerror(file_.get(), &code);
    if (size < 0 || code != Z_OK) refuse(printable(message));
    buffer_.append(block.data(), static_cast<size_t>(size));
    if (buffer_.size() > kMaxFileSize) refuse("one JSON value is over 64 MiB; export JSON Lines");
    return size > 0;
  }

  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::string buffer_;
  size_t at_ = 0;
};

bool is_dry_run(const std::string& uri) {
  const size_t query = uri.find('?');
  return query != uri.npos && is_among("dryRun=All", words_of(uri.substr(query + 1), "&"));
}

}  // namespace

void AuditLog::read(const std::string& path, const std::function<void(size_t)>& on_progress) {
  within(display_name(path), [&] {
    Lines lines(path);
    size_t number = 0;
    while (const std::optional<std::string_view> line = lines.next()) {
      if (++number == 1 && (line->starts_with("\xFF\xFE") || line->starts_with("\xFE\xFF"))) {
        throw BadInput("audit_log", "this is UTF-16; save it as UTF-8");
      }
      within(fmt::format("line {}", number), [&] {
        std::string text = decode_text_file(*line);
        // The AWS command line prints one value over many lines.
        if (is_among(utf8::trim(text), {"{", "["})) text += lines.rest();
        add_text(text);
      });
      if (number % kLinesPerReport == 0) on_progress(events_);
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
    for (const Field& item : value.items()) add_value(item);
    return;
  }
  if (value["auditID"]) return add_event(value);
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
