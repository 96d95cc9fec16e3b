// Where the decoder puts a value. A sink that is given nothing holds NULL.
#pragma once

#include "memory/arena.h"
#include "runtime/nested/elements.h"

namespace morsel::json {

struct Column {
  std::byte* values = nullptr;
  uint8_t* valid = nullptr;
  size_t width = 0;
};

/// One row of a vector, which starts as zeros.
struct RowSink {
  std::byte* fixed(size_t width) const {
    column.valid[row] = 1;
    return column.values + row * width;
  }
  /// The text lies in the input.
  void borrow(std::string_view text) const {
    storeUnaligned(fixed(sizeof(Text)), Text::ofPadded(text.data(), text.size()));
  }
  template <class Fill>
  void build(size_t size, Fill fill) const {
    char* const bytes = reinterpret_cast<char*>(arena.allocate(size));
    fill(bytes);
    borrow({bytes, size});
  }
  void clear() const {
    column.valid[row] = 0;
    std::memset(column.values + row * column.width, 0, column.width);
  }

  const Column& column;
  uint32_t row;
  Arena& arena;
};

/// The end of the elements of a list, a struct or a map.
struct PartSink {
  std::byte* fixed(size_t width) {
    isValid = true;
    return reinterpret_cast<std::byte*>(bytes.extend(width));
  }
  void borrow(std::string_view text) {
    build(text.size(), [&](char* target) { std::memcpy(target, text.data(), text.size()); });
  }
  template <class Fill>
  void build(size_t size, Fill fill) {
    isValid = true;
    fill(bytes.extend(size));
  }

  ByteRun& bytes;
  bool isValid = false;
};

}  // namespace morsel::json
