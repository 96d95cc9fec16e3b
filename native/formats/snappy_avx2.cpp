#include <array>
#include <bit>

#include "formats/snappy_stream.h"

#if defined(__x86_64__)
namespace morsel::snappy_stream {
namespace {

constexpr size_t kLanes = 32;
constexpr size_t kWindow = 2048;
/// The longest element that one narrow load and store copy. Wide ones cost more, and take copies of twice that.
constexpr size_t kShort = 16;
/// In one window. Each costs a mispredicted branch, so with more the portable loop is faster.
constexpr size_t kMostUnusual = 32;

MORSEL_WITH_AVX2 __m256i bytes(int value) { return _mm256_set1_epi8(static_cast<char>(value)); }
MORSEL_WITH_AVX2 __m256i load(const uint8_t* from) {
  return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from));
}
MORSEL_WITH_AVX2 void store(void* to, __m256i value) { _mm256_storeu_si256(static_cast<__m256i*>(to), value); }

/// What each byte of some input would mean as a tag.
struct Readings {
  /// Zero for an element that is long, overlaps its source or is otherwise unusual, and past the window's end.
  std::array<uint8_t, kWindow + kLanes> lengths;
  std::array<uint8_t, kWindow + kLanes> sizes;
  /// Of an element and the next, which halves the chain of loads that leads through the input.
  std::array<uint8_t, kWindow> pairSizes;
  /// Zero for a literal.
  std::array<uint16_t, kWindow> offsets;
};

/// Gives how many bytes would be copies from the last `kShort` bytes of output.
MORSEL_WITH_AVX2 size_t readAll(const uint8_t* in, size_t count, size_t longestCopy, Readings& readings) {
  size_t nearCopies = 0;
  for (size_t at = 0; at < count; at += kLanes) {
    const __m256i tags = load(in + at);
    const __m256i kinds = tags & bytes(3);
    const __m256i uppers = _mm256_srli_epi16(tags, 2) & bytes(63);
    const __m256i isLiteral = _mm256_cmpeq_epi8(kinds, bytes(kLiteral));
    const __m256i isShort = _mm256_cmpeq_epi8(kinds, bytes(kShortCopy));
    const __m256i lengths =
        _mm256_blendv_epi8(_mm256_add_epi8(uppers, bytes(1)), _mm256_add_epi8(uppers & bytes(7), bytes(4)), isShort);
    const __m256i lows = ~isLiteral & load(in + at + 1);
    const __m256i highs =
        ~isLiteral & _mm256_blendv_epi8(load(in + at + 2), _mm256_srli_epi16(tags, 5) & bytes(7), isShort);
    const __m256i isApart = _mm256_cmpeq_epi8(_mm256_min_epu8(lows, lengths), lengths);
    const __m256i isLowCopy = ~isLiteral & _mm256_cmpeq_epi8(highs, bytes(0));
    const __m256i overlaps = ~isApart & isLowCopy;
    const __m256i isUnusual =
        overlaps |
        _mm256_cmpgt_epi8(lengths, _mm256_blendv_epi8(bytes(static_cast<int>(longestCopy)), bytes(kShort), isLiteral)) |
        _mm256_cmpeq_epi8(kinds, bytes(kFarCopy));
    const __m256i isNear = isLowCopy & _mm256_cmpeq_epi8(_mm256_min_epu8(lows, bytes(kShort)), lows);
    nearCopies += std::popcount(static_cast<uint32_t>(_mm256_movemask_epi8(~isUnusual & isNear)));
    store(&readings.lengths[at], ~isUnusual & lengths);
    store(&readings.sizes[at], _mm256_add_epi8(_mm256_blendv_epi8(kinds, lengths, isLiteral), bytes(1)));
    const __m256i first = _mm256_unpacklo_epi8(lows, highs);
    const __m256i second = _mm256_unpackhi_epi8(lows, highs);
    store(&readings.offsets[at], _mm256_permute2x128_si256(first, second, 0x20));
    store(&readings.offsets[at + kLanes / 2], _mm256_permute2x128_si256(first, second, 0x31));
  }
  store(&readings.lengths[count], bytes(0));
  store(&readings.sizes[count], bytes(0));
  const __m256i positions =
      _mm256_broadcastsi128_si256(_mm_setr_epi8(-1, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14));
  for (size_t at = 0; at < count; at += kLanes) {
    const __m256i sizes = load(&readings.sizes[at]);
    const __m256i next = _mm256_add_epi8(positions, sizes);
    const __m256i near = _mm256_shuffle_epi8(load(&readings.sizes[at + 1]), next);
    const __m256i far = _mm256_shuffle_epi8(load(&readings.sizes[at + 17]), next);
    store(&readings.pairSizes[at], _mm256_add_epi8(sizes, _mm256_blendv_epi8(near, far, _mm256_slli_epi16(next, 3))));
  }
  return nearCopies;
}

