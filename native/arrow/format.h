#pragma once

#include <charconv>
#include <string_view>

namespace morsel {

/** Number `index` after the colon of a format string, as in "d:10,2" or "w:16". */
inline size_t formatParameter(std::string_view format, size_t index, size_t absent = 0) {
  size_t position = format.find(':');
  for (; index > 0 && position != std::string_view::npos; --index) position = format.find(',', position + 1);
  size_t value = absent;
  if (position != std::string_view::npos) {
    std::from_chars(format.data() + position + 1, format.data() + format.size(), value);
  }
  return value;
}

/** The bytes in one value of an Arrow format, or 0 where it has no such width. */
inline size_t formatWidth(std::string_view format) {
  const auto isOneOf = [&](auto... formats) { return ((format == formats) || ...); };
  if (isOneOf("c", "C")) return 1;
  if (isOneOf("s", "S", "e")) return 2;
  if (isOneOf("i", "I", "f", "tdD", "tts", "ttm", "tiM")) return 4;
  if (format == "tin") return 16;
  if (isOneOf("l", "L", "g") || format.starts_with('t')) return 8;
  if (format.starts_with("d:")) return formatParameter(format, 2, 128) / 8;
  return format.starts_with("w:") ? formatParameter(format, 0) : 0;
}

}  // namespace morsel
