#include "formats/excerpt.h"

#include "runtime/text/utf8.h"

namespace morsel {

size_t validUtf8Prefix(std::string_view text) {
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
  size_t offset = 0;
  while (offset < text.size()) {
    utf8proc_int32_t codePoint = 0;
    const auto length = utf8proc_iterate(bytes + offset, static_cast<ptrdiff_t>(text.size() - offset), &codePoint);
    if (length < 0) break;
    offset += length;
  }
  return offset;
}

std::string excerpt(std::string_view value) {
  constexpr size_t kLongest = 80;
  std::string shown;
  size_t validEnd = 0;
  for (size_t offset = 0; offset < value.size(); ++offset) {
    if (offset >= validEnd) validEnd = offset + validUtf8Prefix(value.substr(offset, kLongest));
    const bool isValid = offset < validEnd;
    if (offset >= kLongest && !(isValid && isContinuation(value[offset]))) return shown + "...";
    const auto byte = static_cast<uint8_t>(value[offset]);
    if (isValid && (byte >= ' ' || byte == '\t')) {
      shown += value[offset];
    } else if (byte == '\n' || byte == '\r') {
      shown += byte == '\n' ? "\\n" : "\\r";
    } else {
      shown += {'\\', 'x', "0123456789ABCDEF"[byte >> 4], "0123456789ABCDEF"[byte & 15]};
    }
  }
  return shown;
}

}  // namespace morsel
