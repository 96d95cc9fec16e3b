#pragma once

#include <utility>

#include "formats/parquet/bytes.h"
#include "formats/parquet/constants.h"

namespace morsel::parquet {

/// Reads Thrift's compact protocol. A visitor is called for each field or element, and takes it with the method for
/// its type. What it does not take, or asks for as another type, is skipped.
class ThriftReader {
 public:
  explicit ThriftReader(std::string_view bytes) : bytes_(bytes) {}

  const ByteCursor& bytes() const { return bytes_; }

  /// Calls `visit(id)` for each field. A reader begins at a struct.
  template <class Visit>
  void fields(Visit visit) {
    if (!claim(ThriftType::structure)) return;
    descend();
    int id = 0;
    for (uint8_t head = bytes_.byte(); (head & 15) != 0; head = bytes_.byte()) {
      id = static_cast<int16_t>(head >> 4 == 0 ? bytes_.zigzag() : id + (head >> 4));
      pending_ = static_cast<ThriftType>(head & 15);
      visit(id);
      if (pending_ != ThriftType::stop) skip();
    }
    --depth_;
  }

  template <class Visit>
  void elements(Visit visit) {
    if (!claim(ThriftType::list) && !claim(ThriftType::set)) return;
    descend();
    const uint8_t head = bytes_.byte();
    // Every element takes a byte or more, so a false count ends with the data.
    for (uint64_t left = head >> 4 == 15 ? bytes_.varint() : head >> 4; left > 0; --left) {
      beginElement(head & 15);
      visit();
      if (pending_ != ThriftType::stop) skip();
    }
    --depth_;
  }

  /// Gives -1 for any other type.
  int64_t integer() {
    if (claim(ThriftType::i32) || claim(ThriftType::i64) || claim(ThriftType::i16)) return bytes_.zigzag();
    return claim(ThriftType::i8) ? static_cast<int8_t>(bytes_.byte()) : -1;
  }
  bool boolean() { return claim(ThriftType::booleanTrue); }
  /// Its `data()` is null for any other type.
  std::string_view binary() { return claim(ThriftType::binary) ? bytes_.take(bytes_.varint()) : std::string_view(); }

 private:
  static constexpr int kDeepest = 32;

  bool claim(ThriftType type) {
    if (pending_ != type) return false;
    pending_ = ThriftType::stop;
    return true;
  }

  void descend() {
    if (++depth_ > kDeepest) corrupt("its metadata is nested too deeply");
  }

  void beginElement(uint8_t type) {
    pending_ = static_cast<ThriftType>(type);
    if (pending_ == ThriftType::stop) corrupt("its metadata has a list of nothing");
    if (pending_ == ThriftType::booleanTrue || pending_ == ThriftType::booleanFalse)
      pending_ = bytes_.byte() == 1 ? ThriftType::booleanTrue : ThriftType::booleanFalse;
  }

  void skip();

  ByteCursor bytes_;
  /// The type of the value that comes next, or `stop` once that has been taken.
  ThriftType pending_ = ThriftType::structure;
  int depth_ = 0;
};

}  // namespace morsel::parquet
