#pragma once

#include <string>
#include <vector>

#include "runtime/time/parse.h"

namespace morsel::time {

inline constexpr std::string_view kMonthNames[] = {"January",   "February", "March",    "April",
                                                   "May",       "June",     "July",     "August",
                                                   "September", "October",  "November", "December"};
inline constexpr std::string_view kDayNames[] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                                 "Thursday", "Friday", "Saturday"};

/** A format of strftime and strptime, such as `%d/%m/%Y`. */
class Pattern {
 public:
  /** Fails with INPUT where the format is malformed. */
  explicit Pattern(std::string_view format);

  std::optional<Written> parse(std::string_view text) const;

  /** Writes a finite date and time, where there is room for `longest` bytes, and gives the end. */
  char* print(char* target, int32_t date, int64_t time, int32_t offset, std::string_view zone) const;
  size_t longest(std::string_view zone) const;

  /** A specifier's letter, or a byte that stands for itself. */
  struct Step {
    char letter;
    char literal = 0;
    bool isPadded = true;
  };
  static constexpr char kLiteral = 0;

 private:
  void append(std::string_view format);

  std::vector<Step> steps_;
};

}  // namespace morsel::time
