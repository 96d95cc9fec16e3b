#include "formats/write/parquet/statistics.h"

#include <utf8proc.h>

namespace morsel::write {
namespace {

constexpr size_t kLongestBound = 64;

/** The start of the character, or the byte, that `at` lies in. */
size_t startOf(std::string_view value, size_t at, bool isUtf8) {
  while (isUtf8 && at > 0 && (value[at] & 0xc0) == 0x80) --at;
  return at;
}

/** Empty where nothing follows it. */
std::string successorOf(std::string_view unit, bool isUtf8) {
  if (!isUtf8) return unit[0] == '\xff' ? "" : std::string(1, static_cast<char>(unit[0] + 1));
  utf8proc_int32_t code = 0;
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(unit.data());
  if (utf8proc_iterate(bytes, std::ssize(unit), &code) < 0 || !utf8proc_codepoint_valid(code + 1)) return "";
  utf8proc_uint8_t next[4];
  return {next, next + utf8proc_encode_char(code + 1, next)};
}

}  // namespace

Bound boundBelow(std::string_view value, bool isUtf8) {
  if (value.size() <= kLongestBound) return {std::string(value)};
  return {std::string(value.substr(0, startOf(value, kLongestBound, isUtf8))), false};
}

std::optional<Bound> boundAbove(std::string_view value, bool isUtf8) {
  if (value.size() <= kLongestBound) return Bound{std::string(value)};
  for (size_t end = startOf(value, kLongestBound, isUtf8); end > 0;) {
    const size_t last = startOf(value, end - 1, isUtf8);
    const std::string successor = successorOf(value.substr(last, end - last), isUtf8);
    if (!successor.empty()) return Bound{std::string(value.substr(0, last)) + successor, false};
    end = last;
  }
  return {};
}

}  // namespace morsel::write
