#include "spill/chunk.h"

#include <span>

#include "runtime/text.h"

namespace morsel {

SpillFormat::SpillFormat(const Spec& types) {
  for (const Spec& type : types.items()) rowBytes_ += widthOf(types_.emplace_back(type.type()));
}

SpillReader::SpillReader(const SpillFormat& format, BudgetPtr budget)
    : format_(format), budget_(std::move(budget)), views_(budget_, format.textColumns() * kVectorSize * sizeof(Text)) {}

const std::vector<const std::byte*>& SpillReader::load(const SpillChunk& chunk) {
  const std::byte* next = read(chunk, chunk.bytes);
  columns_.clear();
  for (const Type type : format_.types()) {
    columns_.push_back(next);
    next += SpillFormat::arrayBytes(type, chunk.rows);
  }
  const auto* text = reinterpret_cast<const char*>(next);
  auto* views = views_.as<Text>();
  for (size_t column = 0; column < columns_.size(); ++column) {
    if (format_.types()[column] != Type::str) continue;
    const std::span lengths(reinterpret_cast<const uint32_t*>(columns_[column]), chunk.rows);
    columns_[column] = reinterpret_cast<const std::byte*>(views);
    for (const uint32_t length : lengths) {
      *views++ = Text::ofPadded(text, length);
      text += length;
    }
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
