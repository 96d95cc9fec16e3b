#include "storage/chunk_writer.h"

#include <utility>

#include "runtime/hash.h"
#include "storage/chunk_reader.h"

namespace morsel::storage {
namespace {

template <class T>
using Vector = std::array<T, kVectorSize>;

Buffer boundsOfBlocks(const Chunk& chunk, uint32_t rows, const BudgetPtr& budget) {
  const uint32_t blockCount = (rows + kBlockRows - 1) / kBlockRows;
  Buffer blocks(budget, blockCount * sizeof(BlockBounds));
  for (uint32_t block = 0; block < blockCount; ++block) {
    const uint32_t first = block * kBlockRows;
    const Bounds bounds = findBounds(chunk.format.storage, chunk.valuesAt(first), std::min(kBlockRows, rows - first));
    blocks.as<BlockBounds>()[block] = {static_cast<int64_t>(bounds.min), static_cast<int64_t>(bounds.max)};
  }
  return blocks;
}

std::unique_ptr<Sketch> sketchOf(const Chunk& chunk, uint32_t rows) {
  constexpr int128 kNarrowSpan = 1 << 16;
  const auto sketchAll = [rows](const auto* values, auto hash) {
    auto sketch = std::make_unique<Sketch>();
    for (uint32_t row = 0; row < rows; ++row) sketch->add(hash(values[row]));
    return sketch;
  };
  const auto [encoding, storage, scale] = chunk.format;
  if (storage == Type::str) return sketchAll(chunk.values.as<Text>(), [](const Text& text) { return hashText(text); });
  if (encoding != Encoding::integer || storage == Type::i128 || chunk.bounds.max - chunk.bounds.min < kNarrowSpan)
    return nullptr;
  const auto hash = [](int64_t value) { return hashWord(value); };
  return storage == Type::i32 ? sketchAll(chunk.values.as<int32_t>(), hash)
                              : sketchAll(chunk.values.as<int64_t>(), hash);
}

}  // namespace

void ChunkWriter::append(const void* values, const uint8_t* validity, uint32_t count) {
  const uint32_t nulls = appendValidity(validity, count);
  if (nulls == 0) {
    appendValues(values, nullptr, count);
  } else if (nulls == count) {
    appendNulls(count);
  } else {
    // A value that is there anyway affects no choice of format, so the encoders need not know of NULLs.
    const size_t firstValid = std::find(validity, validity + count, 1) - validity;
    Vector<int128> filled;
    const std::byte* filler = static_cast<const std::byte*>(values) + firstValid * widthOf(type_);
    replaceNulls(type_, values, validity, filler, filled.data(), count);
    appendValues(filled.data(), validity, count);
  }
  rows_ += count;
}

void ChunkWriter::append(const Chunk& chunk, uint32_t rows) {
  if (chunk.dictionary && isOpenTo(Encoding::dictionary) &&
      (!open_.dictionary || open_.dictionary == chunk.dictionary)) {
    appendValidity(chunk.validityAt(0), rows);
    appendCodes(chunk.dictionary, chunk.format.storage, chunk.values.data(), chunk.bounds, rows);
    rows_ += rows;
    return;
  }
  ChunkReader reader(Format::of(type_));
  Vector<int128> values;
  for (uint32_t first = 0; first < rows; first += kVectorSize) {
    const uint32_t count = std::min(kVectorSize, rows - first);
    reader.copy(chunk, first, count, values.data());
    append(values.data(), chunk.validityAt(first), count);
  }
}

/// Gives the number of NULLs.
uint32_t ChunkWriter::appendValidity(const uint8_t* validity, uint32_t count) {
  const uint32_t nulls = validity ? count - static_cast<uint32_t>(countValid(validity, count)) : 0;
  if (open_.nulls + nulls == 0) return 0;
  reserve(open_.validity, rows_ + count);
  auto* stored = open_.validity.as<uint8_t>();
  if (open_.nulls == 0) std::fill_n(stored, rows_, 1);
  if (nulls == 0) {
    std::fill_n(stored + rows_, count, 1);
  } else {
    std::copy_n(validity, count, stored + rows_);
  }
  open_.nulls += nulls;
  return nulls;
}

void ChunkWriter::appendValues(const void* values, const uint8_t* validity, uint32_t count) {
  if (isInteger(type_)) return appendIntegers(values, count);
  if (type_ == Type::str) {
    const auto* texts = static_cast<const Text*>(values);
    if (!appendCoded(texts, count)) appendTexts(texts, validity, count);
    return;
  }
  if (type_ == Type::f64 && appendScaled(static_cast<const double*>(values), count)) return;
  std::memcpy(extend(Format::of(type_), count), values, count * widthOf(type_));
}

/// Zero can be stored and decoded in every format. `finish` replaces it where it is out of bounds.
void ChunkWriter::appendNulls(uint32_t count) {
  if (open_.format.encoding == Encoding::absent) return;
  std::memset(extend(open_.format, count), 0, count * widthOf(open_.format.storage));
}

void ChunkWriter::appendIntegers(const void* values, uint32_t count) {
  open_.bounds = including(findBounds(type_, values, count));
  const Type storage = narrowestStorage(open_.bounds);
  convertIntegers(type_, values, storage, extend({Encoding::integer, storage}, count), count);
}

bool ChunkWriter::appendScaled(const double* values, uint32_t count) {
  if (!isOpenTo(Encoding::scaled)) return false;
  Vector<int32_t> codes;
  int scale = open_.format.scale;
  while (!encodeScaled(values, scale, codes.data(), count)) {
    if (++scale > kLargestScale) return false;
  }
  open_.bounds = rescale(open_.bounds, scale - open_.format.scale);
  open_.bounds = including(findBounds(Type::i32, codes.data(), count));
  const Type storage = narrowestStorage(open_.bounds);
  if (storage > Type::i32) return false;
  convertIntegers(Type::i32, codes.data(), storage, extend({Encoding::scaled, storage, scale}, count), count);
  return true;
}

bool ChunkWriter::appendCoded(const Text* texts, uint32_t count) {
  Vector<int32_t> codes;
  if (!coder_ || !coder_->encode(texts, count, codes.data(), knownEntries_)) return false;
  const Bounds bounds = findBounds(Type::i32, codes.data(), count);
  appendCodes(coder_->lease().dictionary(), Type::i32, codes.data(), bounds, count);
  return true;
}

void ChunkWriter::appendCodes(const std::shared_ptr<Dictionary>& dictionary, Type type, const void* codes,
                              const Bounds& bounds, uint32_t count) {
  if (!open_.dictionary) open_.dictionary = dictionary;
  open_.bounds = including({0, bounds.max});
  const Type storage = narrowestStorage({0, open_.bounds.max / 2});
  convertCodes(type, codes, storage, extend({Encoding::dictionary, storage}, count), count);
}

void ChunkWriter::appendTexts(const Text* texts, const uint8_t* validity, uint32_t count) {
  auto* target = reinterpret_cast<Text*>(extend(Format::of(Type::str), count));
  if (open_.dictionary) {
    // The earlier rows have just been decoded, and still point into the dictionary.
    storeTexts(open_.values.as<Text>(), open_.validityAt(0), rows_, open_.values.as<Text>());
    open_.dictionary = nullptr;
  }
  storeTexts(texts, validity, count, target);
}

/// `target` may be `texts`.
void ChunkWriter::storeTexts(const Text* texts, const uint8_t* validity, uint32_t count, Text* target) {
  size_t longBytes = 0;
  for (uint32_t row = 0; row < count; ++row) {
    target[row] = !validity || validity[row] != 0 ? texts[row] : Text{};
    longBytes += target[row].isInline() ? 0 : target[row].size();
  }
  if (longBytes == 0) return;
  reserve(open_.heap, heapBytes_ + longBytes);
  for (Text* text = target; text < target + count; ++text) {
    if (text->isInline()) continue;
    std::memcpy(open_.heap.data() + heapBytes_, text->data(), text->size());
    text->tail = heapBytes_;
    heapBytes_ += text->size();
  }
}

Chunk ChunkWriter::finish() {
  const Format format = std::exchange(open_.format, {});
  const uint32_t rows = std::exchange(rows_, 0);
  Chunk chunk{format, std::exchange(open_.nulls, 0), std::exchange(open_.bounds, {})};
  chunk.dictionary = std::move(open_.dictionary);
  if (chunk.nulls > 0) chunk.validity = cut(open_.validity, rows);
  if (format.encoding == Encoding::absent) return chunk;
  chunk.values = cut(open_.values, rows * widthOf(format.storage));

  if (heapBytes_ > 0) {
    chunk.heap = cut(open_.heap, std::exchange(heapBytes_, 0));
    const auto base = reinterpret_cast<uint64_t>(chunk.heap.data());
    for (Text* text = chunk.values.as<Text>(); text < chunk.values.as<Text>() + rows; ++text) {
      text->tail += text->isInline() ? 0 : base;
    }
  }
  if (format.encoding == Encoding::plain) {
    chunk.bounds = {};
  } else if (chunk.nulls > 0 && (chunk.bounds.min > 0 || chunk.bounds.max < 0)) {
    std::byte* values = chunk.values.data();
    replaceNulls(format.storage, values, chunk.validityAt(0), &chunk.bounds.min, values, rows);
  }
  if (format.encoding == Encoding::integer && format.storage != Type::i128 && rows > kBlockRows) {
    chunk.blocks = boundsOfBlocks(chunk, rows, budget_);
  }
  if (rows > kBlockRows) chunk.sketch = sketchOf(chunk, rows);
  return chunk;
}

bool ChunkWriter::isOpenTo(Encoding encoding) const {
  return open_.format.encoding == encoding || open_.format.encoding == Encoding::absent;
}

Bounds ChunkWriter::including(const Bounds& bounds) const {
  return open_.format.encoding == Encoding::absent ? bounds : hull(open_.bounds, bounds);
}

std::byte* ChunkWriter::extend(const Format& format, uint32_t count) {
  const size_t width = widthOf(format.storage);
  const size_t bytes = (size_t{rows_} + count) * width;
  if (format != open_.format && rows_ > 0) {
    Buffer converted(budget_, std::max(bytes, open_.values.size()));
    ChunkReader(format).copy(open_, 0, rows_, converted.data());
    open_.values = std::move(converted);
  }
  open_.format = format;
  reserve(open_.values, bytes);
  return open_.values.data() + rows_ * width;
}

void ChunkWriter::reserve(Buffer& buffer, size_t bytes) const {
  if (!buffer.data()) {
    buffer = Buffer(budget_, bytes);
  } else if (bytes > buffer.size()) {
    buffer.resize(std::max(bytes, buffer.size() * 2));
  }
}

/// The first `bytes` of a buffer, which is taken where that is all of it.
Buffer ChunkWriter::cut(Buffer& buffer, size_t bytes) const {
  if (buffer.size() == bytes) return std::move(buffer);
  Buffer exact(budget_, bytes);
  std::memcpy(exact.data(), buffer.data(), bytes);
  return exact;
}

}  // namespace morsel::storage
