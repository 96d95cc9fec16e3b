#pragma once

#include <string_view>

#include "memory/allocator.h"
#include "runtime/packed.h"
#include "runtime/routine.h"

namespace morsel {

/** The machine bytes of one row of an input. */
inline std::string_view inputBytes(const Call& call, size_t input, uint32_t row) {
  const Type type = call.inputType(input);
  if (type == Type::str) return call.input<Text>(input)[row].view();
  return {call.input<char>(input) + row * widthOf(type), widthOf(type)};
}

/** Calls `visit` with an integer as wide as a fixed-width type. */
template <class Visit>
void withWord(Type type, Visit visit) {
  switch (widthOf(type)) {
    case 1:
      return visit(uint8_t{});
    case 4:
      return visit(uint32_t{});
    case 8:
      return visit(uint64_t{});
    default:
      return visit(uint128{});
  }
}

/** An output that is written from machine bytes, whatever its type. It starts as zeros, and borrows long texts. */
class ElementOutput {
 public:
  ElementOutput(const Call& call, size_t output, uint32_t rows)
      : type_(call.outputType(output)), width_(widthOf(type_)), vector_(call.output<char>(output)) {
    std::memset(vector_, 0, rows * width_);
  }

  Type type() const { return type_; }
  void set(uint32_t row, std::string_view bytes) const {
    if (type_ == Type::str)
      reinterpret_cast<Text*>(vector_)[row] = Text::of(bytes);
    else
      copyBytes(vector_ + row * width_, bytes);
  }

 private:
  Type type_;
  size_t width_;
  char* vector_;
};

/** Bytes that grow at the end. */
class ByteRun {
 public:
  explicit ByteRun(const BudgetPtr& budget) : bytes_(budget) {}

  char* extend(size_t count) {
    if (size_ + count >= bytes_.size()) [[unlikely]]
      bytes_.resize(std::max(size_ + count + 64, size_ * 2));
    return bytes_.data() + std::exchange(size_, size_ + count);
  }
  void append(std::string_view bytes) { copyBytes(extend(bytes.size()), bytes); }
  void append(char byte) { *extend(1) = byte; }
  void clear() { size_ = 0; }
  size_t size() const { return size_; }
  std::string_view view() const { return {bytes_.data(), size_}; }

 private:
  BudgetVector<char> bytes_;
  size_t size_ = 0;
};

/** Packs one sequence after another, where their sizes are not known beforehand. It copies what it is given. */
class ListBuilder {
 public:
  ListBuilder(Call& call, Type type)
      : call_(call), type_(type), validity_(call.budget()), ends_(call.budget()), bytes_(call.budget()) {}

  void add(std::string_view element) {
    bytes_.append(element);
    close(true);
  }
  void addNull() {
    if (type_ != Type::str) std::memset(bytes_.extend(widthOf(type_)), 0, widthOf(type_));
    close(false);
  }
  void add(const Packed& list, uint32_t index) {
    bytes_.append(list.element(index, type_));
    close(list.valid(index));
  }
  void addRange(const Packed& list, uint32_t begin, uint32_t end) {
    if (type_ == Type::str) {
      for (uint32_t index = begin; index < end; ++index) add(list, index);
    } else if (begin < end) {
      validity_.append({list.validity() + begin, end - begin});
      bytes_.append({list.element(begin, type_).data(), (end - begin) * widthOf(type_)});
    }
  }

  bool isEmpty() const { return validity_.size() == 0; }

  Text finish() { return Text::of(finishBytes()); }

  /** The sequence, in the call's scratch memory. */
  std::string_view finishBytes() {
    if (validity_.size() == 0) return {};
    char* const start = call_.allocateText(4 + validity_.size() + ends_.size() + bytes_.size());
    storeUnaligned(start, static_cast<uint32_t>(validity_.size()));
    char* next = start + 4;
    for (ByteRun* part : {&validity_, &ends_, &bytes_}) {
      copyBytes(next, part->view());
      next += part->size();
      part->clear();
    }
    return {start, next};
  }

 private:
  void close(bool valid) {
    validity_.append(static_cast<char>(valid));
    if (type_ == Type::str) storeUnaligned(ends_.extend(4), static_cast<uint32_t>(bytes_.size()));
  }

  Call& call_;
  Type type_;
  ByteRun validity_;
  ByteRun ends_;
  ByteRun bytes_;
};

/** Calls `visit(row)` for the rows that the guard lets through. */
template <class Visit>
void forEachRow(const Call& call, Visit visit) {
  const uint8_t* guard = call.guard();
  const Text* values = call.inputCount() > 0 && call.inputType(0) == Type::str ? call.input<Text>(0) : nullptr;
  for (uint32_t row = 0, count = call.count; row < count; ++row) {
    if (guard && !guard[row]) continue;
    if (values) call.spend(values[row].size());
    visit(row);
  }
}

/** Sets output 0 to what `add(builder, row)` puts together, in each row that counts. */
template <class Add>
void buildLists(Call& call, Type type, Add add) {
  ListBuilder builder(call, type);
  Text* lists = call.output<Text>(0);
  std::fill_n(lists, call.count, Text{});
  forEachRow(call, [&](uint32_t row) {
    add(builder, row);
    lists[row] = builder.finish();
  });
}

inline Packed packedInput(const Call& call, size_t input, uint32_t row) {
  return Packed(call.input<Text>(input)[row].view());
}

}  // namespace morsel
