#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

namespace morsel {

/** Estimates how many distinct hashes it has seen, to about 6%, by HyperLogLog. All zeros is the empty sketch. */
class Sketch {
 public:
  void add(uint64_t hash) {
    uint8_t& rank = ranks_[(hash >> 8) % kRegisters];
    rank = std::max<uint8_t>(rank, std::countl_zero(hash | 1) + 1);
  }

  void merge(const Sketch& other) {
    for (size_t index = 0; index < kRegisters; ++index) ranks_[index] = std::max(ranks_[index], other.ranks_[index]);
  }

  double estimate() const {
    double sum = 0;
    double empty = 0;
    for (const uint8_t rank : ranks_) {
      sum += std::bit_cast<double>(uint64_t{1023U - rank} << 52);
      empty += rank == 0;
    }
    const double harmonic = 0.7213 / (1 + 1.079 / kRegisters) * kRegisters * kRegisters / sum;
    // While registers are still empty, their number says more.
    return harmonic <= 2.5 * kRegisters && empty > 0 ? kRegisters * std::log(kRegisters / empty) : harmonic;
  }

 private:
  static constexpr size_t kRegisters = 256;

  std::array<uint8_t, kRegisters> ranks_{};
};

}  // namespace morsel
