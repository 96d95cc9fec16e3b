#include "formats/snappy.h"

#include <array>

#include "formats/snappy_stream.h"

namespace morsel {
namespace {

using namespace snappy_stream;

/// For each tag, the length of its element, and above that the high bits of a short copy's offset.
constexpr auto kTagFacts = [] {
  std::array<uint16_t, 256> table{};
  for (uint32_t tag = 0; tag < table.size(); ++tag)
    table[tag] = (tag & 3) == kShortCopy ? (tag >> 2 & 7) + 4 + (tag >> 5 << 8) : (tag >> 2) + 1;
  return table;
}();

/// Goes on without a branch on the kind, until the ends are near or an element is unusual.
[[gnu::always_inline]] inline void runPlainly(Stream& stream) {
  using Half = std::array<uint8_t, kBlock / 2>;
  if (stream.inLeft() < kBlockReach || stream.outLeft() < 2 * kBlock) return;
  const uint8_t* in = stream.in;
  uint8_t* out = stream.out;
  const uint8_t* const inLimit = stream.inEnd - kBlockReach;
  const uint8_t* const outLimit = stream.outEnd - 2 * kBlock;
  const uint8_t* const outStart = stream.outStart;
  for (size_t tag = *in; in < inLimit && out < outLimit;) {
    const size_t kind = tag & 3;
    const size_t length = kTagFacts[tag] & 0xFF;
    const size_t isLiteral = -size_t{kind == kLiteral};
    const size_t offset = (loadUnaligned<uint16_t>(in + 1) & (0xFFFF00FF0000 >> kind * 16)) | (kTagFacts[tag] & 0x700);
    const size_t reach = (offset - 1) & ~isLiteral;
    if (kind == kFarCopy || (length & isLiteral) > kLongLiteral || reach >= static_cast<size_t>(out - outStart)) break;
    const auto* from = reinterpret_cast<const uint8_t*>((reinterpret_cast<size_t>(in + 1) & isLiteral) |
                                                        (reinterpret_cast<size_t>(out - offset) & ~isLiteral));
    if ((offset | isLiteral) >= length) [[likely]] {
      storeUnaligned(out, loadUnaligned<Half>(from));
      if (length > sizeof(Half)) storeUnaligned(out + sizeof(Half), loadUnaligned<Half>(from + sizeof(Half)));
    } else if (offset >= 8) {
      for (size_t at = 0; at < length; at += 8) storeUnaligned(out + at, loadUnaligned<uint64_t>(from + at));
    } else {
      for (size_t at = 0; at < length; ++at) out[at] = from[at];
    }
    out += length;
    // Loading both tags that might come next keeps the choice out of the chain of loads.
    const size_t afterLiteral = (tag >> 2) + 2;
    const size_t tags[] = {in[kind + 1], in[afterLiteral]};
    in += (afterLiteral & isLiteral) | ((kind + 1) & ~isLiteral);
    tag = (tags[1] & isLiteral) | (tags[0] & ~isLiteral);
  }
  stream.in = in;
  stream.out = out;
}

}  // namespace

bool decompressSnappy(std::span<const char> source, std::span<char> target) {
  const auto* in = reinterpret_cast<const uint8_t*>(source.data());
  auto* out = reinterpret_cast<uint8_t*>(target.data());
  Stream stream{in, in + source.size(), out, out, out + target.size()};
  size_t length = 0;
  for (size_t shift = 0, byte = 0x80; byte >= 0x80; shift += 7) {
    if (shift > 28 || !stream.takeNumber(1, byte)) return false;
    length |= (byte & 0x7F) << shift;
  }
  if (length != target.size()) return false;
  return withWidest([&stream]([[maybe_unused]] auto instructions) {
    while (stream.inLeft() > 0) {
#if defined(__x86_64__)
      if constexpr (instructions == Instructions::avx512) {
        if (!runInBatches(stream)) return false;
      } else if constexpr (instructions == Instructions::avx2) {
        if (!runInWindows(stream)) return false;
      }
#endif
      runPlainly(stream);
      if (stream.inLeft() > 0 && !stream.step()) return false;
    }
    return stream.outLeft() == 0;
  });
}

}  // namespace morsel
