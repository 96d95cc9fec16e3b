#pragma once

#include "formats/parquet/constants.h"
#include "formats/write/bytes.h"

namespace morsel::write {

using parquet::ThriftType;

inline char* putVarint(char* target, uint64_t value) {
  for (; value >= 0x80; value >>= 7) *target++ = static_cast<char>(value | 0x80);
  *target = static_cast<char>(value);
  return target + 1;
}

/** Writes structs in Thrift's compact protocol. A struct's fields must come by rising number, less than 16 apart. */
class ThriftWriter {
 public:
  explicit ThriftWriter(ByteBuffer& bytes) : bytes_(bytes) {}

  /** A struct on its own, or as an element. */
  template <class Fields>
  void structure(Fields fields) {
    const int outer = std::exchange(lastField_, 0);
    fields();
    bytes_.put(ThriftType::stop);
    lastField_ = outer;
  }
  template <class Fields>
  void structure(int field, Fields fields) {
    header(field, ThriftType::structure);
    structure(fields);
  }

  void boolean(int field, bool value) { header(field, typeOf(value)); }
  template <class T>
  void i32(int field, T value) {
    header(field, ThriftType::i32);
    integer(static_cast<int64_t>(value));
  }
  void i64(int field, size_t value) {
    header(field, ThriftType::i64);
    integer(static_cast<int64_t>(value));
  }
  void binary(int field, std::string_view value) {
    header(field, ThriftType::binary);
    binary(value);
  }

  /** The caller adds the elements. */
  void list(int field, ThriftType element, size_t count) {
    constexpr size_t kLongList = 15;
    header(field, ThriftType::list);
    bytes_.put(static_cast<uint8_t>(std::min(count, kLongList) << 4 | static_cast<uint8_t>(element)));
    if (count >= kLongList) varint(count);
  }
  void boolean(bool value) { bytes_.put(typeOf(value)); }
  void integer(int64_t value) { varint(static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63)); }
  void binary(std::string_view value) {
    varint(value.size());
    bytes_.append(value);
  }

  /** A struct that TypeScript describes as a list of `[field, value]`: see `Struct` in src/sinks/parquet-schema.ts. */
  void described(const Spec& fields) {
    structure([&] {
      for (const Spec& entry : fields.items()) {
        const auto field = static_cast<int>(entry.items()[0].integer());
        const Spec& value = entry.items()[1];
        if (!value["i32"].isNull()) i32(field, value["i32"].integer());
        if (!value["boolean"].isNull()) boolean(field, value["boolean"].flag());
        if (!value["binary"].isNull()) binary(field, value["binary"].text());
        if (!value["i8"].isNull()) {
          header(field, ThriftType::i8);
          bytes_.put(static_cast<int8_t>(value["i8"].integer()));
        }
        if (!value["struct"].isNull()) {
          header(field, ThriftType::structure);
          described(value["struct"]);
        }
      }
    });
  }

 private:
  static ThriftType typeOf(bool value) { return value ? ThriftType::booleanTrue : ThriftType::booleanFalse; }
  void varint(uint64_t value) { bytes_.endAt(putVarint(bytes_.reserve(10), value)); }
  void header(int field, ThriftType type) {
    const int step = field - std::exchange(lastField_, field);
    bytes_.put(static_cast<uint8_t>(step << 4 | static_cast<uint8_t>(type)));
  }

  ByteBuffer& bytes_;
  int lastField_ = 0;
};

}  // namespace morsel::write
