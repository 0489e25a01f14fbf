#pragma once

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <string_view>
#include <utility>

#include "base/parallel.h"

namespace verbatim::cli {

// A count on the last line of standard error, if that is a terminal.
class Progress {
 public:
  Progress(std::string_view verb, size_t total) : verb_(verb), total_(total) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  void show(size_t done) const { write(fmt::format("\r{} {} of {}", verb_, done, total_)); }
  void clear() const { write("\r\x1B[K"); }

 private:
  void write(const std::string& text) const {
    if (is_shown_) static_cast<void>(std::fputs(text.c_str(), stderr));
  }

  std::string_view verb_;
  size_t total_;
  bool is_shown_ = total_ > 1 && isatty(STDERR_FILENO) == 1;
};

// As verbatim::in_parallel(), with a count such as "verified 3 of 9".
template <typename Work, typename Deliver>
void in_parallel(size_t count, std::string_view verb, Work work, Deliver deliver) {
  const Progress progress(verb, count);
  size_t delivered = 0;
  verbatim::in_parallel(count, std::move(work), [&](auto&& result) {
    progress.clear();
    deliver(std::forward<decltype(result)>(result));
    progress.show(++delivered);
  });
}

}  // namespace verbatim::cli
