#pragma once

#include <cstddef>
#include <cstdint>

namespace morsel {

/// What the size of the next morsel depends on. A unit is whatever the source counts: rows, bytes or partitions.
struct MorselSizing {
  uint64_t remaining = 0;
  uint64_t total = 0;
  /// Zero until it has been measured.
  double nanosecondsPerUnit = 0;
  int lanes = 1;
  /// How many other jobs want the pool.
  int competingJobs = 0;
  size_t freeMemory = SIZE_MAX;
  /// The memory that a unit needs while it is worked on.
  uint64_t bytesPerUnit = 0;
  uint64_t granule = 1;
  uint64_t minimum = 1;
  uint64_t maximum = UINT64_MAX;
};

/// The units in about a millisecond of work: whole granules, or else all that remains. Where the bounds conflict, the
/// granule wins over the maximum, and the maximum over the minimum.
uint64_t morselSize(const MorselSizing& sizing);

}  // namespace morsel
