// Bounds the memory of the whole program. A few lines of hostile input can ask for gigabytes in
// many ways, as values, syntax trees or compiled patterns, and all of them pass through here.
// Unlike setrlimit, this works under sanitizers, fails no allocation inside OpenSSL, and is not
// inherited by the process that `run` becomes.

#include <malloc.h>

#include <atomic>
#include <cstdlib>
#include <new>
#include <utility>

#include "cli/block_pool.h"

namespace {

// With code, stacks and OpenSSL, that stays under 512 MB.
constexpr size_t kMaxBytes = size_t{448} << 20;
constexpr size_t kHeaderBytes = 8;  // What malloc adds to each block.

constinit verbatim::cli::BlockPool pool;  // Its 4 MiB are not counted.
std::atomic<ptrdiff_t> in_use = 0;

// A thread reports in batches: with a write for each block, cores would wait on one another.
void count(ptrdiff_t change) noexcept {
  constexpr ptrdiff_t kBatch = 64 << 10;
  constinit thread_local ptrdiff_t unreported = 0;
  unreported += change;
  if (std::abs(unreported) >= kBatch) in_use += std::exchange(unreported, 0);
}

ptrdiff_t size_of(void* block) noexcept {
  return static_cast<ptrdiff_t>(malloc_usable_size(block) + kHeaderBytes);
}

void* allocate(size_t size) noexcept {
  if (void* block = pool.take(size)) return block;
  if (size > kMaxBytes || std::cmp_greater(in_use.load(), kMaxBytes - size)) return nullptr;
  void* block = std::malloc(size == 0 ? 1 : size);
  if (block != nullptr) count(size_of(block));
  return block;
}

void release(void* block) noexcept {
  if (pool.give_back(block)) return;
  if (block != nullptr) count(-size_of(block));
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
