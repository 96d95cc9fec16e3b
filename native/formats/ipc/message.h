#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "memory/buffer.h"

namespace morsel::ipc {

/// Where a buffer is stored, from the start of its message's body.
struct StoredBuffer {
  uint64_t offset, size;
};

/// What a message says of one array.
struct ArrayNode {
  uint64_t length;
  bool hasNulls;
};

/// The metadata of a record batch or of a dictionary batch, as Message.fbs defines it. Whatever it gives is checked.
class Message {
 public:
  enum class Codec : uint8_t { none, lz4, zstd };

  /// `start` is where the message begins in the file, and `body` where its buffers do.
  Message(Buffer metadata, uint64_t start, uint64_t body);

  uint64_t start() const { return start_; }
  uint64_t body() const { return body_; }
  uint64_t end() const { return body_ + bodySize_; }
  uint64_t rowCount() const { return rowCount_; }
  Codec codec() const { return codec_; }
  /// Set for a dictionary batch.
  std::optional<int64_t> dictionaryId() const { return dictionaryId_; }
  bool isDelta() const { return isDelta_; }

  size_t nodeCount() const { return nodes_.size() / kPairBytes; }
  ArrayNode node(size_t index) const;
  size_t bufferCount() const { return buffers_.size() / kPairBytes; }
  StoredBuffer buffer(size_t index) const;
  /// How many data buffers the first so many arrays of views have between them.
  size_t dataBuffersOf(size_t viewArrays) const;

 private:
  static constexpr size_t kPairBytes = 16;

  Buffer metadata_;
  uint64_t start_;
  uint64_t body_;
  uint64_t bodySize_ = 0;
  uint64_t rowCount_ = 0;
  Codec codec_ = Codec::none;
  std::optional<int64_t> dictionaryId_;
  bool isDelta_ = false;
  std::string_view nodes_;
  std::string_view buffers_;
  std::string_view dataBufferCounts_;
};

}  // namespace morsel::ipc
