#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace morsel {

/** How to write one argument. */
struct FormatField {
  static constexpr int kAbsent = -1;
  /** The largest width or precision. */
  static constexpr int kLargest = 100'000;

  size_t argument = 0;
  std::string fill = " ";
  /** One of `<>^`, or `=` for padding after the sign, or zero for the default of the argument's type. */
  char align = 0;
  /** What goes before a number that is not negative. */
  char sign = 0;
  char thousands = 0;
  char type = 0;
  bool alternate = false;
  int width = 0;
  int precision = kAbsent;
  /** The arguments that give these, where the pattern has a `*`. */
  int widthArgument = kAbsent;
  int precisionArgument = kAbsent;
};

/** Fields, with a literal before each and one after the last. */
struct FormatPattern {
  std::vector<std::string> literals{1};
  std::vector<FormatField> fields;
};

/** Python's syntax: `{1:>8.2f}`. */
FormatPattern parseBracePattern(std::string_view pattern, size_t argumentCount);
/** C's syntax: `%2$8.2f`. */
FormatPattern parsePercentPattern(std::string_view pattern, size_t argumentCount);

}  // namespace morsel
