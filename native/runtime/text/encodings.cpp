// Bytes written as text.
#include <array>

#include "runtime/text/ascii.h"
#include "runtime/text/conversion.h"
#include "runtime/text/hex.h"
#include "runtime/text/openssl.h"
#include "runtime/text/utf8.h"
#include "runtime/text/writer.h"

namespace morsel {
namespace {

char* putHex(char* target, uint8_t byte) {
  target[0] = kUpperDigits[byte >> 4];
  target[1] = kUpperDigits[byte & 15];
  return target + 2;
}

/** The byte that two hexadecimal digits at `offset` spell, or -1. */
int hexByteAt(std::string_view text, size_t offset) {
  if (offset + 2 > text.size() || (hexValue(text[offset]) | hexValue(text[offset + 1])) >= 16) return -1;
  return static_cast<int>(hexValue(text[offset]) << 4 | hexValue(text[offset + 1]));
}

bool isAlphanumeric(char byte) { return isDigit(byte) || static_cast<uint8_t>((byte | 0x20) - 'a') < 26; }

constexpr std::string_view kBase64Digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
constexpr uint8_t kNoDigit = 0x80;

/** For each byte, its place in one of the alphabets. */
constexpr std::array<uint8_t, 256> digitValues(std::initializer_list<std::string_view> alphabets) {
  std::array<uint8_t, 256> values{};
  values.fill(kNoDigit);
  for (const std::string_view alphabet : alphabets) {
    for (size_t place = 0; place < alphabet.size(); ++place)
      values[static_cast<uint8_t>(alphabet[place])] = static_cast<uint8_t>(place);
  }
  return values;
}

/** Spells each byte as `put(target, byte)` does, which writes at most 8 bytes and gives their end. */
template <class Put>
void expandBytes(Call& call, Put put) {
  struct Spelling {
    std::array<char, 8> bytes;
    uint8_t length;
  };
  static const auto kSpellings = [&] {
    std::array<Spelling, 256> spellings{};
    for (size_t byte = 0; byte < spellings.size(); ++byte) {
      char* const first = spellings[byte].bytes.data();
      spellings[byte].length = static_cast<uint8_t>(put(first, static_cast<char>(byte)) - first);
    }
    return spellings;
  }();
  writeRows<Text>(call, [&](TextWriter& writer, const Text& text) {
    constexpr size_t kBatch = 256;
    const std::string_view bytes = text.view();
    for (size_t offset = 0; offset < bytes.size(); offset += kBatch) {
      char* target = writer.reserve(kBatch * 8);
      for (const char byte : bytes.substr(offset, kBatch)) {
        const Spelling spelling = kSpellings[static_cast<uint8_t>(byte)];
        storeUnaligned(target, spelling.bytes);
        target += spelling.length;
      }
      writer.advance(target);
    }
    return writer.finish();
  });
}

char* putByte(char* target, char byte) {
  *target = byte;
  return target + 1;
}

const VectorFunction toHex("bytes.to_hex", [](Call& call) {
  writeRows<Text>(call,
                  [](TextWriter& writer, const Text& bytes) { return writeHex(writer, bytes.view(), kUpperDigits); });
});

const VectorFunction toBits("bytes.to_bits", [](Call& call) {
  expandBytes(call, [](char* target, uint8_t byte) {
    for (int bit = 7; bit >= 0; --bit) *target++ = static_cast<char>('0' + (byte >> bit & 1));
    return target;
  });
});

/** An odd count of digits is read as if it had a zero in front. */
const VectorFunction fromHex("bytes.from_hex", [](Call& call) {
  writeRows<Text>(call, [](TextWriter& writer, const Text& text) {
    static constexpr auto kValues = digitValues({kUpperDigits, kLowerDigits});
    const std::string_view digits = text.view();
    char* target = writer.reserve(digits.size() / 2 + 1);
    unsigned seen = 0;
    const auto valueAt = [&](size_t offset) {
      const uint8_t value = kValues[static_cast<uint8_t>(digits[offset])];
      return seen |= value, value;
    };
    if (digits.size() % 2 == 1) *target++ = static_cast<char>(valueAt(0));
    for (size_t offset = digits.size() % 2; offset < digits.size(); offset += 2) {
      const uint8_t high = valueAt(offset);
      *target++ = static_cast<char>(high << 4 | valueAt(offset + 1));
    }
    if (seen & kNoDigit) fail(ErrorCode::input, quoteValue(digits) + " is not hexadecimal");
    return writer.finish(target);
  });
});

/** Printable ASCII other than quotes and the backslash stands for itself, and any other byte is `\xNN`. */
const VectorFunction escape("bytes.escape", [](Call& call) {
  expandBytes(call, [](char* target, char byte) {
    const bool isPlain = byte >= ' ' && byte <= '~' && byte != '\\' && byte != '\'' && byte != '"';
    return isPlain ? putByte(target, byte) : putHex(putByte(putByte(target, '\\'), 'x'), byte);
  });
});

const VectorFunction unescape("bytes.unescape", [](Call& call) {
  TextWriter writer(call);
  parseRows<Text>(call, [&](std::string_view text, Text& result) {
    char* target = writer.reserve(text.size());
    for (size_t offset = 0; offset < text.size(); ++offset) {
      int byte = static_cast<uint8_t>(text[offset]);
      if (byte >= 0x80) return false;
      if (byte == '\\') {
        byte = hexByteAt(text, offset + 2);
        if (byte < 0 || text[offset + 1] != 'x') return false;
        offset += 3;
      }
      *target++ = static_cast<char>(byte);
    }
    result = writer.finish(target);
    return true;
  });
});

const VectorFunction requireUtf8("bytes.require_utf8", [](Call& call) {
  mapRows<Text, Text>(call, [](const Text& bytes) {
    if (!isAscii(bytes) && !isUtf8(bytes.view()))
      fail(ErrorCode::conversion, quoteValue(bytes.view()) + " is not UTF-8");
    return bytes;
  });
});

const VectorFunction urlEncode("bytes.url_encode", [](Call& call) {
  expandBytes(call, [](char* target, char byte) {
    const bool isPlain = isAlphanumeric(byte) || byte == '_' || byte == '-' || byte == '~' || byte == '.';
    return isPlain ? putByte(target, byte) : putHex(putByte(target, '%'), byte);
  });
});

/** As `RE2::QuoteMeta` does. */
const VectorFunction regexQuote("regex.quote", [](Call& call) {
  expandBytes(call, [](char* target, char byte) {
    if (isAlphanumeric(byte) || byte == '_' || static_cast<uint8_t>(byte) >= 0x80) return putByte(target, byte);
    return byte == 0 ? putHex(putByte(putByte(target, '\\'), 'x'), 0) : putByte(putByte(target, '\\'), byte);
  });
});

const VectorFunction urlDecode("bytes.url_decode", [](Call& call) {
  writeRows<Text>(call, [](TextWriter& writer, const Text& text) {
    const std::string_view encoded = text.view();
    char* target = writer.reserve(encoded.size());
    for (size_t offset = 0; offset < encoded.size(); ++offset) {
      const int byte = encoded[offset] == '%' ? hexByteAt(encoded, offset + 1) : -1;
      *target++ = byte < 0 ? encoded[offset] : static_cast<char>(byte);
      if (byte >= 0) offset += 2;
    }
    const Text decoded = writer.finish(target);
    if (!isAscii(decoded) && !isUtf8(decoded.view()))
      fail(ErrorCode::input, quoteValue(encoded) + " does not decode to UTF-8");
    return decoded;
  });
});

const VectorFunction toBase64("bytes.to_base64", [](Call& call) {
  writeRows<Text>(call, [](TextWriter& writer, const Text& bytes) {
    char* const target = writer.reserve((size_t{bytes.size()} + 2) / 3 * 4);
    return writer.finish(target + EVP_EncodeBlock(target, bytes.data(), static_cast<int>(bytes.size())));
  });
});

const VectorFunction fromBase64("bytes.from_base64", [](Call& call) {
  writeRows<Text>(call, [](TextWriter& writer, const Text& text) {
    static constexpr auto kValues = digitValues({kBase64Digits});
    const std::string_view encoded = text.view();
    const size_t padding = encoded.ends_with("==") ? 2 : encoded.ends_with('=') ? 1 : 0;
    char* target = writer.reserve(encoded.size());
    unsigned seen = encoded.size() % 4 == 0 ? 0 : kNoDigit;
    const auto putGroup = [&](std::string_view digits) {
      uint32_t bits = 0;
#pragma GCC unroll 4
      for (size_t place = 0; place < digits.size(); ++place) {
        const uint32_t value = kValues[static_cast<uint8_t>(digits[place])];
        seen |= value, bits |= value << (26 - place * 6);
      }
      storeUnaligned(target, __builtin_bswap32(bits));
      target += digits.size() * 3 / 4;
    };
    std::string_view rest = encoded.substr(0, encoded.size() - padding);
    for (; rest.size() >= 4; rest.remove_prefix(4)) putGroup({rest.data(), 4});
    putGroup(rest);
    if (seen & kNoDigit) fail(ErrorCode::conversion, quoteValue(encoded) + " is not base64");
    return writer.finish(target);
  });
});

}  // namespace
}  // namespace morsel
