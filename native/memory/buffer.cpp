#include "memory/buffer.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string>
#include <utility>

#include "memory/block_cache.h"
#include "memory/pages.h"
#include "runtime/failure.h"

namespace morsel {
namespace {

/// Larger than any address space, and small enough that rounding it up cannot overflow.
constexpr size_t kMaximumBytes = size_t{1} << 56;

bool isSmall(size_t bytes) { return bytes < BlockCache::kMinimumBytes; }

/// AddressSanitizer sees the ends and the lifetimes only of what comes from the heap.
bool liesOnHeap(size_t capacity) { return __has_feature(address_sanitizer) || isSmall(capacity); }

/// The bytes that a buffer of this size can hold in place, which is what it costs its budget.
size_t capacityFor(size_t bytes) {
  if (bytes > kMaximumBytes) return bytes;
  if (!isSmall(bytes)) return BlockCache::roundUp(bytes);
  return (bytes + Buffer::kAlignment - 1) & ~(Buffer::kAlignment - 1);
}

Block allocate(size_t capacity, int node) {
  if (capacity > kMaximumBytes) return {};
  if (!liesOnHeap(capacity)) return BlockCache::ofNode(node).take(capacity);
  return {static_cast<std::byte*>(std::aligned_alloc(Buffer::kAlignment, capacity + Buffer::kSlack)), false};
}

}  // namespace

static_assert(Buffer::kSlack <= BlockCache::kSlack);

Buffer::Buffer(BudgetPtr budget, size_t bytes, Fill fill)
    : budget_(std::move(budget)), size_(bytes), node_(nodeOfThisThread()), fill_(fill) {
  if (!budget_) fail(ErrorCode::internal, "A buffer needs a budget");
  const size_t capacity = capacityFor(bytes);
  budget_->reserve(capacity);
  const Block block = allocate(capacity, node_);
  if (!block.data) {
    budget_->release(capacity);
    fail(ErrorCode::outOfMemory, "Out of memory: the system refused " + std::to_string(bytes) +
                                     " bytes. Lower the memoryLimit option, or free some memory.");
  }
  data_ = block.data;
  if (fill == Fill::zero && !block.isZero) std::memset(data_, 0, bytes + kSlack);
}

Buffer& Buffer::operator=(Buffer&& other) noexcept {
  Buffer taken(std::move(other));
  swap(taken);
  return *this;
}

Buffer::~Buffer() {
  if (!data_) return;
  const size_t capacity = capacityFor(size_);
  if (liesOnHeap(capacity)) {
    std::free(data_);
  } else {
    BlockCache::ofNode(node_).give(data_, capacity);
  }
  budget_->release(capacity);
}

void Buffer::resize(size_t bytes) {
  if (capacityFor(bytes) == capacityFor(size_)) {
    if (fill_ == Fill::zero && bytes > size_) std::memset(data_ + size_, 0, bytes - size_);
    size_ = bytes;
    return;
  }
  Buffer resized(budget_, bytes, fill_);
  std::memcpy(resized.data_, data_, std::min(size_, bytes));
  swap(resized);
}

void Buffer::swap(Buffer& other) noexcept {
  std::swap(budget_, other.budget_);
  std::swap(data_, other.data_);
  std::swap(size_, other.size_);
  std::swap(node_, other.node_);
  std::swap(fill_, other.fill_);
}

}  // namespace morsel
