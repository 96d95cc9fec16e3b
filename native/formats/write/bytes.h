#pragma once

#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "formats/codecs.h"
#include "memory/buffer.h"
#include "runtime/spec.h"

namespace morsel::write {

/** Bytes that grow at the end. Printers write straight into the room that they reserve, and may use 64 bytes more. */
class ByteBuffer {
 public:
  explicit ByteBuffer(const BudgetPtr& budget, size_t capacity = 0) : buffer_(budget, capacity) {}

  char* data() const { return buffer_.as<char>(); }
  char* end() const { return data() + size_; }
  char* limit() const { return data() + buffer_.size(); }
  size_t size() const { return size_; }
  std::string_view view() const { return {data(), size_}; }

  /** Gives the end, with room for so many bytes after it. */
  char* reserve(size_t bytes) {
    if (size_ + bytes > buffer_.size()) buffer_.resize(std::max(size_ + bytes, 2 * buffer_.size()));
    return end();
  }
  void endAt(const char* end) { size_ = end - data(); }
  void clear() { size_ = 0; }
  void append(std::string_view bytes) { endAt(std::copy(bytes.begin(), bytes.end(), reserve(bytes.size()))); }
  template <class T>
  void put(const T& value) {
    append({reinterpret_cast<const char*>(&value), sizeof value});
  }
  void padTo(size_t alignment) {
    const size_t padding = -size_ & (alignment - 1);
    endAt(std::fill_n(reserve(padding), padding, 0));
  }

 private:
  Buffer buffer_;
  size_t size_ = 0;
};

/** A stretch of a file, and whatever keeps its bytes alive. */
struct Chunk {
  std::string_view bytes;
  std::shared_ptr<const void> owner;
};
using Chunks = std::vector<Chunk>;

inline Chunk chunkOf(ByteBuffer buffer) {
  const auto owner = std::make_shared<ByteBuffer>(std::move(buffer));
  return {owner->view(), owner};
}

inline size_t sizeOf(const Chunks& chunks) {
  size_t size = 0;
  for (const Chunk& chunk : chunks) size += chunk.bytes.size();
  return size;
}

/** The `codec` and `level` of a format's spec. */
struct Compressor {
  explicit Compressor(const Spec& spec);

  void appendTo(ByteBuffer& target, std::string_view plain) const;
  explicit operator bool() const { return codec != BlockCodec::none; }

  BlockCodec codec;
  int level;
};

}  // namespace morsel::write
