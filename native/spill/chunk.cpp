#include "spill/chunk.h"

#include "runtime/text.h"

namespace morsel {

SpillFormat::SpillFormat(const Spec& types) {
  for (const Spec& type : types.items()) rowBytes_ += widthOf(types_.emplace_back(type.type()));
}

const std::vector<const std::byte*>& SpillReader::load(const SpillChunk& chunk) {
  std::byte* next = read(chunk, chunk.bytes);
  const auto start = reinterpret_cast<uint64_t>(next);
  columns_.clear();
  for (const Type type : format_.types()) {
    columns_.push_back(next);
    if (type == Type::str) {
      auto* texts = reinterpret_cast<Text*>(next);
      for (uint32_t row = 0, rows = chunk.rows; row < rows; ++row)
        texts[row].tail += start & -uint64_t{!texts[row].isInline()};
    }
    next += SpillFormat::arrayBytes(type, chunk.rows);
  }
  return columns_;
}

const std::byte* SpillReader::loadFirstColumn(const SpillChunk& chunk) {
  return read(chunk, widthOf(format_.types().front()) * chunk.rows);
}

std::byte* SpillReader::read(const SpillChunk& chunk, size_t bytes) {
  if (!bytes_.data() || bytes_.size() < bytes) {
    bytes_ = {};
    bytes_ = Buffer(budget_, bytes + bytes / 8);
  }
  chunk.medium->read(chunk.offset, bytes, bytes_.data());
  return bytes_.data();
}

}  // namespace morsel
