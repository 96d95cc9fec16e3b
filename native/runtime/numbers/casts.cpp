// Numbers from and to text.
#include "runtime/numbers/parse.h"
#include "runtime/numbers/print.h"
#include "runtime/text/conversion.h"
#include "runtime/text/writer.h"

namespace morsel {
namespace {

template <class Action>
void withInteger(Type type, Action action) {
  if (type == Type::i32)
    action(int32_t{});
  else if (type == Type::i64)
    action(int64_t{});
  else
    action(int128{});
}

/** Reads numbers from `min` to `max`: decimals where there is a `scale`, and otherwise integers. */
class ParseExact : public Routine {
 public:
  explicit ParseExact(Call& call)
      : min_(call.options()["min"].wide()),
        max_(call.options()["max"].wide()),
        scale_(call.options()["scale"].isNull() ? -1 : static_cast<int>(call.options()["scale"].integer())) {}

  Flow run(Call& call) override {
    withInteger(call.outputType(0), [&]<class Integer>(Integer) {
      parseRows<Integer>(call, [&](std::string_view text, Integer& result) {
        int128 value = 0;
        const bool parsed = scale_ < 0 ? parseInteger(text, value) : parseDecimal(text, scale_, value);
        result = static_cast<Integer>(value);
        return parsed && min_ <= value && value <= max_;
      });
    });
    return Flow::next;
  }

 private:
  int128 min_;
  int128 max_;
  int scale_;
};

/** Tells the texts that `ParseExact` reads without rounding. */
class FitsScale : public Routine {
 public:
  explicit FitsScale(Call& call) : scale_(static_cast<int>(call.options()["scale"].integer())) {}

  Flow run(Call& call) override {
    parseRows<bool>(call, [&](std::string_view text, bool& fits) {
      fits = fitsScale(text, scale_);
      return true;
    });
    return Flow::next;
  }

 private:
  int scale_;
};

class PrintExact : public Routine {
 public:
  explicit PrintExact(Call& call)
      : scale_(static_cast<int>(call.options()["scale"].integer())),
        leadingZero_(call.options()["leadingZero"].flag()) {}

  Flow run(Call& call) override {
    withInteger(call.inputType(0), [&]<class Integer>(Integer) {
      writeRows<Integer>(call, [&](TextWriter& writer, Integer value) {
        return writer.finish(printDecimal(writer.reserve(kLongestNumber), value, scale_, leadingZero_));
      });
    });
    return Flow::next;
  }

 private:
  int scale_;
  bool leadingZero_;
};

template <class Value, char* (*Print)(char*, Value)>
void printRows(Call& call) {
  writeRows<Value>(call, [](TextWriter& writer, Value value) {
    return writer.finish(Print(writer.reserve(kLongestNumber), value));
  });
}

const RoutineKind<ParseExact> parseExact("number.parse_exact");
const RoutineKind<FitsScale> fitsScaleKind("number.fits_scale");
const RoutineKind<PrintExact> printExact("number.print_exact");

const VectorFunction parseFloats("number.parse_float", [](Call& call) {
  const auto parse = [](std::string_view text, auto& result) { return parseFloat(text, result); };
  if (call.outputType(0) == Type::f32)
    parseRows<float>(call, parse);
  else
    parseRows<double>(call, parse);
});
const VectorFunction printFloats("number.print_float", [](Call& call) {
  if (call.inputType(0) == Type::f32)
    printRows<float, printFloat>(call);
  else
    printRows<double, printFloat>(call);
});

const VectorFunction parseBooleans("number.parse_boolean", [](Call& call) { parseRows<bool>(call, parseBoolean); });
const VectorFunction parseUuids("number.parse_uuid", [](Call& call) { parseRows<int128>(call, parseUuid); });
const VectorFunction printUuids("number.print_uuid", printRows<int128, printUuid>);

uint128 swapBytes(uint128 value) {
  return uint128{__builtin_bswap64(static_cast<uint64_t>(value))} << 64 |
         __builtin_bswap64(static_cast<uint64_t>(value >> 64));
}

const VectorFunction fromBigEndian("number.from_big_endian", [](Call& call) {
  parseRows<uint128>(call, [](std::string_view bytes, uint128& result) {
    if (bytes.size() != sizeof result) return false;
    result = swapBytes(loadUnaligned<uint128>(bytes.data()));
    return true;
  });
});

const VectorFunction toBigEndian("number.to_big_endian", [](Call& call) {
  mapRows<Text, uint128>(call, [&](uint128 value) {
    const uint128 swapped = swapBytes(value);
    return call.copyText({reinterpret_cast<const char*>(&swapped), sizeof swapped});
  });
});

/** Prints 128 unsigned bits in a base from 2 to 36, in capitals. */
const VectorFunction printInBase("number.print_in_base", [](Call& call) {
  writeRows<uint128, int32_t>(call, [](TextWriter& writer, uint128 value, int32_t base) {
    constexpr size_t kMostDigits = 128;
    if (base < 2 || base > 36) fail(ErrorCode::input, "A base must be from 2 to 36, but is " + std::to_string(base));
    char* const end = writer.reserve(kMostDigits) + kMostDigits;
    char* first = end;
    const auto putDigits = [&](auto rest) {
      constexpr std::string_view kDigits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
      const auto divisor = static_cast<unsigned>(base);
      const int bits = std::has_single_bit(divisor) ? std::countr_zero(divisor) : 0;
      do {
        const auto quotient = bits > 0 ? rest >> bits : rest / divisor;
        *--first = kDigits[static_cast<size_t>(rest - quotient * divisor)];
        rest = quotient;
      } while (rest != 0);
    };
    value >> 64 ? putDigits(value) : putDigits(static_cast<uint64_t>(value));
    const Text digits = Text::of(first, end - first);
    if (!digits.isInline()) writer.finish(end);
    return digits;
  });
});

}  // namespace
}  // namespace morsel
