#include <atomic>
#include <bit>

#include "runtime/routine.h"
#include "runtime/text/openssl.h"

namespace morsel {
namespace {

void fillWithEntropy(void* target, size_t bytes) {
  if (RAND_bytes(target, static_cast<int>(bytes)) != 1) fail(ErrorCode::io, "The system has no random bytes to give");
}

/** The state of SplitMix64 is a counter, so a task claims a whole vector's draws with one addition. */
std::atomic<uint64_t>& counter() {
  static std::atomic<uint64_t> state = [] {
    uint64_t seed = 0;
    fillWithEntropy(&seed, sizeof seed);
    return seed;
  }();
  return state;
}

constexpr uint64_t kStep = 0x9e3779b97f4a7c15;

uint64_t mix(uint64_t state) {
  state = (state ^ state >> 30) * 0xbf58476d1ce4e5b9;
  state = (state ^ state >> 27) * 0x94d049bb133111eb;
  return state ^ state >> 31;
}

const VectorFunction draw("random.fraction", [](Call& call) {
  uint64_t state = counter().fetch_add(kStep * call.count, std::memory_order_relaxed);
  double* fractions = call.output<double>(0);
  for (uint32_t row = 0, count = call.count; row < count; ++row) {
    fractions[row] = static_cast<double>(static_cast<int64_t>(mix(state += kStep) >> 11)) * 0x1p-53;
  }
});

const VectorFunction seed("random.seed", [](Call& call) {
  for (uint32_t row = 0; row < call.count; ++row) {
    if (!call.guard() || call.guard()[row]) counter() = mix(std::bit_cast<uint64_t>(call.input<double>(0)[row]));
  }
});

/** 128 bits that no seed predicts. */
const VectorFunction entropy("random.bits",
                             [](Call& call) { fillWithEntropy(call.output<int128>(0), call.count * sizeof(int128)); });

}  // namespace
}  // namespace morsel
