#pragma once

#include "runtime/text/search.h"
#include "runtime/text/writer.h"

namespace morsel {

constexpr const char* kUpperDigits = "0123456789ABCDEF";
constexpr const char* kLowerDigits = "0123456789abcdef";

/** The bytes in hexadecimal, spelt 16 at a time. */
inline Text writeHex(TextWriter& writer, std::string_view bytes, const char* digits) {
  using namespace searching;
  auto* const target = reinterpret_cast<uint8_t*>(writer.reserve((bytes.size() + kBlock) * 2));
  for (size_t offset = 0; offset < bytes.size(); offset += kBlock) {
    const size_t left = bytes.size() - offset;
    const Block block = left < kBlock ? loadShort(&bytes[offset], left) : load(&bytes[offset]);
    const Block high = simd::TableLookupBytes(load(digits), simd::ShiftRight<4>(block));
    const Block low = simd::TableLookupBytes(load(digits), simd::And(block, simd::Set(Bytes(), 15)));
    simd::StoreInterleaved2(high, low, Bytes(), target + offset * 2);
  }
  return writer.finish(reinterpret_cast<char*>(target) + bytes.size() * 2);
}

}  // namespace morsel
