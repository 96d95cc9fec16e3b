#include "spill/chunk_writer.h"

#include <numeric>

namespace morsel {
namespace {

constexpr size_t kFewestRowsInBlock = 64;
/** The partition of a row, and its place in the order. */
constexpr size_t kBookkeepingBytes = sizeof(uint8_t) + sizeof(int32_t);
constexpr size_t kTinyChunksInBlock = 4;

template <size_t Width>
void gatherAs(SpillWriter::Input input, std::span<const int32_t> positions, std::byte* target) {
  for (const int32_t position : positions) {
    std::memcpy(target, input.values + position * input.stride, Width);
    target += Width;
  }
}

/** The positions ascend. */
void gather(SpillWriter::Input input, std::span<const int32_t> positions, size_t width, std::byte* target) {
  if (input.stride == width && static_cast<size_t>(positions.back() - positions.front()) == positions.size() - 1) {
    std::memcpy(target, input.values + positions.front() * width, positions.size() * width);
    return;
  }
  switch (width) {
    case 1:
      return gatherAs<1>(input, positions, target);
    case 2:
      return gatherAs<2>(input, positions, target);
    case 4:
      return gatherAs<4>(input, positions, target);
    case 8:
      return gatherAs<8>(input, positions, target);
    default:
      return gatherAs<16>(input, positions, target);
  }
}

/** Gives the end of the bytes, past which it may have written a little. */
std::byte* writeTexts(const Text* texts, std::span<const int32_t> rows, uint32_t* lengths, std::byte* target) {
  constexpr size_t kStep = 16;
  constexpr size_t kLookAhead = 8;
  for (size_t index = 0; index < rows.size(); ++index) {
    if (index + 2 * kLookAhead < rows.size()) {
      __builtin_prefetch(texts + rows[index + 2 * kLookAhead]);
      __builtin_prefetch(texts[rows[index + kLookAhead]].data());
    }
    const Text& text = texts[rows[index]];
    const uint32_t length = lengths[index] = text.size();
    const char* bytes = text.data();
    // Both ends have slack, and copies of one size are much faster than a call.
    for (size_t done = 0; done < length; done += kStep) std::memcpy(target + done, bytes + done, kStep);
    target += length;
  }
  return target;
}

}  // namespace

SpillWriter::SpillWriter(const SpillFormat& format, SpillStore& store, TaskContext& task, const Options& options)
    : format_(format),
      store_(store),
      task_(task),
      options_(options),
      capacity_(std::max(options.blockBytes / (format.rowBytes() + kBookkeepingBytes), kFewestRowsInBlock)),
      partitions_(task.budget, capacity_),
      order_(task.budget, capacity_ * sizeof(int32_t)),
      text_(task.budget),
      chunks_(task.budget) {
  for (const Type type : format.types()) columns_.emplace_back(task.budget, capacity_ * widthOf(type));
}

// NOLINTNEXTLINE(misc-no-recursion): it halves a vector, so it is at most 11 calls deep.
void SpillWriter::append(std::span<const Input> inputs, std::span<const int32_t> positions, const uint8_t* partitions) {
  const size_t count = positions.size();
  if (count == 0) return;
  const size_t textBytes = longTextBytes(inputs, positions);
  if (count > capacity_ || (count > 1 && textBytes > options_.blockBytes)) {
    append(inputs, positions.first(count / 2), partitions);
    append(inputs, positions.subspan(count / 2), partitions);
    return;
  }
  const size_t bytes = (rows_ + count) * format_.rowBytes() + textBytes_ + textBytes;
  if (rows_ + count > capacity_ || bytes > options_.blockBytes) flush();

  for (size_t column = 0; column < columns_.size(); ++column) {
    const Type type = format_.types()[column];
    std::byte* target = columns_[column].data() + rows_ * widthOf(type);
    gather(inputs[column], positions, widthOf(type), target);
    if (type != Type::str || textBytes == 0) continue;
    for (Text& text : std::span(reinterpret_cast<Text*>(target), count)) text = copyInto(text_, text);
  }
  gather({reinterpret_cast<const std::byte*>(partitions), 1}, positions, 1, partitions_.data() + rows_);
  rows_ += count;
  textBytes_ += textBytes;
}

size_t SpillWriter::longTextBytes(std::span<const Input> inputs, std::span<const int32_t> positions) const {
  size_t bytes = 0;
  for (size_t column = 0; column < inputs.size(); ++column) {
    if (format_.types()[column] != Type::str) continue;
    for (const int32_t position : positions) {
      const auto size = loadUnaligned<uint32_t>(inputs[column].values + position * sizeof(Text));
      bytes += size > Text::kInlineCapacity ? size : 0;
    }
  }
  return bytes;
}

std::vector<uint32_t> SpillWriter::sortByPartition() {
  auto* order = order_.as<int32_t>();
  const auto rows = static_cast<int32_t>(rows_);
  if (options_.partitionCount == 1) {
    std::iota(order, order + rows, 0);
    return {static_cast<uint32_t>(rows)};
  }
  const auto* partitions = partitions_.as<uint8_t>();
  std::vector<uint32_t> next(options_.partitionCount);
  uint32_t* counts = next.data();
  for (int32_t row = 0; row < rows; ++row) ++counts[partitions[row]];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
  for (int32_t row = 0; row < rows; ++row) order[counts[partitions[row]]++] = row;
  return next;
}

void SpillWriter::flush() {
  if (rows_ == 0) return;
  const size_t chunkRows =
      options_.tinyChunks ? std::clamp<size_t>(rows_ / kTinyChunksInBlock, 1, kVectorSize) : kVectorSize;
  const size_t mostChunks = std::min(options_.partitionCount + rows_ / chunkRows, rows_);
  const size_t mostBytes = rows_ * format_.rowBytes() + textBytes_ + mostChunks * (columns_.size() + 1) * 16;
  if (!block_.data() || block_.size() < mostBytes) {
    block_ = {};
    block_ = Buffer(task_.budget, mostBytes);
  }

  const size_t firstChunk = chunks_.size();
  std::byte* next = block_.data();
  uint32_t done = 0;
  uint32_t partition = 0;
  for (const uint32_t end : sortByPartition()) {
    while (done < end) {
      const uint32_t count = std::min<size_t>(end - done, chunkRows);
      std::byte* start = std::exchange(next, writeChunk({order_.as<int32_t>() + done, count}, next));
      chunks_.push_back({.offset = static_cast<uint64_t>(start - block_.data()),
                         .bytes = static_cast<uint64_t>(next - start),
                         .sequence = task_.sequence,
                         .rows = count,
                         .partition = partition});
      done += count;
    }
    ++partition;
  }
  const SpillStore::Place place = store_.put(block_.data(), next - block_.data(), options_.task, task_.execution);
  for (SpillChunk& chunk : std::span(chunks_).subspan(firstChunk)) {
    chunk.medium = place.medium;
    chunk.offset += place.offset;
  }
  rows_ = textBytes_ = 0;
  text_.reset();
}

std::byte* SpillWriter::writeChunk(std::span<const int32_t> rows, std::byte* start) const {
  std::byte* end = start;
  for (const Type type : format_.types()) end += SpillFormat::arrayBytes(type, rows.size());
  std::byte* array = start;
  for (size_t column = 0; column < columns_.size(); ++column) {
    const Type type = format_.types()[column];
    const size_t width = widthOf(type);
    const size_t arrayBytes = SpillFormat::arrayBytes(type, rows.size());
    // Padding must not carry whatever the memory held before.
    std::memset(array + arrayBytes - 16, 0, 16);
    if (type == Type::str)
      end = writeTexts(columns_[column].as<Text>(), rows, reinterpret_cast<uint32_t*>(array), end);
    else
      gather({columns_[column].data(), width}, rows, width, array);
    array += arrayBytes;
  }
  // The next chunk's arrays must be aligned.
  return std::fill_n(end, (start - end) & 15, std::byte{});
}

}  // namespace morsel
