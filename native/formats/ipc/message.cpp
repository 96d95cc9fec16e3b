#include "formats/ipc/message.h"

#include "arrow/array_reader.h"

namespace morsel::ipc {
namespace {

constexpr uint64_t kMostRows = (uint64_t{1} << 32) - 1;
constexpr uint64_t kLargestBody = uint64_t{1} << 40;

/// A table of a flatbuffer, whose fields go by number. Every read is checked against the buffer's bounds.
class Table {
 public:
  static Table rootOf(std::string_view bytes) { return {bytes, at<uint32_t>(bytes, 0)}; }

  template <class T>
  T scalar(size_t field) const {
    const uint64_t place = placeOf(field);
    return place == 0 ? T{} : at<T>(bytes_, place);
  }

  bool has(size_t field) const { return placeOf(field) != 0; }

  Table table(size_t field) const {
    if (!has(field)) failMalformed("a part of a message is missing");
    return {bytes_, targetOf(field)};
  }

  std::string_view vector(size_t field, size_t width) const {
    if (!has(field)) return {};
    const uint64_t target = targetOf(field);
    return span(bytes_, target + sizeof(uint32_t), uint64_t{at<uint32_t>(bytes_, target)} * width);
  }

 private:
  Table(std::string_view bytes, uint64_t position)
      : bytes_(bytes), position_(position), directory_(position - at<int32_t>(bytes, position)) {}

  static std::string_view span(std::string_view bytes, uint64_t offset, uint64_t size) {
    if (offset > bytes.size() || size > bytes.size() - offset) failMalformed("a message points outside itself");
    return bytes.substr(offset, size);
  }

  template <class T>
  static T at(std::string_view bytes, uint64_t offset) {
    return loadUnaligned<T>(span(bytes, offset, sizeof(T)).data());
  }

  uint64_t placeOf(size_t field) const {
    const size_t entry = 4 + 2 * field;
    const uint16_t distance = entry < at<uint16_t>(bytes_, directory_) ? at<uint16_t>(bytes_, directory_ + entry) : 0;
    return distance == 0 ? 0 : position_ + distance;
  }

  uint64_t targetOf(size_t field) const { return placeOf(field) + scalar<uint32_t>(field); }

  std::string_view bytes_;
  uint64_t position_;
  uint64_t directory_;
};

uint64_t checkedLength(int64_t length) {
  if (length < 0) failMalformed("an array has the length " + std::to_string(length));
  if (static_cast<uint64_t>(length) > kMostRows) {
    fail(ErrorCode::limit, "an array has " + std::to_string(length) + " values, and the limit is 2^32 - 1");
  }
  return length;
}

Message::Codec codecOf(const Table& compression) {
  enum : uint8_t { kCodec, kMethod };
  const auto codec = compression.scalar<uint8_t>(kCodec);
  if (codec > 1 || compression.scalar<uint8_t>(kMethod) != 0) {
    fail(ErrorCode::unsupported, "the compression is neither LZ4 nor zstd");
  }
  return codec == 0 ? Message::Codec::lz4 : Message::Codec::zstd;
}

}  // namespace

Message::Message(Buffer metadata, uint64_t start, uint64_t body)
    : metadata_(std::move(metadata)), start_(start), body_(body) {
  enum : uint8_t { kHeaderType = 1, kHeader, kBodyLength };
  enum : uint8_t { kSchema = 1, kDictionaryBatch, kRecordBatch };
  enum : uint8_t { kId, kData, kIsDelta };
  enum : uint8_t { kLength, kNodes, kBuffers, kCompression, kVariadicBufferCounts };

  const Table message = Table::rootOf({metadata_.as<char>(), metadata_.size()});
  const auto type = message.scalar<uint8_t>(kHeaderType);
  if (type != kDictionaryBatch && type != kRecordBatch) {
    failMalformed(type == kSchema ? "there is a second schema" : "a message is neither a batch nor a dictionary");
  }
  bodySize_ = message.scalar<uint64_t>(kBodyLength);
  if (bodySize_ > kLargestBody) failMalformed("a batch claims to have " + std::to_string(bodySize_) + " bytes");
  Table batch = message.table(kHeader);
  if (type == kDictionaryBatch) {
    dictionaryId_ = batch.scalar<int64_t>(kId);
    isDelta_ = batch.scalar<uint8_t>(kIsDelta) != 0;
    batch = batch.table(kData);
  }
  rowCount_ = checkedLength(batch.scalar<int64_t>(kLength));
  nodes_ = batch.vector(kNodes, kPairBytes);
  buffers_ = batch.vector(kBuffers, kPairBytes);
  dataBufferCounts_ = batch.vector(kVariadicBufferCounts, sizeof(int64_t));
  if (batch.has(kCompression)) codec_ = codecOf(batch.table(kCompression));
}

ArrayNode Message::node(size_t index) const {
  if (index >= nodeCount()) failMalformed("an array is missing");
  const char* const pair = nodes_.data() + index * kPairBytes;
  return {checkedLength(loadUnaligned<int64_t>(pair)), loadUnaligned<int64_t>(pair + sizeof(int64_t)) != 0};
}

StoredBuffer Message::buffer(size_t index) const {
  if (index >= bufferCount()) failMalformed("a buffer is missing");
  const auto buffer = loadUnaligned<StoredBuffer>(buffers_.data() + index * kPairBytes);
  if (buffer.size == 0) return {0, 0};
  if (buffer.offset > bodySize_ || buffer.size > bodySize_ - buffer.offset) {
    failMalformed("a buffer lies outside its batch");
  }
  return buffer;
}

size_t Message::dataBuffersOf(size_t viewArrays) const {
  if (viewArrays > dataBufferCounts_.size() / sizeof(int64_t)) failMalformed("a count of buffers is missing");
  size_t total = 0;
  for (size_t index = 0; index < viewArrays; ++index) {
    const auto count = loadUnaligned<uint64_t>(dataBufferCounts_.data() + index * sizeof(int64_t));
    if (count > bufferCount()) failMalformed("a buffer is missing");
    total += count;
  }
  return total;
}

}  // namespace morsel::ipc
