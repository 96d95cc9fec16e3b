#pragma once

#include <span>
#include <string>
#include <string_view>

#include "formats/csv/kernels.h"
#include "runtime/spec.h"
#include "runtime/time/pattern.h"

namespace morsel::csv {

inline std::string_view trimSpaces(std::string_view text) {
  const auto isSpace = [](char byte) { return byte == ' ' || byte == '\t'; };
  while (!text.empty() && isSpace(text.front())) text.remove_prefix(1);
  while (!text.empty() && isSpace(text.back())) text.remove_suffix(1);
  return text;
}

/// Reads one value at a time, as a `Reading` of src/sources/csv/readings.ts says. It alone decides what fits a column,
/// in the sample and in the scan; the kernels only take the easy cases off its hands.
class ValueParser {
 public:
  explicit ValueParser(const Spec& spec);

  /// Writes the machine form of `text`, which is not empty, and gives whether it fits.
  bool parse(std::string_view text, std::span<std::byte> value) const;
  /// Converts the easy cases, and marks only those valid. Gives whether any other field has text.
  bool parsePlainColumn(const Kernels& kernels, const Fields& fields, std::span<std::byte> values,
                        uint8_t* valid) const;

  bool isText() const { return syntax_ == Syntax::text; }
  bool isGuessed() const { return isGuessed_; }
  /// For messages.
  const std::string& typeName() const { return typeName_; }

 private:
  enum class Syntax : uint8_t {
    text,
    boolean,
    integer,
    decimal,
    float32,
    float64,
    date,
    time,
    timestamp,
    instant,
    interval,
    uuid,
  };

  static Syntax syntaxNamed(std::string_view name);
  bool parseLocalNumber(std::string_view text, std::span<std::byte> value) const;
  bool parsePlain(std::string_view text, std::span<std::byte> value) const;
  bool parseAsCast(std::string_view text, std::span<std::byte> value) const;
  bool parseFormatted(std::string_view text, std::span<std::byte> value) const;
  /// Refuses a date or time of which the type would drop a part.
  bool storeMoment(const std::optional<time::Written>& written, std::string_view text,
                   std::span<std::byte> value) const;
  bool storeInRange(int128 number, std::span<std::byte> value) const;

  Syntax syntax_;
  std::string typeName_;
  bool isGuessed_;
  char point_;
  /// Empty for none.
  std::string grouping_;
  std::optional<time::Pattern> format_;
  std::optional<time::Pattern> dayFormat_;
  int scale_;
  int128 min_;
  int128 max_;
};

}  // namespace morsel::csv
