// The plain spellings of values, which are all that a guessed type takes: reading one changes nothing that a person
// would miss. Each function reads the whole of its text, which is not empty.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace morsel::csv {

std::optional<bool> plainBoolean(std::string_view text);
/// No plus sign and no zeros in front, since those mark telephone numbers and codes.
std::optional<int64_t> plainInteger(std::string_view text);
/// Whole numbers only as `plainInteger` spells them, and only where a double is exact.
std::optional<double> plainDouble(std::string_view text);
/// YYYY-MM-DD, in days from 1970.
std::optional<int32_t> plainDate(std::string_view text);
/// HH:MM[:SS[.ffffff]], in microseconds.
std::optional<int64_t> plainTime(std::string_view text);

struct PlainTimestamp {
  /// From 1970, in UTC if there is an offset.
  int64_t microseconds;
  bool hasOffset;
};
/// A date, then perhaps a space or T and a time, then perhaps Z or an offset.
std::optional<PlainTimestamp> plainTimestamp(std::string_view text);

}  // namespace morsel::csv
