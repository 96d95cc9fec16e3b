#include "formats/parquet/conversion.h"

#include <limits>

#include "formats/instructions.h"
#include "formats/parquet/fault.h"
#include "formats/parquet/text_codes.h"
#include "runtime/numbers/half.h"
#include "runtime/text.h"

namespace morsel::parquet {
namespace {

constexpr int64_t kJulianDayOf1970 = 2440588;
constexpr uint64_t kMicrosPerDay = 86'400'000'000;

struct Values {
  template <class In, class Out, class Change>
  const void* map(Change change) const {
    return withWidest([*this, change](auto) {
      for (size_t row = 0, end = count; row < end; ++row)
        storeUnaligned<Out>(out + row * sizeof(Out), change(loadUnaligned<In>(stored + row * sizeof(In))));
      return out;
    });
  }

  template <class In>
  const void* widen(Type type) const {
    const auto same = [](In value) { return value; };
    if (widthOf(type) == sizeof(In)) return stored;
    return type == Type::i64 ? map<In, int64_t>(same) : map<In, int128>(same);
  }

  /// For byte arrays of either kind, and INT96.
  template <class Out, class Change>
  const void* mapBytes(const Leaf& leaf, Change change) const {
    const size_t width = leaf.storedWidth();
    const bool areViews = leaf.physical == PhysicalType::byteArray;
    for (size_t row = 0; row < count; ++row) {
      const std::string_view bytes =
          areViews ? reinterpret_cast<const Text*>(stored)[row].view() : std::string_view(stored + row * width, width);
      storeUnaligned<Out>(out + row * sizeof(Out), change(bytes));
    }
    return out;
  }