/// From place `n` on, a shuffle that moves bytes down by `n - kShort` and fills with zeros.
constexpr auto kShifts = [] {
  std::array<uint8_t, 3 * kShort + 1> table{};
  for (size_t at = 0; at < table.size(); ++at) table[at] = at - kShort < kShort ? at - kShort : 0x80;
  return table;
}();

constexpr std::array<uint8_t, kShort> kZeros{};

MORSEL_WITH_AVX2 __m128i shifted(__m128i value, size_t place) {
  return _mm_shuffle_epi8(value, loadUnaligned<__m128i>(&kShifts[place]));
}

/// Hiding both from the compiler keeps it from branching on what cannot be predicted.
const uint8_t* choose(bool condition, const uint8_t* chosen, const uint8_t* other) {
  asm("" : "+r"(chosen), "+r"(other));
  return condition ? chosen : other;
}

enum class Mode : uint8_t {
  plain,
  /// An offset may reach before the start of the output.
  early,
  /// The same, and the last bytes stay in a register: a load of what several recent stores wrote would wait for them.
  /// Sorted numbers need this.
  near,
  /// Like `early`, for copies of up to `kLanes` bytes.
  wide,
};

/// Copies elements up to the first unusual one.
template <Mode kMode>
MORSEL_WITH_AVX2 void copyUsual(const Readings& readings, const uint8_t* window, Stream& stream) {
  const uint8_t* const outStart = stream.outStart;
  uint8_t* out = stream.out;
  size_t at = stream.in - window;
  __m128i last = kMode == Mode::near ? loadUnaligned<__m128i>(out - kShort) : __m128i{};
  const auto copy = [&](size_t element) MORSEL_WITH_AVX2 {
    const size_t length = readings.lengths[element];
    if (length == 0) return false;
    const size_t offset = readings.offsets[element];
    if (kMode != Mode::plain && offset > static_cast<size_t>(out - outStart)) return false;
    const uint8_t* const literal = window + 1 + element;
    if constexpr (kMode == Mode::near) {
      const bool isNear = offset - 1 < kShort;
      const uint8_t* const from = choose(isNear, kZeros.data(), choose(offset == 0, literal, out - offset));
      const __m128i data = loadUnaligned<__m128i>(from) | shifted(last, 2 * kShort - (offset & -size_t{isNear}));
      storeUnaligned(out, data);
      last = shifted(last, kShort + length) | shifted(data, length);
    } else if constexpr (kMode == Mode::wide) {
      store(out, load(choose(offset == 0, literal, out - offset)));
    } else {
      storeUnaligned(out, loadUnaligned<__m128i>(choose(offset == 0, literal, out - offset)));
    }
    out += length;
    return true;
  };
  for (; copy(at); at += readings.pairSizes[at]) {
    if (copy(at + readings.sizes[at])) continue;
    at += readings.sizes[at];
    break;
  }
  stream.in = window + at;
  stream.out = out;
}

}  // namespace

MORSEL_WITH_AVX2 bool runInWindows(Stream& stream) {
  Readings readings;
  bool isWide = false;
  // No three bytes of input make more than a block of output.
  while (stream.inLeft() >= kBlockReach + kLanes && stream.outLeft() >= (kLanes + 1) * kBlock) {
    const uint8_t* const window = stream.in;
    const size_t count =
        std::min({kWindow, stream.inLeft() - kBlockReach, (stream.outLeft() - kBlock) / (kBlock / 2)}) / kLanes *
        kLanes;
    const size_t written = stream.out - stream.outStart;
    const bool isNear = readAll(window, count, isWide ? kLanes : kShort, readings) > count / 8 && written >= kShort;
    const auto narrow = isNear                 ? copyUsual<Mode::near>
                        : written < UINT16_MAX ? copyUsual<Mode::early>
                                               : copyUsual<Mode::plain>;
    const auto copy = isWide ? copyUsual<Mode::wide> : narrow;
    size_t unusual = 0;
    for (; stream.in < window + count && unusual < kMostUnusual; ++unusual) {
      copy(readings, window, stream);
      if (stream.in < window + count && !stream.step()) return false;
    }
    if (isWide && unusual == kMostUnusual) break;
    isWide |= unusual > kMostUnusual / 4;
  }
  return true;
}

}  // namespace morsel::snappy_stream
#endif
