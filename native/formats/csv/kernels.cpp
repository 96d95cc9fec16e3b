// The kernels that every CPU runs, on 16-byte vectors, and the choice of wider ones.

#include "formats/csv/kernels.h"

#include <hwy/highway.h>

#include "formats/csv/structure_loops.h"
#include "formats/csv/value_loops.h"
#include "runtime/cpu.h"

namespace morsel::csv {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

struct Portable {
  using Bytes = hn::CappedTag<int8_t, 16>;

  template <class Test>
  static uint64_t bitsWhere(const char* block, Test test) {
    uint64_t bits = 0;
#pragma GCC unroll 4
    for (size_t offset = 0; offset < kBlockBytes; offset += hn::Lanes(Bytes())) {
      uint8_t part[8] = {};
      hn::StoreMaskBits(Bytes(), test(hn::LoadU(Bytes(), reinterpret_cast<const int8_t*>(block) + offset)), part);
      bits |= uint64_t{loadUnaligned<uint16_t>(part)} << offset;
    }
    return bits;
  }
  static uint64_t match(const char* block, char byte) {
    return bitsWhere(block, [=](auto bytes) { return hn::Eq(bytes, hn::Set(Bytes(), static_cast<int8_t>(byte))); });
  }
  static uint64_t nonAscii(const char* block) {
    return bitsWhere(block, [](auto bytes) { return hn::Lt(bytes, hn::Zero(Bytes())); });
  }
  static uint64_t below(const char* block, uint8_t byte) {
    return bitsWhere(block, [=](auto bytes) { return hn::Lt(bytes, hn::Set(Bytes(), static_cast<int8_t>(byte))); });
  }
  static uint64_t parity(uint64_t bits) { return prefixParity(bits); }
  static void flatten(uint64_t bits, uint32_t base, uint32_t* out) { flattenBits(bits, base, out); }
};

[[gnu::flatten]] Survey survey(const char* text, uint32_t from, uint32_t to, char quote) {
  return surveyLoop<Portable>(text, from, to, quote);
}
[[gnu::flatten]] bool isUtf8(const char* text, uint32_t from, uint32_t to) {
  return utf8Loop<Portable>(text, from, to);
}
[[gnu::flatten]] Index index(const IndexRequest& request) { return indexLoop<Portable>(request); }
[[gnu::flatten]] void texts(const Fields& fields, Text* values, uint8_t* valid) { textLoop(fields, values, valid); }
template <class T>
[[gnu::flatten]] bool numbers(const Fields& fields, char point, T* values, uint8_t* valid) {
  return numberLoop(fields, point, values, valid);
}
template <class T>
[[gnu::flatten]] bool longNumbers(const Fields& fields, char point, T* values, uint8_t* valid) {
  return longNumberLoop(fields, point, values, valid);
}
[[gnu::flatten]] bool dates(const Fields& fields, int32_t* values, uint8_t* valid) {
  return dateLoop(fields, values, valid);
}
[[gnu::flatten]] bool timestamps(const Fields& fields, bool hasOffset, int64_t* values, uint8_t* valid) {
  return timestampLoop(fields, hasOffset, values, valid);
}

}  // namespace

const Kernels& portableKernels() {
  static constexpr Kernels kKernels{
      survey, isUtf8,    index, texts, numbers<int64_t>, longNumbers<int64_t>, numbers<double>, longNumbers<double>,
      dates,  timestamps};
  return kKernels;
}

const Kernels& Kernels::upTo([[maybe_unused]] std::string_view widest) {
#ifdef __x86_64__
  const bool hasByteShuffles = __builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512vbmi") &&
                               __builtin_cpu_supports("avx512cd");
  if (hasAvx512() && hasByteShuffles && widest == "avx512") return avx512Kernels();
  if (hasAvx2() && widest != "portable") return avx2Kernels();
#endif
  return portableKernels();
}

}  // namespace morsel::csv
