#pragma once

#include <bit>
#include <limits>
#include <vector>

#include "runtime/nested/elements.h"

namespace morsel {

/** An integer that orders as the float does, with both zeros alike, and all NaNs alike and last. */
inline int64_t orderedFloat(double value) {
  if (value != value) return std::numeric_limits<int64_t>::max();
  const auto bits = std::bit_cast<int64_t>(value + 0.0);
  return bits < 0 ? bits ^ std::numeric_limits<int64_t>::max() : bits;
}

/** How a value lies in memory, as far as its order depends on it. See `layoutOf` in src/types/compare.ts. */
class Layout {
 public:
  explicit Layout(const Spec& spec);

  Type type() const { return type_; }
  bool isNested() const { return form_ != Form::plain; }
  /** Whether values are equal exactly when their bytes are. */
  bool isCanonical() const { return !isNested() && weights_.empty() && type_ != Type::f32 && type_ != Type::f64; }

  /** The rank of a value of up to 8 bytes. */
  int64_t narrowKey(const char* bytes) const {
    switch (type_) {
      case Type::i64:
        return loadUnaligned<int64_t>(bytes);
      case Type::i32:
        return loadUnaligned<int32_t>(bytes);
      case Type::f64:
        return orderedFloat(loadUnaligned<double>(bytes));
      case Type::f32:
        return orderedFloat(loadUnaligned<float>(bytes));
      default:
        return *bytes;
    }
  }

  /** The rank of an `i128`. With weights, it is the weighted sum of two 32-bit parts and a 64-bit one. */
  int128 wideKey(const char* bytes) const {
    if (weights_.empty()) return loadUnaligned<int128>(bytes);
    return weights_[0] * loadUnaligned<int32_t>(bytes) + weights_[1] * loadUnaligned<int32_t>(bytes + 4) +
           weights_[2] * loadUnaligned<int64_t>(bytes + 8);
  }

  /** Appends bytes that order as the value does, with NULL parts last. No such key is a prefix of another. */
  void appendKey(ByteRun& key, std::string_view value) const;

 private:
  enum class Form : uint8_t { plain, list, fields };

  Type type_;
  Form form_ = Form::plain;
  std::vector<int128> weights_;
  std::vector<Layout> children_;
};

}  // namespace morsel
