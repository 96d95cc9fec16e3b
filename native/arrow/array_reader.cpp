#include "arrow/array_reader.h"

#include "runtime/failure.h"

namespace morsel {
namespace {

/** Small enough that no product with a value's width overflows. */
constexpr int64_t kLongestArray = int64_t{1} << 32;
constexpr size_t kLongestValue = size_t{1} << 30;

/** Bits 0 to 7, each in a byte of its own. */
uint64_t spreadBits(uint8_t bits) {
  return (((bits * uint64_t{0x0101010101010101}) & 0x8040201008040201) + 0x7f7f7f7f7f7f7f7f) >> 7 & 0x0101010101010101;
}

/** Clears each of `flags` whose bit is clear. */
void maskByBits(const uint8_t* bits, size_t position, size_t count, uint8_t* flags) {
  for (size_t row = 0; row < count;) {
    const size_t bit = position + row;
    if (bit % 8 == 0 && row + 8 <= count) {
      storeUnaligned(flags + row, loadUnaligned<uint64_t>(flags + row) & spreadBits(bits[bit / 8]));
      row += 8;
    } else {
      flags[row++] &= bits[bit / 8] >> bit % 8;
    }
  }
}

const uint8_t* bitmapOf(const ArraySource& source, size_t buffer) {
  return reinterpret_cast<const uint8_t*>(source.buffer(buffer, (source.end() + 7) / 8).data());
}

class NullReader : public ArrayReader {
 public:
  using ArrayReader::ArrayReader;

  void convert(size_t, size_t count, std::byte* values, uint8_t* valid, Arena&) const override {
    std::memset(values, 0, count * widthOf(type()));
    std::memset(valid, 0, count);
  }
};

class BooleanReader : public ArrayReader {
 public:
  explicit BooleanReader(const ArraySource& source) : ArrayReader(source), bits_(bitmapOf(source, 1)) {}

  void convert(size_t position, size_t count, std::byte* values, uint8_t* valid, Arena&) const override {
    maskByBits(bits_, position, count, static_cast<uint8_t*>(std::memcpy(values, valid, count)));
  }

 private:
  const uint8_t* bits_;
};

}  // namespace

void failMalformed(const std::string& problem) { fail(ErrorCode::input, "the Arrow data is malformed: " + problem); }

void expectValueFits(size_t bytes) {
  if (bytes > kLongestValue) fail(ErrorCode::limit, "a value is longer than the limit of 1 GB");
}

ArraySource ArraySource::child(size_t index, size_t length) const {
  if (index >= static_cast<size_t>(std::min(array.n_children, schema.n_children))) failMalformed("a child is missing");
  const ArrowArray& childArray = *array.children[index];
  if (childArray.length < static_cast<int64_t>(length)) {
    failMalformed("a child has " + std::to_string(childArray.length) + " values, and needs " + std::to_string(length));
  }
  return {*schema.children[index], childArray, field.children.at(index), context};
}

std::string_view ArraySource::buffer(size_t index, size_t bytes) const {
  if (index >= static_cast<size_t>(array.n_buffers)) failMalformed("a buffer is missing");
  const size_t size = bufferSize(array, index);
  if (size < bytes) {
    failMalformed("a buffer has " + std::to_string(size) + " bytes, and needs " + std::to_string(bytes));
  }
  return {static_cast<const char*>(array.buffers[index]), size};
}

ArrayReader::ArrayReader(const ArraySource& source)
    : type_(source.field.type), offset_(source.array.offset), length_(source.array.length) {
  const ArrowArray& array = source.array;
  if (std::min(array.length, array.offset) < 0 || std::max(array.length, array.offset) >= kLongestArray) {
    failMalformed("an array has length " + std::to_string(array.length));
  }
  if (array.null_count != 0 && source.format() != "n") validity_ = bitmapOf(source, 0);
}

void ArrayReader::readValidity(size_t first, size_t count, uint8_t* valid) const {
  if (validity_) maskByBits(validity_, offset_ + first, count, valid);
}

void ArrayReader::read(size_t first, size_t count, void* values, uint8_t* valid, Arena& arena) const {
  if (count == 0) return;
  readValidity(first, count, valid);
  convert(offset_ + first, count, static_cast<std::byte*>(values), valid, arena);
}

Offsets::Offsets(const ArraySource& source, size_t width, size_t fixedSize) : width_(width), fixedSize_(fixedSize) {
  expectValueFits(fixedSize);
  if (width > 0 && source.array.length > 0) offsets_ = source.buffer(1, (source.end() + 1) * width).data();
}

void Offsets::failSpan(uint64_t begin, uint64_t end, size_t limit) {
  failMalformed("a value runs from offset " + std::to_string(static_cast<int64_t>(begin)) + " to " +
                std::to_string(static_cast<int64_t>(end)) + ", in data of length " + std::to_string(limit));
}

ReaderPtr makeReader(const ArraySource& source) {
  if (source.schema.dictionary) return makeDictionaryReader(source);
  switch (source.format().at(0)) {
    case 'n':
      return std::make_shared<NullReader>(source);
    case 'b':
      return std::make_shared<BooleanReader>(source);
    case '+':
      return makeNestedReader(source);
    default:
      return source.field.type == Type::str ? makeTextReader(source) : makeFixedReader(source);
  }
}

}  // namespace morsel
