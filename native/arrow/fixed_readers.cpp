// Readers of numbers, decimals, dates, times and intervals.

#include "arrow/array_reader.h"
#include "arrow/format.h"
#include "runtime/failure.h"
#include "runtime/numbers/half.h"

namespace morsel {
namespace {

constexpr int64_t kMillisPerDay = 86'400'000;
constexpr int64_t kMicrosPerDay = kMillisPerDay * 1000;
constexpr size_t kMostDigitsChecked = 38;

/** `Convert` makes a machine value from an `In`, or fails. It never sees what lies under a NULL. */
template <class In, class Convert>
class FixedReader : public ArrayReader {
 public:
  using Out = std::invoke_result_t<Convert, In>;

  FixedReader(const ArraySource& source, Convert convert)
      : ArrayReader(source), values_(source.buffer(1, source.end() * sizeof(In)).data()), convert_(convert) {
    if (sizeof(Out) != widthOf(type())) fail(ErrorCode::internal, "An Arrow field has the wrong machine type");
  }

  void convert(size_t position, size_t count, std::byte* values, uint8_t* valid, Arena&) const override {
    const char* input = values_ + position * sizeof(In);
    for (size_t row = 0; row < count; ++row) {
      const In value = loadUnaligned<In>(input + row * sizeof(In));
      storeUnaligned<Out>(values + row * sizeof(Out), valid[row] ? convert_(value) : Out{});
    }
  }

 private:
  const char* values_;
  Convert convert_;
};

template <class In, class Convert>
ReaderPtr converting(const ArraySource& source, Convert convert) {
  return std::make_shared<FixedReader<In, Convert>>(source, convert);
}

template <class In, class Out>
ReaderPtr widening(const ArraySource& source) {
  return converting<In>(source, [](In value) { return static_cast<Out>(value); });
}

[[noreturn]] void failValue(int64_t value, const char* problem) {
  fail(ErrorCode::conversion, "the value " + std::to_string(value) + " " + problem);
}

/** A unit of our own: nanoseconds that may be rounded down. */
constexpr char kLooseNanos = 'N';

/** `unit` is the letter that a format string has for it. */
int64_t toMicros(int64_t count, char unit) {
  if (unit == kLooseNanos) return count / 1000 - (count % 1000 < 0 ? 1 : 0);
  if (unit == 'n') {
    if (count % 1000 != 0)
      failValue(count,
                "has nanoseconds, which would be lost. Round it to microseconds first, or for a file set "
                "truncate_nanoseconds => true");
    return count / 1000;
  }
  int64_t micros = 0;
  const int64_t factor = unit == 's' ? 1'000'000 : unit == 'm' ? 1000 : 1;
  if (__builtin_mul_overflow(count, factor, &micros)) failValue(count, "does not fit in 64 bits as microseconds");
  return micros;
}

int64_t toTime(int64_t count, char unit) {
  const int64_t micros = toMicros(count, unit);
  if (micros < 0 || micros > kMicrosPerDay) failValue(count, "is not a time of day");
  return micros;
}

int32_t toDays(int64_t millis) {
  if (millis % kMillisPerDay != 0) failValue(millis, "is a date with a time of day. Give it a Timestamp type");
  const int64_t days = millis / kMillisPerDay;
  if (days != static_cast<int32_t>(days)) failValue(millis, "is out of range for a date");
  return static_cast<int32_t>(days);
}

struct Interval {
  int32_t months, days;
  /** Microseconds in the engine, and nanoseconds in Arrow. */
  int64_t time;
};

struct DayTime {
  int32_t days, millis;
};

ReaderPtr makeTemporalReader(const ArraySource& source) {
  const std::string_view format = source.format();
  const char unit = format.at(2) == 'n' && source.context.truncatesNanoseconds ? kLooseNanos : format[2];
  if (format == "tdD") return widening<int32_t, int32_t>(source);
  if (format == "tdm") return converting<int64_t>(source, [](int64_t millis) { return toDays(millis); });
  if (format == "tiM") return converting<int32_t>(source, [](int32_t months) { return Interval{months, 0, 0}; });
  if (format == "tiD") {
    return converting<DayTime>(source, [](DayTime span) { return Interval{0, span.days, toMicros(span.millis, 'm')}; });
  }
  if (format == "tin") {
    return converting<Interval>(
        source, [unit](Interval span) { return Interval{span.months, span.days, toMicros(span.time, unit)}; });
  }
  if (format[1] == 'D') {
    return converting<int64_t>(source, [unit](int64_t count) { return Interval{0, 0, toMicros(count, unit)}; });
  }
  if (format[1] == 's') return converting<int64_t>(source, [unit](int64_t count) { return toMicros(count, unit); });
  const auto time = [unit](int64_t count) { return toTime(count, unit); };
  return formatWidth(format) == 4 ? converting<int32_t>(source, time) : converting<int64_t>(source, time);
}

struct Int256 {
  int128 low, high;
};

/** Code is compiled for the range that a precision allows, so a value outside it must not get in. */
template <class Out>
struct DecimalCheck {
  explicit DecimalCheck(size_t precision) : precision(precision) {
    for (size_t digit = 0; digit < std::min(precision, kMostDigitsChecked); ++digit) limit *= 10;
  }

  Out operator()(int128 value) const {
    if (precision <= kMostDigitsChecked && (value >= limit || value <= -limit)) failDigits();
    return static_cast<Out>(value);
  }
  Out operator()(Int256 value) const {
    if (value.high != value.low >> 127) failDigits();
    return (*this)(value.low);
  }
  [[noreturn]] void failDigits() const {
    fail(ErrorCode::conversion,
         "a decimal has more than the " + std::to_string(precision) + " digits of its type. Give it a wider type");
  }

  size_t precision;
  int128 limit = 1;
};

template <class Out>
ReaderPtr makeDecimalReader(const ArraySource& source) {
  const DecimalCheck<Out> check(formatParameter(source.format(), 0));
  switch (formatWidth(source.format())) {
    case sizeof(int32_t):
      return converting<int32_t>(source, check);
    case sizeof(int64_t):
      return converting<int64_t>(source, check);
    case sizeof(int128):
      return converting<int128>(source, check);
    default:
      return converting<Int256>(source, check);
  }
}

}  // namespace

ReaderPtr makeFixedReader(const ArraySource& source) {
  switch (source.format().at(0)) {
    case 'c':
      return widening<int8_t, int32_t>(source);
    case 'C':
      return widening<uint8_t, int32_t>(source);
    case 's':
      return widening<int16_t, int32_t>(source);
    case 'S':
      return widening<uint16_t, int32_t>(source);
    case 'i':
    case 'f':
      return widening<int32_t, int32_t>(source);
    case 'I':
      return widening<uint32_t, int64_t>(source);
    case 'l':
    case 'g':
      return widening<int64_t, int64_t>(source);
    case 'L':
      return widening<uint64_t, int128>(source);
    case 'e':
      return converting<uint16_t>(source, [](uint16_t bits) { return fromHalf(bits); });
    case 'd':
      return source.field.type == Type::i64 ? makeDecimalReader<int64_t>(source) : makeDecimalReader<int128>(source);
    case 't':
      return makeTemporalReader(source);
    default:
      fail(ErrorCode::unsupported, "the Arrow format '" + std::string(source.format()) + "' is not supported");
  }
}

}  // namespace morsel
