#include "scheduler/morsel_size.h"

#include <algorithm>

namespace morsel {
namespace {

constexpr double kTargetNanoseconds = 1'000'000;
/// Below this, claiming a morsel costs more than an even finish gains.
constexpr double kShortestNanoseconds = 50'000;
/// Skipped blocks cost nothing, and must not earn a morsel that is huge once the skipping stops.
constexpr double kLeastNanosecondsPerUnit = 0.1;
constexpr uint64_t kLargestProbe = 2048;
constexpr uint64_t kProbesPerLane = 64;
/// Filters make costs uneven, so however cheap the rows have been, each lane gets several morsels.
constexpr uint64_t kFewestMorselsPerLane = 12;
constexpr uint64_t kSmallestShare = 16384;
constexpr int kMostCompetitorsCounted = 3;
/// The morsels in flight may take a quarter of the free memory between them.
constexpr uint64_t kMemoryShare = 4;

uint64_t unitsByCost(const MorselSizing& sizing, uint64_t lanes) {
  if (sizing.nanosecondsPerUnit <= 0) return std::min(kLargestProbe, sizing.total / (lanes * kProbesPerLane));

  const double cost = std::max(sizing.nanosecondsPerUnit, kLeastNanosecondsPerUnit);
  // Jobs take turns between morsels, so under load shorter morsels mean shorter waits.
  const double duration = kTargetNanoseconds / (1 + std::clamp(sizing.competingJobs, 0, kMostCompetitorsCounted));
  const auto units = static_cast<uint64_t>(duration / cost);
  if (lanes == 1) return units;
  // Morsels shrink towards the end, so that the lanes finish together.
  const uint64_t tapered = std::max(sizing.remaining / (2 * lanes), static_cast<uint64_t>(kShortestNanoseconds / cost));
  return std::min({units, tapered, std::max(sizing.total / (kFewestMorselsPerLane * lanes), kSmallestShare)});
}

}  // namespace

uint64_t morselSize(const MorselSizing& sizing) {
  const uint64_t lanes = std::max(sizing.lanes, 1);
  uint64_t units = unitsByCost(sizing, lanes);
  if (sizing.bytesPerUnit > 0) {
    units = std::min(units, sizing.freeMemory / (kMemoryShare * lanes) / sizing.bytesPerUnit);
  }

  const uint64_t granule = std::max<uint64_t>(sizing.granule, 1);
  const uint64_t fewestGranules = sizing.minimum / granule + (sizing.minimum % granule != 0 ? 1 : 0);
  const uint64_t granules = std::min(std::max(units / granule, fewestGranules), sizing.maximum / granule);
  return std::min(std::max<uint64_t>(granules, 1) * granule, sizing.remaining);
}

}  // namespace morsel
