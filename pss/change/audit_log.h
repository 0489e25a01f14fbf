#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "pss/field.h"
#include "verifier/timestamp.h"

namespace verbatim::pss {

// What an API server's audit log shows about Pod Security. It keeps little, so a log may be huge.
class AuditLog {
 public:
  using Time = verifier::Time;
  struct Sighting {
    Time time;
    std::string text;  // Safe on a terminal.
  };
  struct Gap {
    Time begin;
    Time end;
  };

  // Adds a file, gzipped or not: events as the server writes them, or exported from CloudWatch.
  // Reports the events so far now and then. Throws BadInput for anything that is none of these.
  void read(const std::string& path, const std::function<void(size_t)>& on_progress);

  size_t events() const { return events_; }
  // These need events.
  Time first() const { return minutes_.begin()->second.begin; }
  Time last() const { return minutes_.rbegin()->second.end; }

  // The longest time without an event, of those that end after `since`.
  Gap longest_gap(Time since) const;
  // When the log last shows a pod's creation, in any namespace.
  std::optional<Time> last_pod_creation() const { return last_pod_creation_; }
  // The last real write there that violated the audit level, or that could not be judged.
  const Sighting* last_violation(const std::string& namespace_name) const;

 private:
  void add_text(std::string_view text);
  void add_value(const Field& value);
  void add_event(const Field& event);

  size_t events_ = 0;
  std::map<std::chrono::sys_time<std::chrono::minutes>, Gap> minutes_;  // First and last of each.
  std::optional<Time> last_pod_creation_;
  std::map<std::string, Sighting> violations_;
};

}  // namespace verbatim::pss
