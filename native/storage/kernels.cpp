#include "storage/kernels.h"

#include <array>
#include <bit>
#include <cmath>
#include <type_traits>

// The loader picks the clone that suits the CPU. Flattening puts the loops inside the clones.
// The loader chooses among clones before ThreadSanitizer has started.
#if defined(__x86_64__) && defined(__linux__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define MORSEL_KERNEL __attribute__((target_clones("avx2", "default"), flatten))
#else
#define MORSEL_KERNEL
#endif

namespace morsel::storage {
namespace {

constexpr std::array<uint32_t, kLargestScale + 1> kPowersOfTen = {
    1, 10, 100, 1'000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000, 1'000'000'000};

/// Calls `visit` with a zero of the signed integer type that is as wide as `type`.
template <class Visit>
auto withNarrow(Type type, Visit visit) {
  if (widthOf(type) == 1) return visit(int8_t{});
  if (widthOf(type) == 2) return visit(int16_t{});
  return visit(int32_t{});
}

template <class Visit>
auto withInteger(Type type, Visit visit) {
  if (widthOf(type) == 16) return visit(int128{});
  if (widthOf(type) == 8) return visit(int64_t{});
  return withNarrow(type, visit);
}

/// Values may lie in a caller's buffer, which aligns 128-bit values to 8 bytes at best.
template <class T>
T at(const void* values, size_t row) {
  return loadUnaligned<T>(static_cast<const std::byte*>(values) + row * sizeof(T));
}

template <class From, class To, class Convert>
void transform(const void* __restrict values, void* __restrict target, size_t count, Convert convert) {
  auto* results = static_cast<To*>(target);
  // NOLINTNEXTLINE(bugprone-signed-char-misuse): these bytes are signed numbers.
  for (size_t row = 0; row < count; ++row) results[row] = static_cast<To>(convert(at<From>(values, row)));
}

}  // namespace

Type narrowestStorage(const Bounds& bounds) {
  const int128 magnitude = std::max(bounds.max, ~bounds.min);
  if (magnitude <= INT8_MAX) return Type::i8;
  if (magnitude <= INT16_MAX) return Type::i16;
  if (magnitude <= INT32_MAX) return Type::i32;
  return magnitude <= INT64_MAX ? Type::i64 : Type::i128;
}

MORSEL_KERNEL Bounds findBounds(Type type, const void* values, size_t count) {
  return withInteger(type, [=]<class T>(T) {
    T least = at<T>(values, 0);
    T greatest = least;
    for (size_t row = 0; row < count; ++row) {
      const T value = at<T>(values, row);
      least = value < least ? value : least;
      greatest = value > greatest ? value : greatest;
    }
    return Bounds{least, greatest};
  });
}

MORSEL_KERNEL size_t countValid(const uint8_t* validity, size_t count) {
  uint32_t valid = 0;
  for (size_t row = 0; row < count; ++row) valid += validity[row];
  return valid;
}

MORSEL_KERNEL void replaceNulls(Type type, const void* values, const uint8_t* validity, const void* filler,
                                void* target, size_t count) {
  withInteger(type, [=]<class T>(T) {
    const T replacement = at<T>(filler, 0);
    for (size_t row = 0; row < count; ++row) {
      const T value = at<T>(values, row);
      static_cast<T*>(target)[row] = validity[row] != 0 ? value : replacement;
    }
  });
}

void fill(Type type, const void* filler, void* target, size_t count) {
  withInteger(type, [=]<class T>(T) { std::fill_n(static_cast<T*>(target), count, at<T>(filler, 0)); });
}

MORSEL_KERNEL void convertIntegers(Type from, const void* values, Type to, void* target, size_t count) {
  withInteger(from, [=]<class From>(From) {
    withInteger(to,
                [=]<class To>(To) { transform<From, To>(values, target, count, [](From value) { return value; }); });
  });
}

MORSEL_KERNEL void convertCodes(Type from, const void* codes, Type to, void* target, size_t count) {
  withNarrow(from, [=]<class From>(From) {
    using Code = std::make_unsigned_t<From>;
    withNarrow(to, [=]<class To>(To) { transform<Code, To>(codes, target, count, [](Code code) { return code; }); });
  });
}

void decodeCodes(Type from, const void* codes, const Text* entries, Text* target, size_t count) {
  withNarrow(from, [=]<class From>(From) {
    using Code = std::make_unsigned_t<From>;
    transform<Code, Text>(codes, target, count, [=](Code code) { return entries[code]; });
  });
}

MORSEL_KERNEL bool encodeScaled(const double* values, int scale, int32_t* codes, size_t count) {
  // Adding this rounds to a whole number, and leaves that number in the low bits of the sum.
  constexpr double kShift = 0x1p52;
  const double factor = kPowersOfTen[scale];
  uint64_t faults = 0;
  for (size_t row = 0; row < count; ++row) {
    const double magnitude = std::fabs(values[row]);
    const double shifted = magnitude * factor + kShift;
    const uint64_t whole = std::bit_cast<uint64_t>(shifted) ^ std::bit_cast<uint64_t>(kShift);
    const double decoded = (shifted - kShift) / factor;
    faults |= whole >> 31 | (std::bit_cast<uint64_t>(decoded) ^ std::bit_cast<uint64_t>(magnitude));
    codes[row] = static_cast<int32_t>(whole ^ -(std::bit_cast<uint64_t>(values[row]) >> 63));
  }
  return faults == 0;
}

MORSEL_KERNEL void decodeScaled(Type from, const void* codes, int scale, double* target, size_t count) {
  const double factor = kPowersOfTen[scale];
  withNarrow(from, [=]<class From>(From) {
    transform<From, double>(codes, target, count, [=](int32_t code) {
      return std::copysign((code ^ code >> 31) / factor, static_cast<double>(code));
    });
  });
}

MORSEL_KERNEL void rescale(Type from, const void* codes, int digits, Type to, void* target, size_t count) {
  const auto raise = [factor = kPowersOfTen[digits]](int32_t code) {
    const auto sign = static_cast<uint32_t>(code >> 31);
    return ((code ^ sign) * factor) ^ sign;
  };
  withNarrow(from, [=]<class From>(From) {
    withNarrow(to, [=]<class To>(To) { transform<From, To>(codes, target, count, raise); });
  });
}

Bounds rescale(const Bounds& codes, int digits) {
  const auto raise = [factor = kPowersOfTen[digits]](int128 code) {
    return code < 0 ? ~(~code * factor) : code * factor;
  };
  return {raise(codes.min), raise(codes.max)};
}

}  // namespace morsel::storage
