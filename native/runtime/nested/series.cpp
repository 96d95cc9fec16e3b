// Lists from a start, a stop and a step. The option `inclusive` says whether the stop itself may be an element.

#include "runtime/nested/elements.h"
#include "runtime/time/calendar.h"

namespace morsel::time {
namespace {

Text evenSeries(Call& call, int64_t start, int64_t stop, int128 step, bool inclusive) {
  const int128 reach = (step > 0 ? int128{stop} - start : int128{start} - stop) - !inclusive;
  if (step == 0 || reach < 0) return {};
  const auto count = static_cast<uint32_t>(std::min<int128>(reach / (step > 0 ? step : -step) + 1, UINT32_MAX));
  PackedWriter list(call.allocateText(PackedWriter::sizeFor(count, Type::i64)), count, Type::i64);
  auto value = static_cast<uint64_t>(start);
  for (uint32_t index = 0; index < count; ++index, value += static_cast<uint64_t>(step))
    list.append({reinterpret_cast<const char*>(&value), sizeof value});
  return list.finish();
}

const VectorFunction series("list.series", [](Call& call) {
  const bool inclusive = call.options()["inclusive"].flag();
  mapRows<Text, int64_t, int64_t, int64_t>(
      call, [&](int64_t start, int64_t stop, int64_t step) { return evenSeries(call, start, stop, step, inclusive); });
});

/** A day that the new month lacks becomes its last. */
int128 addMonths(int64_t timestamp, int64_t months) {
  const Civil civil = civilOf(floorDivide(timestamp, kDay));
  const int64_t target = int64_t{civil.year} * 12 + civil.month - 1 + months;
  const int64_t year = floorDivide(target, 12);
  const int64_t month = floorRemainder(target, 12) + 1;
  const std::optional<int32_t> date = dateOf(year, month, std::min<int64_t>(civil.day, daysInMonth(year, month)));
  return int128{date.value_or(months > 0 ? INT32_MAX : INT32_MIN)} * kDay + floorRemainder(timestamp, kDay);
}

/** Each timestamp is the one before it plus an interval, whose parts must not differ in sign. */
const VectorFunction timeSeries("list.time_series", [](Call& call) {
  const bool inclusive = call.options()["inclusive"].flag();
  ListBuilder list(call, Type::i64);
  mapRows<Text, int64_t, int64_t, Interval>(call, [&](int64_t start, int64_t stop, const Interval& step) {
    const int128 even = int128{step.days} * kDay + step.microseconds;
    if (step.months == 0) return evenSeries(call, start, stop, even, inclusive);
    const auto isWithin = [&](int128 value) { return value == stop ? inclusive : (value < stop) == (step.months > 0); };
    for (int128 next = start; isWithin(next); next = addMonths(static_cast<int64_t>(next), step.months) + even) {
      const auto value = static_cast<int64_t>(next);
      list.add({reinterpret_cast<const char*>(&value), sizeof value});
    }
    return list.finish();
  });
});

}  // namespace
}  // namespace morsel::time
