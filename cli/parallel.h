#pragma once

#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <future>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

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

inline size_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<size_t>(CPU_COUNT(&cores))
                                                         : 1;
}

// Runs work(0) to work(count - 1) on all cores, and gives each result to `deliver` in that order,
// on this thread, as soon as it is its turn.
template <typename Work, typename Deliver>
void in_parallel(size_t count, std::string_view verb, Work work, Deliver deliver) {
  if (count == 1) return deliver(work(0));
  using Result = decltype(work(0));
  std::vector<std::packaged_task<Result()>> tasks;
  std::vector<std::future<Result>> results;
  for (size_t index = 0; index < count; ++index) {
    results.push_back(tasks.emplace_back([&work, index] { return work(index); }).get_future());
  }
  std::atomic<size_t> next = 0;
  std::vector<std::jthread> workers(std::min(count, usable_cores()));
  for (std::jthread& worker : workers) {
    worker = std::jthread([&](const std::stop_token& stop) {
      for (size_t index = next++; index < count && !stop.stop_requested(); index = next++) {
        std::exchange(tasks[index], {})();
      }
    });
  }
  const Progress progress(verb, count);
  for (size_t index = 0; index < count; ++index) {
    progress.show(index);
    const Result result = results[index].get();
    progress.clear();
    deliver(result);
  }
}

}  // namespace verbatim::cli
