#pragma once

#include <sys/mman.h>
#include <sys/single_threaded.h>

#include <array>
#include <cstddef>
#include <cstdint>

namespace verbatim::cli {

// Serves a program's first few megabytes of small blocks, which is all that most commands need.
// Compiling a policy makes some 60,000 of them. With malloc, they and their page faults took a
// third of a whole `eval`. Here a block is cut from one huge page, and reused by its size.
//
// It stops serving when it is full, or once there is a second thread. AddressSanitizer must see
// every block, so there it serves none.
class BlockPool {
 public:
  // Null if the caller must use malloc.
  void* take(size_t size) noexcept {
    if (kIsSanitized || size > kUnit * kMaxUnits || __libc_single_threaded == 0) return nullptr;
    const size_t units = size == 0 ? 1 : (size + kUnit - 1) / kUnit;
    if (Free* block = free_[units]) {
      free_[units] = block->next;
      return block;
    }
    if (memory_ == nullptr) map();
    if (memory_ == nullptr || (used_ + units) * kUnit > kBytes) return nullptr;
    memory_[used_] = static_cast<uint8_t>(units);
    void* block = memory_ + used_ * kUnit;
    used_ += units;
    return block;
  }

  // False if the block is not from here.
  bool give_back(void* block) noexcept {
    const uintptr_t offset = address_of(block) - address_of(memory_);
    if (memory_ == nullptr || offset >= kBytes) return false;
    if (__libc_single_threaded == 0) return true;
    Free*& first = free_[memory_[offset / kUnit]];
    static_cast<Free*>(block)->next = first;
    first = static_cast<Free*>(block);
    return true;
  }

 private:
  struct Free {
    Free* next;
  };

#if defined(VERBATIM_SANITIZE)
  static constexpr bool kIsSanitized = true;
#else
  static constexpr bool kIsSanitized = false;
#endif
  static constexpr size_t kUnit = alignof(std::max_align_t);
  static constexpr size_t kMaxUnits = UINT8_MAX;
  static constexpr size_t kHugePage = size_t{2} << 20;
  static constexpr size_t kBytes = 2 * kHugePage;

  static uintptr_t address_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

  void map() noexcept {
    void* start = mmap(nullptr, kBytes + kHugePage, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) return;
    memory_ = static_cast<uint8_t*>(start) + (kHugePage - address_of(start) % kHugePage);
    madvise(memory_, kBytes, MADV_HUGEPAGE);
  }

  // It starts with a byte for each of its units: the size in units of a block that begins there.
  uint8_t* memory_ = nullptr;
  size_t used_ = kBytes / kUnit / kUnit;
  std::array<Free*, kMaxUnits + 1> free_ = {};
};

}  // namespace verbatim::cli
