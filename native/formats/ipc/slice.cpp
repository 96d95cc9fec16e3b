#include "formats/ipc/slice.h"

#include <algorithm>
#include <utility>

#include "formats/codecs.h"

namespace morsel::ipc {
namespace {

using Kind = Placement::Kind;

constexpr uint64_t kLargestExpanded = uint64_t{4} << 30;
/// An LZ4 length byte adds 255 bytes at most, and a zstd block of 4 bytes gives 128 KB at most.
constexpr uint64_t kMostLz4Expansion = 255;
constexpr uint64_t kMostZstdExpansion = 32768;

/// Unwinds an attempt whose input has not arrived.
struct NotYet : std::exception {};

struct View {
  uint32_t size, prefix, buffer, offset;
};

ArrowBuffer bufferOf(std::span<char> bytes) { return {bytes.data(), bytes.size(), nullptr}; }

/// What makes offsets count from `origin`.
template <class Offset>
std::function<void()> shiftOf(std::span<Offset> offsets, uint64_t origin) {
  return [offsets, origin] {
    for (Offset& offset : offsets) offset -= origin;
  };
}

size_t firstBufferOf(const Placement& placement, const Message& message) {
  return placement.before.buffers + message.dataBuffersOf(placement.before.views);
}

size_t dataBufferCount(const Placement& placement, const Message& message) {
  return message.dataBuffersOf(placement.before.views + 1) - message.dataBuffersOf(placement.before.views);
}

size_t bufferCountOf(const Placement& placement, const Message& message) {
  switch (placement.kind) {
    case Kind::null:
    case Kind::runs:
      return 0;
    case Kind::fixedList:
    case Kind::record:
      return 1;
    case Kind::bytes:
    case Kind::listViews:
      return 3;
    case Kind::views:
      return 2 + dataBufferCount(placement, message);
    default:
      return 2;
  }
}

}  // namespace

bool Slice::load(Input& input, const Dictionaries& dictionaries, const BudgetPtr& budget) {
  if (reader_) return true;
  input_ = &input;
  dictionaries_ = &dictionaries;
  context_.budget = budget;
  context_.truncatesNanoseconds = column_.truncatesNanoseconds;
  nextPart_ = 0;
  shifts_.clear();
  try {
    array_ = array(column_.placement, column_.field, first_, count_);
  } catch (const NotYet&) {
    return false;
  }
  for (const auto& shift : shifts_) shift();
  reader_ = makeReader({*column_.schema, *array_, column_.field, context_});
  return true;
}

void Slice::listRanges(const Placement& placement, const Message& message, std::vector<ByteRange>& ranges) {
  const size_t count = bufferCountOf(placement, message);
  const size_t validity = firstBufferOf(placement, message);
  for (size_t index = message.node(placement.before.nodes).hasNulls ? 0 : 1; index < count; ++index) {
    const StoredBuffer stored = message.buffer(validity + index);
    if (stored.size > 0) ranges.push_back({message.body() + stored.offset, stored.size});
  }
  for (const Placement& child : placement.children) listRanges(child, message, ranges);
}

Owned<ArrowArray> Slice::array(const Placement& placement, const ArrowField& field, uint64_t first, uint64_t count) {
  const ArrayNode node = message_.node(placement.before.nodes);
  if (first > node.length || count > node.length - first) {
    failMalformed("an array has " + std::to_string(node.length) + " values, and needs " +
                  std::to_string(first + count));
  }
  ArrayParts parts{.length = static_cast<int64_t>(count), .nullCount = node.hasNulls ? -1 : 0};
  if (placement.kind == Kind::null || placement.kind == Kind::runs) parts.nullCount = 0;
  if (placement.dictionary) context_.supplied[&field] = dictionaries_->at(*placement.dictionary);

  const size_t validity = firstBufferOf(placement, message_);
  const auto bits = [&](size_t buffer) { return bufferOf(exactly(buffer, first / 8, (count + 7) / 8)); };
  const auto addChild = [&](size_t index, uint64_t factor) {
    parts.children.push_back(
        array(placement.children.at(index), field.children.at(index), first * factor, count * factor));
  };
  const bool isLarge = placement.width == sizeof(int64_t);
  parts.buffers.push_back(parts.nullCount != 0 ? bits(validity) : ArrowBuffer{});
  switch (placement.kind) {
    case Kind::null:
      break;
    case Kind::bits:
      parts.buffers.push_back(bits(validity + 1));
      break;
    case Kind::fixed:
      parts.buffers.push_back(bufferOf(exactly(validity + 1, first * placement.width, count * placement.width)));
      break;
    case Kind::views:
      addViews(parts, placement, validity + 1, first);
      break;
    case Kind::fixedList:
      addChild(0, placement.width);
      break;
    case Kind::record:
      for (size_t index = 0; index < placement.children.size(); ++index) addChild(index, 1);
      break;
    case Kind::bytes:
    case Kind::list:
      (this->*(isLarge ? &Slice::addSpans<uint64_t> : &Slice::addSpans<uint32_t>))(parts, placement, field,
                                                                                   validity + 1, first);
      break;
    case Kind::listViews:
      (this->*(isLarge ? &Slice::addListViews<uint64_t> : &Slice::addListViews<uint32_t>))(parts, placement, field,
                                                                                           validity + 1, first);
      break;
    case Kind::runs: {
      const uint64_t width = placement.children.at(0).width;
      (this->*(width == 2   ? &Slice::addRuns<int16_t>
               : width == 4 ? &Slice::addRuns<int32_t>
                            : &Slice::addRuns<int64_t>))(parts, placement, field, first);
    }
  }
  return exportArray(std::move(parts));
}

/// The reader checks the offsets between the first and the last.
template <class Offset>
void Slice::addSpans(ArrayParts& parts, const Placement& placement, const ArrowField& field, size_t buffer,
                     uint64_t first) {
  const size_t count = parts.length == 0 ? 0 : parts.length + 1;
  const Bytes bytes = exactly(buffer, first * sizeof(Offset), count * sizeof(Offset));
  const std::span offsets(reinterpret_cast<Offset*>(bytes.data()), count);
  Offset begin = count == 0 ? 0 : offsets.front();
  const Offset end = count == 0 ? 0 : offsets.back();
  if (begin > end || static_cast<std::make_signed_t<Offset>>(end) < 0) failMalformed("offsets are out of order");
  parts.buffers.push_back(bufferOf(bytes));
  if (placement.kind == Kind::bytes) {
    parts.buffers.push_back(bufferOf(exactly(buffer + 1, begin, end - begin)));
  } else {
    begin -= begin % 8;
    parts.children.push_back(array(placement.children.at(0), field.children.at(0), begin, end - begin));
  }
  if (begin > 0) shifts_.push_back(shiftOf(offsets, begin));
}

template <class Offset>
void Slice::addListViews(ArrayParts& parts, const Placement& placement, const ArrowField& field, size_t buffer,
                         uint64_t first) {
  const auto add = [&](size_t index) {
    const Bytes bytes = exactly(index, first * sizeof(Offset), parts.length * sizeof(Offset));
    parts.buffers.push_back(bufferOf(bytes));
    return std::span(reinterpret_cast<Offset*>(bytes.data()), parts.length);
  };
  const std::span<Offset> offsets = add(buffer);
  const std::span<Offset> sizes = add(buffer + 1);
  const uint64_t limit = message_.node(placement.children.at(0).before.nodes).length;
  uint64_t begin = limit;
  uint64_t end = 0;
  for (size_t row = 0; row < offsets.size(); ++row) {
    if (sizes[row] == 0 || offsets[row] > limit || sizes[row] > limit - offsets[row]) continue;
    begin = std::min<uint64_t>(begin, offsets[row]);
    end = std::max(end, uint64_t{offsets[row]} + sizes[row]);
  }
  begin = std::min(begin, end) / 8 * 8;
  parts.children.push_back(array(placement.children[0], field.children.at(0), begin, end - begin));
  shifts_.push_back(shiftOf(offsets, begin));
}

template <class End>
void Slice::addRuns(ArrayParts& parts, const Placement& placement, const ArrowField& field, uint64_t first) {
  const Placement& ends = placement.children.at(0);
  const size_t buffer = firstBufferOf(ends, message_) + 1;
  const uint64_t runCount = message_.node(ends.before.nodes).length;
  // Bisecting finds a run at or shortly before the first row's, and there is at most one further run for each row.
  uint64_t begin = 0;
  uint64_t bound = runCount;
  while (message_.codec() == Message::Codec::none && bound - begin > kVectorSize) {
    const uint64_t middle = (begin + bound) / 16 * 8;
    const auto end = loadUnaligned<End>(exactly(buffer, middle * sizeof(End), sizeof(End)).data());
    (std::cmp_less_equal(end, first) ? begin : bound) = middle;
  }
  const uint64_t count = std::min(bound + parts.length, runCount) - begin;
  const Bytes bytes = exactly(buffer, begin * sizeof(End), count * sizeof(End));
  parts.children.push_back(exportArray({.length = static_cast<int64_t>(count), .buffers = {{}, bufferOf(bytes)}}));
  parts.children.push_back(array(placement.children.at(1), field.children.at(1), begin, count));
  shifts_.push_back(shiftOf(std::span(reinterpret_cast<std::make_unsigned_t<End>*>(bytes.data()), count), first));
}

/// A view under a NULL may hold anything, so a view that is out of bounds is left for the reader to find.
void Slice::addViews(ArrayParts& parts, const Placement& placement, size_t buffer, uint64_t first) {
  const Bytes bytes = exactly(buffer, first * sizeof(View), parts.length * sizeof(View));
  const std::span views(reinterpret_cast<View*>(bytes.data()), parts.length);
  std::vector<uint64_t> begins(dataBufferCount(placement, message_), UINT64_MAX);
  std::vector<uint64_t> ends(begins.size());
  const auto isLong = [count = begins.size()](const View& view) {
    return view.size > Text::kInlineCapacity && view.buffer < count;
  };
  for (const View& view : views) {
    if (!isLong(view)) continue;
    begins[view.buffer] = std::min<uint64_t>(begins[view.buffer], view.offset);
    ends[view.buffer] = std::max(ends[view.buffer], uint64_t{view.offset} + view.size);
  }
  parts.buffers.push_back(bufferOf(bytes));
  for (size_t index = 0; index < begins.size(); ++index) {
    const uint64_t size = ends[index] - std::min(begins[index], ends[index]);
    parts.buffers.push_back(bufferOf(upTo(buffer + 1 + index, begins[index], size)));
  }
  parts.buffers.emplace_back();  // The C interface ends in a buffer of sizes, which the reader does not need.
  shifts_.emplace_back([views, isLong, begins = std::move(begins)] {
    for (View& view : views) view.offset -= isLong(view) ? begins[view.buffer] : 0;
  });
}

Slice::Bytes Slice::upTo(size_t buffer, uint64_t offset, uint64_t size) {
  if (size == 0) return {};
  if (nextPart_ < parts_.size()) return parts_[nextPart_++];
  const auto cut = [&](uint64_t whole) {
    const uint64_t begin = std::min(offset, whole);
    return StoredBuffer{begin, std::min(size, whole - begin)};
  };
  const StoredBuffer stored = message_.buffer(buffer);
  Bytes bytes;
  if (message_.codec() == Message::Codec::none) {
    const StoredBuffer part = cut(stored.size);
    bytes = fetch({stored.offset + part.offset, part.size});
  } else if (stored.size > 0) {
    bytes = expand(fetch(stored));
    const StoredBuffer part = cut(bytes.size());
    bytes = bytes.subspan(part.offset, part.size);
  }
  ++nextPart_;
  return parts_.emplace_back(bytes);
}

Slice::Bytes Slice::exactly(size_t buffer, uint64_t offset, uint64_t size) {
  const Bytes bytes = upTo(buffer, offset, size);
  if (bytes.size() < size)
    failMalformed("a buffer has fewer than the " + std::to_string(offset + size) + " bytes it needs");
  return bytes;
}

Slice::Bytes Slice::fetch(StoredBuffer stored) {
  if (!awaited_.data()) awaited_ = {reinterpret_cast<char*>(arena_.allocate(stored.size, alignof(Text))), stored.size};
  const std::optional<size_t> count = input_->read(message_.body() + stored.offset, awaited_);
  if (!count) throw NotYet();
  if (*count < stored.size) fail(ErrorCode::input, "the data is cut off");
  return std::exchange(awaited_, {});
}

/// A compressed buffer begins with its length once expanded, or with -1 if compression was not worth it.
Slice::Bytes Slice::expand(Bytes stored) {
  if (stored.size() < sizeof(uint64_t)) failMalformed("a compressed buffer lacks its length");
  const auto size = loadUnaligned<uint64_t>(stored.data());
  const Bytes packed = stored.subspan(sizeof(uint64_t));
  if (size == UINT64_MAX) return packed;
  if (size == 0) return {};
  const bool isLz4 = message_.codec() == Message::Codec::lz4;
  if (size > packed.size() * (isLz4 ? kMostLz4Expansion : kMostZstdExpansion)) {
    failMalformed("a compressed buffer claims to hold " + std::to_string(size) + " bytes");
  }
  if (size > kLargestExpanded) fail(ErrorCode::limit, "a compressed buffer holds more than the limit of 4 GB");
  const Bytes bytes(reinterpret_cast<char*>(arena_.allocate(size, alignof(Text))), size);
  if (!decompressBlock(isLz4 ? BlockCodec::lz4Frame : BlockCodec::zstd, packed, bytes)) {
    failMalformed("a compressed buffer is damaged");
  }
  return bytes;
}

}  // namespace morsel::ipc
