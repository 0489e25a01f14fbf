#include "verifier/timestamp.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/escape.h"

namespace verbatim::verifier {
namespace {

namespace chrono = std::chrono;

class TimeReader {
 public:
  explicit TimeReader(std::string_view text) : text_(text), rest_(text) {}

  Time read() {
    Time time = date();
    if (rest_.empty()) return time;
    expect("Tt ");
    time += hours_and_minutes();
    expect(":");
    time += chrono::seconds(number(2, 59));
    if (take(".")) skip_fraction();
    time -= zone_offset();
    if (!rest_.empty()) refuse();
    return time;
  }

 private:
  static constexpr std::string_view kDigits = "0123456789";

  [[noreturn]] void refuse() const {
    throw BadInput("time_format",
                   quote_start(text_) + " is not a time with a zone, such as 2026-07-15T14:56:56Z");
  }

  bool take(std::string_view any_of) {
    if (rest_.empty() || any_of.find(rest_.front()) == any_of.npos) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void expect(std::string_view any_of) {
    if (!take(any_of)) refuse();
  }

  int number(size_t digits, int maximum) {
    int value = 0;
    for (size_t i = 0; i < digits; ++i) {
      const std::string_view before = rest_;
      expect(kDigits);
      value = value * 10 + (before.front() - '0');
    }
    if (value > maximum) refuse();
    return value;
  }

  chrono::sys_days date() {
    const chrono::year year(number(4, 9999));
    expect("-");
    const int month = number(2, 12);
    expect("-");
    const chrono::year_month_day day = year / month / number(2, 31);
    if (!day.ok()) refuse();
    return day;
  }

  chrono::minutes hours_and_minutes() {
    const chrono::hours hours(number(2, 23));
    expect(":");
    return hours + chrono::minutes(number(2, 59));
  }

  // Certificates count in whole seconds.
  void skip_fraction() {
    expect(kDigits);
    while (take(kDigits)) {
    }
  }

  chrono::minutes zone_offset() {
    if (take("Zz")) return {};
    if (take("+")) return hours_and_minutes();
    expect("-");
    return -hours_and_minutes();
  }

  std::string_view text_;
  std::string_view rest_;
};

}  // namespace

Time current_time() { return chrono::floor<chrono::seconds>(chrono::system_clock::now()); }

Time parse_time(std::string_view text) { return TimeReader(text).read(); }

std::string format_time(Time time) {
  const auto midnight = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date(midnight);
  const chrono::hh_mm_ss clock(time - midnight);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     clock.hours().count(), clock.minutes().count(), clock.seconds().count());
}

}  // namespace verbatim::verifier
