// Bounds the memory of the whole program. A few lines of hostile input can ask for gigabytes in
// many ways, as values, syntax trees or compiled patterns, and all of them pass through here.
// Unlike setrlimit, this works under sanitizers, fails no allocation inside OpenSSL, and is not
// inherited by the process that `run` becomes.

#include <malloc.h>
#include <sys/single_threaded.h>

#include <atomic>
#include <cstdlib>
#include <new>

#include "cli/block_pool.h"

namespace {

// With code, stacks and OpenSSL, that stays under 512 MB.
constexpr size_t kMaxBytes = size_t{448} << 20;
constexpr size_t kHeaderBytes = 8;  // What malloc adds to each block.

constinit verbatim::cli::BlockPool pool;  // Its 4 MiB are not counted.
std::atomic<size_t> in_use = 0;

// Most commands have one thread, and an atomic addition costs as much as a small allocation.
void count(size_t change) noexcept {
  if (__libc_single_threaded != 0) {
    in_use.store(in_use.load(std::memory_order_relaxed) + change, std::memory_order_relaxed);
  } else {
    in_use += change;
  }
}

void* allocate(size_t size) noexcept {
  if (void* block = pool.take(size)) return block;
  if (size > kMaxBytes || in_use + size > kMaxBytes) return nullptr;
  void* block = std::malloc(size == 0 ? 1 : size);
  if (block != nullptr) count(malloc_usable_size(block) + kHeaderBytes);
  return block;
}

void release(void* block) noexcept {
  if (pool.give_back(block)) return;
  if (block != nullptr) count(0 - (malloc_usable_size(block) + kHeaderBytes));
  std::free(block);
}

}  // namespace

void* operator new(size_t size) {
  void* block = allocate(size);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

void* operator new[](size_t size) { return operator new(size); }
void* operator new(size_t size, const std::nothrow_t&) noexcept { return allocate(size); }
void* operator new[](size_t size, const std::nothrow_t&) noexcept { return allocate(size); }
void operator delete(void* block) noexcept { release(block); }
void operator delete[](void* block) noexcept { release(block); }
void operator delete(void* block, size_t) noexcept { release(block); }
void operator delete[](void* block, size_t) noexcept { release(block); }
void operator delete(void* block, const std::nothrow_t&) noexcept { release(block); }
void operator delete[](void* block, const std::nothrow_t&) noexcept { release(block); }
