#include "runtime/text/conversion.h"

#include "runtime/text/utf8.h"

namespace morsel {

std::string quoteValue(std::string_view value) {
  constexpr size_t kMostCharacters = 80;
  const std::string_view shown =
      value.substr(0, std::min(skipCharacters(value, 0, kMostCharacters), 4 * kMostCharacters));
  const bool isText = isUtf8(shown);
  std::string quoted = "'";
  for (const char byte : shown) {
    const auto code = static_cast<uint8_t>(byte);
    if (code >= ' ' && (isText || code < 0x80))
      quoted += byte;
    else
      quoted += {'\\', 'x', "0123456789ABCDEF"[code >> 4], "0123456789ABCDEF"[code & 15]};
  }
  return quoted + (shown.size() < value.size() ? "...'" : "'");
}

void failConversion(const Call& call, std::string_view value) {
  const std::string quoted = quoteValue(value);
  fail(ErrorCode::conversion,
       "Cannot convert " + quoted + " to " + call.options()["target"].text() + ". TRY_CAST gives NULL for such values",
       {{"value", quoted.substr(1, quoted.size() - 2)}});
}

}  // namespace morsel
