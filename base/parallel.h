#pragma once

#include <sched.h>

#include <algorithm>
#include <condition_variable>
#include <future>
#include <mutex>
#include <utility>
#include <vector>

namespace verbatim {

inline size_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<size_t>(CPU_COUNT(&cores))
                                                         : 1;
}

// Runs work(0) to work(count - 1) on all cores, and gives each result to `deliver` in that order,
// one at a time. Few results wait for their turn, so memory does not grow with `count`.
template <typename Work, typename Deliver>
void in_parallel(size_t count, Work work, Deliver deliver) {
  if (count == 1) return deliver(work(0));
  const size_t cores = std::min(count, usable_cores());
  using Result = decltype(work(0));
  // As futures, so that an exception waits for its turn too.
  std::vector<std::future<Result>> waiting(64 * cores);
  size_t started = 0;
  size_t delivered = 0;
  std::mutex mutex;
  std::condition_variable has_room;
  const auto take_turns = [&] {
    std::unique_lock lock(mutex);
    try {
      while (true) {
        has_room.wait(lock,
                      [&] { return started == count || started - delivered < waiting.size(); });
        if (started == count) return;
        const size_t index = started++;
        lock.unlock();
        std::packaged_task<Result()> task([&] { return work(index); });
        task();
        lock.lock();
        waiting[index % waiting.size()] = task.get_future();
        while (waiting[delivered % waiting.size()].valid()) {
          deliver(std::exchange(waiting[delivered % waiting.size()], {}).get());
          ++delivered;
        }
        has_room.notify_all();
      }
    } catch (...) {
      if (!lock) lock.lock();
      started = count;
      has_room.notify_all();
      throw;
    }
  };
  std::vector<std::future<void>> workers(cores);
  for (std::future<void>& worker : workers) worker = std::async(std::launch::async, take_turns);
  for (std::future<void>& worker : workers) worker.get();
}

}  // namespace verbatim
