#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "memory/buffer.h"

namespace morsel {

/// Hands out bytes that stay in place until the arena is reset or destroyed. For one thread at a time.
/// The 64 bytes after any allocation can be read.
class Arena {
 public:
  explicit Arena(BudgetPtr budget) : budget_(std::move(budget)) {}
  Arena(Arena&& other) noexcept { *this = std::move(other); }
  /// The arena that is moved from is left empty, and can be used again.
  Arena& operator=(Arena&& other) noexcept;

  /// Never returns null. The alignment is a power of two, up to 64.
  std::byte* allocate(size_t bytes, size_t alignment = 1) {
    // A chunk ends on a multiple of 64, so the padding always fits.
    std::byte* start = next_ + (-reinterpret_cast<uintptr_t>(next_) & (alignment - 1));
    if (bytes >= static_cast<size_t>(end_ - start)) [[unlikely]] {
      return allocateInNewChunk(bytes);
    }
    next_ = start + bytes;
    return start;
  }

  /// Ends every allocation, and keeps the latest chunk for reuse.
  void reset();

 private:
  std::byte* allocateInNewChunk(size_t bytes);

  BudgetPtr budget_;
  Buffer current_;
  std::vector<Buffer> full_;
  std::byte* next_ = nullptr;
  std::byte* end_ = nullptr;
};

}  // namespace morsel
