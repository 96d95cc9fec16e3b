// Bytes written as text, and digests.
#include <array>

#include "runtime/text/ascii.h"
#include "runtime/text/conversion.h"
#include "runtime/text/openssl.h"
#include "runtime/text/utf8.h"
#include "runtime/text/writer.h"

namespace morsel {
namespace {

constexpr const char* kUpperDigits = "0123456789ABCDEF";
constexpr const char* kLowerDigits = "0123456789abcdef";

char* putHex(char* target, uint8_t byte, const char* digits = kUpperDigits) {
  target[0] = digits[byte >> 4];
  target[1] = digits[byte & 15];
  return target + 2;
}

/** The byte that two hexadecimal digits at `offset` spell, or -1. */
int hexByteAt(std::string_view text, size_t offset) {
  if (offset + 2 > text.size() || (hexValue(text[offset]) | hexValue(text[offset + 1])) >= 16) return -1;
  return static_cast<int>(hexValue(text[offset]) << 4 | hexValue(text[offset + 1]));
}

bool isAlphanumeric(char byte) { return isDigit(byte) || static_cast<uint8_t>((byte | 0x20) - 'a') < 26; }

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
  expandBytes(call, [](char* target, char byte) { return putHex(target, byte); });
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
    char* target = writer.reserve(text.size() / 2 + 1);
    size_t remaining = text.size();
    unsigned byte = 0;
    for (const char digit : text.view()) {
      if (hexValue(digit) >= 16) fail(ErrorCode::input, quoteValue(text.view()) + " is not hexadecimal");
      byte = byte << 4 | hexValue(digit);
      if (--remaining % 2 == 0) *target++ = static_cast<char>(byte);
    }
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
    const std::string_view encoded = text.view();
    const size_t padding = encoded.ends_with("==") ? 2 : encoded.ends_with('=') ? 1 : 0;
    // OpenSSL would skip white space, and read padding in the middle as zeros.
    bool isWellFormed = encoded.size() % 4 == 0;
    for (const char byte : encoded.substr(0, encoded.size() - padding))
      isWellFormed &= isAlphanumeric(byte) | (byte == '+') | (byte == '/');
    if (!isWellFormed) fail(ErrorCode::conversion, quoteValue(encoded) + " is not base64");
    char* const target = writer.reserve(encoded.size());
    return writer.finish(target + EVP_DecodeBlock(target, encoded.data(), static_cast<int>(encoded.size())) - padding);
  });
});

/** The digest that the option `algorithm` names, in hexadecimal. */
class Digest : public Routine {
 public:
  explicit Digest(Call& call) {
    const std::string& name = call.options()["algorithm"].text();
    algorithm_.reset(EVP_MD_fetch(nullptr, name.c_str(), nullptr));
    if (!algorithm_ || !context_) fail(ErrorCode::unsupported, "The OpenSSL of this Node.js does not offer " + name);
  }

  Flow run(Call& call) override {
    writeRows<Text>(call, [&](TextWriter& writer, const Text& bytes) {
      uint8_t digest[64];
      unsigned length = 0;
      const bool succeeded = EVP_DigestInit_ex(context_.get(), algorithm_.get(), nullptr) &&
                             EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) &&
                             EVP_DigestFinal_ex(context_.get(), digest, &length);
      if (!succeeded) fail(ErrorCode::internal, "OpenSSL could not compute a digest");
      char* target = writer.reserve(sizeof digest * 2);
      for (unsigned index = 0; index < length; ++index) target = putHex(target, digest[index], kLowerDigits);
      return writer.finish(target);
    });
    return Flow::next;
  }

 private:
  std::unique_ptr<EVP_MD, void (*)(EVP_MD*)> algorithm_{nullptr, EVP_MD_free};
  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

const RoutineKind<Digest> digest("bytes.digest");

}  // namespace
}  // namespace morsel
