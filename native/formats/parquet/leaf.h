#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/parquet/constants.h"
#include "runtime/spec.h"

namespace morsel::parquet {

class TextCodes;

/// How stored values become the engine's. In the order of CONVERSIONS in src/sources/parquet/leaf-types.ts.
enum class Conversion : uint8_t {
  /// Booleans, floats, and signed integers of any width.
  same,
  unsignedInteger,
  millis,
  nanos,
  int96,
  float16,
  /// Two's complement of any length.
  bigEndian,
  uuid,
  interval,
  bytes,
  text,
  /// Zeros, for a column that holds only NULLs.
  nothing,
};

/// A column of the file's row groups, and how to read it: a `Leaf` of src/sources/parquet/schema.ts.
struct Leaf {
  static Leaf of(const Spec& spec);

  /// The bytes of a value as it is decoded: a `Text` for a byte array, and a byte for a boolean.
  size_t storedWidth() const;
  size_t width() const { return codes ? sizeof(int32_t) : widthOf(type); }
  /// Whether converted values point at the bytes of their page.
  bool borrows() const { return type == Type::str && !codes; }

  size_t index = 0;
  PhysicalType physical = PhysicalType::int32;
  uint32_t typeLength = 0;
  uint8_t definition = 0;
  uint8_t repetition = 0;
  Conversion conversion = Conversion::same;
  Type type = Type::i32;
  /// Set where the type allows less than the conversion can give.
  bool isLimited = false;
  int128 least = 0;
  int128 greatest = 0;
  bool cutsNanoseconds = false;
  /// Whether bounds that follow the order of its type are of use.
  bool isOrdered = false;
  /// Set to read text as its codes.
  const TextCodes* codes = nullptr;
};

/// A column of the table, or a part of one.
struct Field {
  enum class Kind : uint8_t { leaf, list, structure };

  static Field of(const Spec& spec);
  Type type() const { return kind == Kind::leaf ? leaf.type : Type::str; }

  Kind kind = Kind::leaf;
  /// For messages.
  std::string name;
  /// The least definition level at which it is not NULL. A list has elements above that.
  uint8_t definition = 0;
  Leaf leaf;
  std::vector<Field> children;
};

}  // namespace morsel::parquet
