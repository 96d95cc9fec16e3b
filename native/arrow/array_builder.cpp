#include "arrow/array_builder.h"

#include "arrow/format.h"
#include "runtime/failure.h"
#include "runtime/packed.h"

namespace morsel {
namespace {

void expectOffsetFits(size_t offset) {
  if (offset <= INT32_MAX) return;
  fail(ErrorCode::limit, "One batch of the result holds more than 2 GB in a column. Select shorter values.");
}

template <class Narrow>
void narrow(std::byte* target, const std::byte* values, size_t stride, uint32_t count) {
  for (size_t row = 0; row < count; ++row) {
    storeUnaligned(target + row * sizeof(Narrow), loadUnaligned<Narrow>(values + row * stride));
  }
}

}  // namespace

void GrowingBuffer::grow(const BudgetPtr& budget, size_t bytes) {
  if (data()) {
    buffer_.resize(std::max(bytes, 2 * buffer_.size()));
  } else {
    buffer_ = Buffer(budget, bytes);
  }
}

ArrowBuffer GrowingBuffer::finish() {
  if (!data()) return {};
  return {data(), std::exchange(size_, 0), std::make_shared<Buffer>(std::move(buffer_))};
}

ArrayBuilder::ArrayBuilder(const ArrowField& field, const BudgetPtr& budget)
    : type_(field.type), budget_(budget), layout_(layoutOf(field)), width_(formatWidth(field.format)) {
  children_.reserve(field.children.size());
  for (const ArrowField& child : field.children) children_.emplace_back(child, budget);
}

ArrayBuilder::Layout ArrayBuilder::layoutOf(const ArrowField& field) {
  switch (field.format.at(0)) {
    case 'n':
      return Layout::null;
    case 'b':
      return Layout::bits;
    case 'u':
    case 'z':
      return field.type == Type::str ? Layout::bytes : Layout::uuidText;
    case '+':
      return field.format == "+s" ? Layout::structure : Layout::list;
    default:
      return Layout::fixed;
  }
}

void ArrayBuilder::append(const void* values, const uint8_t* valid, uint32_t count) {
  if (count == 0) return;
  if (valid && !std::memchr(valid, 0, count)) valid = nullptr;
  if (layout_ != Layout::null) appendValidity(valid, count);
  const auto* bytes = static_cast<const std::byte*>(values);
  const auto* texts = static_cast<const Text*>(values);
  const auto isValid = [valid](uint32_t row) { return !valid || valid[row]; };
  switch (layout_) {
    case Layout::null:
      nullCount_ += count;
      break;
    case Layout::bits:
      appendBits(values_, length_, static_cast<const uint8_t*>(values), count);
      break;
    case Layout::fixed:
      appendFixed(bytes, valid, count);
      break;
    case Layout::bytes:
      appendBytes(texts, valid, count);
      break;
    case Layout::uuidText:
      for (uint32_t row = 0; row < count; ++row) {
        appendUuid(loadUnaligned<uint128>(bytes + row * sizeof(uint128)), isValid(row));
      }
      break;
    case Layout::list:
      for (uint32_t row = 0; row < count; ++row) appendList(isValid(row) ? texts[row].view() : "");
      break;
    case Layout::structure:
      for (uint32_t row = 0; row < count; ++row) appendStruct(isValid(row) ? texts[row].view() : "");
      break;
  }
  length_ += count;
}

/** Null `bytes` stand for ones. */
void ArrayBuilder::appendBits(GrowingBuffer& bitmap, size_t position, const uint8_t* bytes, size_t count) {
  const size_t added = (position + count + 7) / 8 - bitmap.size();
  std::memset(bitmap.extend(budget_, added), 0, added);
  auto* bits = reinterpret_cast<uint8_t*>(bitmap.data());
  constexpr uint64_t kLowBits = 0x0101010101010101;
  constexpr uint64_t kGatherLowBits = 0x0102040810204080;
  for (size_t index = 0; index < count;) {
    const size_t bit = position + index;
    if (bit % 8 == 0 && index + 8 <= count) {
      bits[bit / 8] = bytes ? (loadUnaligned<uint64_t>(bytes + index) & kLowBits) * kGatherLowBits >> 56 : 0xff;
      index += 8;
    } else {
      bits[bit / 8] |= (bytes ? bytes[index] & 1 : 1) << bit % 8;
      ++index;
    }
  }
}

void ArrayBuilder::appendValidity(const uint8_t* valid, uint32_t count) {
  if (nullCount_ == 0) {
    if (!valid) return;
    appendBits(validity_, 0, nullptr, length_);
  }
  appendBits(validity_, length_, valid, count);
  if (valid) nullCount_ += std::count(valid, valid + count, 0);
}

void ArrayBuilder::appendFixed(const std::byte* values, const uint8_t* valid, uint32_t count) {
  std::byte* target = values_.extend(budget_, count * width_);
  const size_t stride = widthOf(type_);
  if (width_ == stride) {
    std::memcpy(target, values, count * width_);
  } else if (width_ > stride) {
    for (size_t row = 0; row < count; ++row) {
      storeUnaligned<int128>(target + row * sizeof(int128), loadUnaligned<int64_t>(values + row * sizeof(int64_t)));
    }
  } else {
    const auto cut = width_ == 1   ? narrow<uint8_t>
                     : width_ == 2 ? narrow<uint16_t>
                     : width_ == 4 ? narrow<uint32_t>
                                   : narrow<uint64_t>;
    cut(target, values, stride, count);
  }
  for (size_t row = 0; valid && row < count; ++row) {
    if (!valid[row]) std::memset(target + row * width_, 0, width_);
  }
}

int32_t* ArrayBuilder::extendOffsets(uint32_t count) {
  const size_t leadingZero = offsets_.size() == 0 ? 1 : 0;
  auto* offsets = reinterpret_cast<int32_t*>(offsets_.extend(budget_, (count + leadingZero) * sizeof(int32_t)));
  if (leadingZero) *offsets++ = 0;
  return offsets;
}

void ArrayBuilder::appendBytes(const Text* values, const uint8_t* valid, uint32_t count) {
  int32_t* offsets = extendOffsets(count);
  size_t end = values_.size();
  for (uint32_t row = 0; row < count; ++row) {
    end += !valid || valid[row] ? values[row].size() : 0;
    offsets[row] = static_cast<int32_t>(end);
  }
  expectOffsetFits(end);
  std::byte* target = values_.extend(budget_, end - values_.size());
  for (uint32_t row = 0; row < count; ++row) {
    if (valid && !valid[row]) continue;
    const Text& text = values[row];
    // A copy of constant size is two moves. What it writes too many is overwritten, or lands in the buffer's slack.
    if (text.isInline()) {
      std::memcpy(target, text.data(), Text::kInlineCapacity);
    } else {
      std::memcpy(target, text.data(), text.size());
    }
    target += text.size();
  }
}

void ArrayBuilder::appendUuid(uint128 value, bool valid) {
  constexpr std::string_view kPattern = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
  value ^= uint128{1} << 127;
  auto* target = reinterpret_cast<char*>(values_.extend(budget_, valid ? kPattern.size() : 0));
  for (size_t index = 0; valid && index < kPattern.size(); ++index) {
    const bool isDigit = kPattern[index] == 'x';
    target[index] = isDigit ? "0123456789abcdef"[static_cast<size_t>(value >> 124)] : '-';
    if (isDigit) value <<= 4;
  }
  expectOffsetFits(values_.size());
  *extendOffsets(1) = static_cast<int32_t>(values_.size());
}

void ArrayBuilder::appendElement(std::string_view bytes, bool valid) {
  Text value{};
  if (valid && type_ == Type::str) {
    value = Text::of(bytes);
  } else if (valid) {
    std::memcpy(&value, bytes.data(), std::min(bytes.size(), sizeof(value)));
  }
  const uint8_t validByte = valid;
  append(&value, &validByte, 1);
}

void ArrayBuilder::appendList(std::string_view packed) {
  const Packed list(packed);
  ArrayBuilder& elements = children_[0];
  if (elements.type_ == Type::str) {
    for (uint32_t index = 0; index < list.count(); ++index) {
      elements.appendElement(list.element(index, Type::str), list.valid(index));
    }
  } else if (list.count() > 0) {
    elements.append(list.fixedElements(), reinterpret_cast<const uint8_t*>(list.validity()), list.count());
  }
  expectOffsetFits(elements.length_);
  *extendOffsets(1) = static_cast<int32_t>(elements.length_);
}

void ArrayBuilder::appendStruct(std::string_view packed) {
  const Packed fields(packed);
  for (uint32_t index = 0; index < children_.size(); ++index) {
    const bool valid = index < fields.count() && fields.valid(index);
    children_[index].appendElement(valid ? fields.element(index, Type::str) : "", valid);
  }
}

size_t ArrayBuilder::bytes() const {
  size_t total = validity_.size() + offsets_.size() + values_.size();
  for (const ArrayBuilder& child : children_) total += child.bytes();
  return total;
}

Owned<ArrowArray> ArrayBuilder::finish() {
  ArrayParts parts{.length = static_cast<int64_t>(std::exchange(length_, 0)),
                   .nullCount = static_cast<int64_t>(std::exchange(nullCount_, 0))};
  parts.buffers.reserve(3);
  if (layout_ != Layout::null) parts.buffers.push_back(validity_.finish());
  const bool isText = layout_ == Layout::bytes || layout_ == Layout::uuidText;
  if (isText || layout_ == Layout::list) {
    extendOffsets(0);
    parts.buffers.push_back(offsets_.finish());
  }
  if (isText || layout_ == Layout::bits || layout_ == Layout::fixed) parts.buffers.push_back(values_.finish());
  for (ArrayBuilder& child : children_) parts.children.push_back(child.finish());
  return exportArray(std::move(parts));
}

}  // namespace morsel
