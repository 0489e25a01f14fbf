#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

namespace verbatim::verifier {

// Remembers a pure function's results, so that a fleet pays once for what its members share. The
// key must cover every input: nothing that depends on the time or on trust belongs here.
template <typename Value>
class Memo {
 public:
  // Threads that ask for one key together wait for one computation.
  template <typename Compute>
  Value get(const std::string& key, Compute compute) {
    const std::shared_ptr<Entry> entry = entry_for(key);
    const std::lock_guard lock(entry->mutex);
    if (!entry->value) entry->value.emplace(compute());
    return *entry->value;
  }

 private:
  static constexpr size_t kCapacity = 16384;

  struct Entry {
    std::mutex mutex;
    std::optional<Value> value;
  };

  std::shared_ptr<Entry> entry_for(const std::string& key) {
    const std::lock_guard lock(mutex_);
    if (entries_.size() == kCapacity) entries_.clear();
    std::shared_ptr<Entry>& entry = entries_[key];
    if (!entry) entry = std::make_shared<Entry>();
    return entry;
  }

  std::mutex mutex_;
  std::unordered_map<std::string, std::shared_ptr<Entry>> entries_;
};

}  // namespace verbatim::verifier
