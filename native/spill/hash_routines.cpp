// The hash by which rows are partitioned, and a Bloom filter of it.

#include "runtime/hash.h"
#include "runtime/routine.h"
#include "spill/partitions.h"

namespace morsel {
namespace {

/** Differs from the seed of the hash tables, which would otherwise find a partition's keys crowded together. */
constexpr uint64_t kSeed = 0x5851f42d4c957f2d;
constexpr uint64_t kFilterBytesForRow = 2;
constexpr uint64_t kFreeForFilter = 8;

/** From words and texts to 32 bits. */
const VectorFunction hashKey("partitions.hash", [](Call& call) {
  const uint32_t count = call.count;
  auto* output = call.output<uint32_t>(0);
  if (call.guard() && !std::memchr(call.guard(), 1, count)) {
    std::fill_n(output, count, 0);
    return;
  }
  uint64_t hashes[kVectorSize];
  std::fill_n(hashes, count, kSeed);
  for (size_t input = 0; input < call.inputCount(); ++input) {
    const auto* texts = call.input<Text>(input);
    const auto* words = call.input<uint64_t>(input);
    if (call.inputType(input) == Type::str)
      for (uint32_t row = 0; row < count; ++row) hashes[row] = hashText(texts[row], hashes[row]);
    else
      for (uint32_t row = 0; row < count; ++row) hashes[row] = hashWord(words[row], hashes[row]);
  }
  for (uint32_t row = 0; row < count; ++row) output[row] = hashes[row] >> 32;
});

/** The top bits choose the word, so the rows of one partition fill one stretch of the filter. */
uint32_t& wordFor(const Buffer& filter, uint32_t hash) {
  return filter.as<uint32_t>()[hash * (filter.size() / 4) >> 32];
}

uint32_t bitsFor(uint32_t hash) {
  const uint64_t mixed = hash * kHashMultiplier;
  return 1U << (mixed >> 59) | 1U << (mixed >> 54 & 31) | 1U << (mixed >> 49 & 31);
}

class FillFilter : public Routine {
 public:
  static Extent extent(State* state, const Spec&) {
    auto& partitions = *static_cast<Partitions*>(state);
    const Partitions::Listing& listing = partitions.list(Partitions::Rows::remaining, 0);
    const uint64_t bytes = std::min({listing.starts.back() * kFilterBytesForRow,
                                     uint64_t{partitions.budget()->available() / kFreeForFilter}, uint64_t{1} << 32});
    partitions.filter = Buffer(partitions.budget(), bytes / 4 * 4 + 4, Fill::zero);
    return {.units = listing.chunks.size()};
  }

  explicit FillFilter(Call& call) : reader_(call.state<Partitions>().format(0), call.budget()) {}

  Flow run(Call& call) override {
    const Partitions& partitions = call.state<Partitions>();
    for (uint64_t index = call.morsel().begin; index < call.morsel().end; ++index) {
      const SpillChunk& chunk = partitions.listing().chunks[index];
      for (const uint32_t hash :
           std::span(reinterpret_cast<const uint32_t*>(reader_.loadFirstColumn(chunk)), chunk.rows))
        std::atomic_ref(wordFor(partitions.filter, hash)).fetch_or(bitsFor(hash), std::memory_order_relaxed);
    }
    call.count = 0;
    return Flow::next;
  }

 private:
  SpillReader reader_;
};
const RoutineKind<FillFilter> fillFilter("partitions.fill_filter");

/** Whether side 0 may have a row with this hash. */
const VectorFunction mayContain("partitions.may_contain", [](Call& call) {
  const Buffer& filter = call.state<Partitions>().filter;
  const auto* hashes = call.input<uint32_t>(0);
  auto* output = call.output<uint8_t>(0);
  uint32_t words[kVectorSize];
  // A loop that only loads has many cache misses in flight.
  for (uint32_t row = 0, count = call.count; row < count; ++row) words[row] = wordFor(filter, hashes[row]);
  for (uint32_t row = 0, count = call.count; row < count; ++row)
    output[row] = (bitsFor(hashes[row]) & ~words[row]) == 0;
});

}  // namespace
}  // namespace morsel