  const char* stored;
  uint32_t count;
  char* out;
};

int64_t fromMillis(int64_t millis) {
  int64_t micros = 0;
  if (__builtin_mul_overflow(millis, 1000, &micros))
    fail(ErrorCode::conversion, "the value " + std::to_string(millis) + " does not fit in 64 bits as microseconds");
  return micros;
}

int64_t fromNanos(int64_t nanos, bool cuts) {
  const int64_t rest = nanos % 1000;
  if (rest != 0 && !cuts) [[unlikely]] {
    fail(ErrorCode::conversion,
         "a value has nanoseconds, which would be lost. To cut them off, use read_parquet(..., "
         "truncate_nanoseconds => true)");
  }
  return nanos / 1000 - (rest < 0 ? 1 : 0);
}

int64_t fromInt96(std::string_view bytes, bool cuts) {
  // Spark lets this sum wrap around as it writes the latest instants, so it must wrap back.
  const auto days = static_cast<uint64_t>(loadUnaligned<int32_t>(bytes.data() + 8) - kJulianDayOf1970);
  return static_cast<int64_t>(days * kMicrosPerDay + fromNanos(loadUnaligned<int64_t>(bytes.data()), cuts));
}

uint128 loadBigEndian(const char* bytes) {
  return uint128{__builtin_bswap64(loadUnaligned<uint64_t>(bytes))} << 64 |
         __builtin_bswap64(loadUnaligned<uint64_t>(bytes + 8));
}

[[noreturn]] void failRange() { corrupt("a value lies outside the range of the column's type"); }

/// It may read 16 bytes, whatever the length.
int128 fromBigEndian(std::string_view bytes) {
  if (bytes.empty()) corrupt("a decimal has no bytes");
  for (; bytes.size() > sizeof(int128); bytes.remove_prefix(1)) {
    if (static_cast<int8_t>(bytes[0]) != static_cast<int8_t>(bytes[1]) >> 7) failRange();
  }
  return static_cast<int128>(loadBigEndian(bytes.data())) >> (sizeof(int128) - bytes.size()) * 8;
}

const void* convertBigEndian(const Leaf& leaf, const Values& values) {
  if (leaf.type == Type::i128) return values.mapBytes<int128>(leaf, fromBigEndian);
  if (leaf.physical == PhysicalType::fixedByteArray && leaf.typeLength <= sizeof(int64_t)) {
    return values.mapBytes<int64_t>(leaf, [](std::string_view bytes) {
      return static_cast<int64_t>(__builtin_bswap64(loadUnaligned<uint64_t>(bytes.data()))) >> (8 - bytes.size()) * 8;
    });
  }
  return values.mapBytes<int64_t>(leaf, [](std::string_view bytes) {
    const int128 value = fromBigEndian(bytes);
    if (value != static_cast<int64_t>(value)) failRange();
    return static_cast<int64_t>(value);
  });
}

uint128 fromInterval(std::string_view bytes) {
  const auto monthsAndDays = loadUnaligned<uint64_t>(bytes.data());
  if ((monthsAndDays & 0x8000'0000'8000'0000) != 0) failRange();
  return uint128{loadUnaligned<uint32_t>(bytes.data() + 8) * uint64_t{1000}} << 64 | monthsAndDays;
}

const void* convertUnchecked(const Leaf& leaf, const Values& values) {
  const bool isNarrow = leaf.physical == PhysicalType::int32;
  const bool cuts = leaf.cutsNanoseconds;
  switch (leaf.conversion) {
    case Conversion::same:
      if (leaf.type != Type::i64 && leaf.type != Type::i128) return values.stored;
      return isNarrow ? values.widen<int32_t>(leaf.type) : values.widen<int64_t>(leaf.type);
    case Conversion::unsignedInteger:
      return isNarrow ? values.widen<uint32_t>(leaf.type) : values.widen<uint64_t>(leaf.type);
    case Conversion::millis:
      return isNarrow ? values.map<int32_t, int64_t>([](int32_t millis) { return millis * int64_t{1000}; })
                      : values.map<int64_t, int64_t>([](int64_t millis) { return fromMillis(millis); });
    case Conversion::nanos:
      return values.map<int64_t, int64_t>([cuts](int64_t nanos) { return fromNanos(nanos, cuts); });
    case Conversion::int96:
      return values.mapBytes<int64_t>(leaf, [cuts](std::string_view bytes) { return fromInt96(bytes, cuts); });
    case Conversion::float16:
      return values.map<uint16_t, float>([](uint16_t bits) { return fromHalf(bits); });
    case Conversion::bigEndian:
      return convertBigEndian(leaf, values);
    case Conversion::uuid:
      return values.mapBytes<uint128>(
          leaf, [](std::string_view bytes) { return loadBigEndian(bytes.data()) ^ uint128 { 1 } << 127; });
    case Conversion::interval:
      return values.mapBytes<uint128>(leaf, fromInterval);
    case Conversion::bytes:
    case Conversion::text:
      if (leaf.codes) return leaf.codes->encode(reinterpret_cast<const Text*>(values.stored), values.count, values.out);
      if (leaf.physical == PhysicalType::byteArray) return values.stored;
      return values.mapBytes<Text>(leaf, [](std::string_view bytes) { return Text::of(bytes); });
    case Conversion::nothing:
      break;
  }
  return std::memset(values.out, 0, values.count * leaf.width());
}

template <class Unsigned>
void checkRange(const Leaf& leaf, const void* values, uint32_t count) {
  const auto least = static_cast<Unsigned>(leaf.least);
  const Unsigned furthest = withWidest([=](auto) {
    Unsigned most = 0;
    for (size_t row = 0; row < count; ++row)
      most = std::max<Unsigned>(most, loadUnaligned<Unsigned>(static_cast<const Unsigned*>(values) + row) - least);
    return most;
  });
  if (furthest > static_cast<Unsigned>(leaf.greatest) - least) failRange();
}

}  // namespace

const void* convert(const Leaf& leaf, const void* stored, uint32_t count, void* out) {
  const void* values = convertUnchecked(leaf, {static_cast<const char*>(stored), count, static_cast<char*>(out)});
  if (!leaf.isLimited) return values;
  if (leaf.type == Type::i32) checkRange<uint32_t>(leaf, values, count);
  if (leaf.type == Type::i64) checkRange<uint64_t>(leaf, values, count);
  if (leaf.type == Type::i128) checkRange<uint128>(leaf, values, count);
  return values;
}

}  // namespace morsel::parquet
