#pragma once

#include <napi.h>

#include <cstring>

#include "arrow/c_data.h"
#include "runtime/failure.h"

namespace morsel {

/** Flattens a record batch into one buffer for JavaScript. src/results/batch.ts describes the layout. */
class FlatBatch {
 public:
  /** An empty array stands for no batch. */
  explicit FlatBatch(Owned<ArrowArray> array, bool isFollowed = false)
      : array_(std::move(array)), isFollowed_(isFollowed) {
    if (!array_) return;
    measure(*array_);
    if (size() > INT32_MAX) fail(ErrorCode::limit, "One batch of rows is over 2 GB. Select shorter values.");
  }

  bool exists() const { return static_cast<bool>(array_); }
  size_t size() const { return headerBytes() + bodyBytes_; }

  void write(void* target) {
    start_ = static_cast<std::byte*>(target);
    std::memset(start_, 0, headerBytes());
    header_ = static_cast<uint32_t*>(target);
    *header_++ = isFollowed_;
    position_ = headerBytes();
    write(*array_);
  }

  /** Writes it into `spare` and gives that, or a larger buffer if it does not fit. */
  Napi::ArrayBuffer writeReusing(Napi::ArrayBuffer spare) {
    if (spare.ByteLength() < size()) spare = Napi::ArrayBuffer::New(spare.Env(), size() * 5 / 4 & ~15);
    write(spare.Data());
    return spare;
  }

 private:
  static constexpr size_t kWordsPerArray = 5;

  static size_t padded(size_t bytes) { return (bytes + 15) & ~size_t{15}; }
  size_t headerBytes() const { return padded((1 + arrayCount_ * kWordsPerArray) * sizeof(uint32_t)); }

  void measure(const ArrowArray& array) {
    ++arrayCount_;
    for (int64_t index = 0; index < array.n_buffers; ++index) bodyBytes_ += padded(bufferSize(array, index));
    for (int64_t index = 0; index < array.n_children; ++index) measure(*array.children[index]);
  }

  void write(const ArrowArray& array) {
    uint32_t* words = std::exchange(header_, header_ + kWordsPerArray);
    *words++ = static_cast<uint32_t>(array.length);
    *words++ = static_cast<uint32_t>(array.null_count);
    for (int64_t index = 0; index < array.n_buffers; ++index) {
      const size_t bytes = bufferSize(array, index);
      words[index] = static_cast<uint32_t>(position_);
      if (bytes > 0) std::memcpy(start_ + position_, array.buffers[index], bytes);
      std::memset(start_ + position_ + bytes, 0, padded(bytes) - bytes);
      position_ += padded(bytes);
    }
    for (int64_t index = 0; index < array.n_children; ++index) write(*array.children[index]);
  }

  Owned<ArrowArray> array_;
  bool isFollowed_;
  size_t arrayCount_ = 0;
  size_t bodyBytes_ = 0;
  std::byte* start_ = nullptr;
  uint32_t* header_ = nullptr;
  size_t position_ = 0;
};

}  // namespace morsel
