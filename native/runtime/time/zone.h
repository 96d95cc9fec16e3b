#pragma once

#include <algorithm>
#include <string_view>

#include "runtime/time/calendar.h"

namespace morsel::time {

/** A zone's offset from UTC at any timestamp. It borrows a table that src/functions/time/zone-table.ts made. */
class Zone {
 public:
  explicit Zone(std::string_view table)
      : header_(loadUnaligned<Header>(table.data())),
        periods_(table.data() + sizeof(Header)),
        index_(periods_ + header_.periodCount * sizeof(Period)) {}

  /** In seconds east. */
  int32_t offsetAt(int64_t timestamp) const {
    if (timestamp >= header_.end) [[unlikely]]
      timestamp = inRepeatingYears(timestamp);
    const int64_t bucket = (std::max(timestamp, header_.start) - header_.start) >> kBucketBits;
    size_t place = loadUnaligned<uint16_t>(index_ + bucket * sizeof(uint16_t));
    // A bucket seldom holds two changes, so the loop's branch is predictable.
    place += timestamp >= period(place).end;
    while (timestamp >= period(place).end) ++place;
    return static_cast<int32_t>(period(place).offset);
  }

 private:
  static constexpr int kBucketBits = 42;

  struct Header {
    int64_t start;
    int64_t end;
    /** From this year until `end`, the zone follows its last rule, and each of the 14 calendars occurs. */
    int64_t repeatingYear;
    int64_t periodCount;
  };
  struct Period {
    int64_t end;
    int64_t offset;
  };

  Period period(size_t place) const { return loadUnaligned<Period>(periods_ + place * sizeof(Period)); }

  /** The same day and time, in a year of the table that has the same calendar. */
  [[gnu::noinline]] int64_t inRepeatingYears(int64_t timestamp) const {
    const int64_t year = civilOf(timestamp / kDay).year;
    const int64_t newYear = daysOf(year, 1, 1);
    for (int64_t twin = header_.repeatingYear;; ++twin) {
      const int64_t days = newYear - daysOf(twin, 1, 1);
      if (days % 7 == 0 && isLeapYear(twin) == isLeapYear(year)) return timestamp - days * kDay;
    }
  }

  Header header_;
  const char* periods_;
  const char* index_;
};

}  // namespace morsel::time
