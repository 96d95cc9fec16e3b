#include "memory/arena.h"

#include <algorithm>
#include <bit>

namespace morsel {
namespace {

constexpr size_t kFirstChunkBytes = size_t{4} << 10;
constexpr size_t kLargestChunkBytes = size_t{1} << 20;
/// Anything larger gets a buffer of its own, which bounds the space left unused at the end of a chunk.
constexpr size_t kLargestSharedBytes = kLargestChunkBytes / 8;

}  // namespace

Arena& Arena::operator=(Arena&& other) noexcept {
  budget_ = other.budget_;
  current_ = std::move(other.current_);
  full_ = std::exchange(other.full_, {});
  next_ = std::exchange(other.next_, nullptr);
  end_ = std::exchange(other.end_, nullptr);
  return *this;
}

void Arena::reset() {
  full_.clear();
  next_ = current_.data();
}

std::byte* Arena::allocateInNewChunk(size_t bytes) {
  if (bytes > kLargestSharedBytes) return full_.emplace_back(budget_, bytes).data();
  const size_t wanted = std::max(current_.size() * 2, std::bit_ceil(bytes + 1));
  Buffer chunk(budget_, std::clamp(wanted, kFirstChunkBytes, kLargestChunkBytes));
  if (current_.data()) full_.push_back(std::move(current_));
  current_ = std::move(chunk);
  next_ = current_.data() + bytes;
  end_ = current_.data() + current_.size();
  return current_.data();
}

}  // namespace morsel
