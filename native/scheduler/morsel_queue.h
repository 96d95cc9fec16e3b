#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

namespace morsel {

/// A range of a source's units. `begin` is its sequence number.
struct Morsel {
  uint64_t begin, end;
};

/// A range of units whose memory lies on one NUMA node. Node -1 has no affinity, but no morsel spans its borders.
struct Home {
  uint64_t begin, end;
  int node;
};

/// The work that a source has, and the ways in which it may be cut.
struct Extent {
  /// The units of a stream whose length is unknown. It ends when the queue is truncated.
  static constexpr uint64_t kUnbounded = UINT64_MAX;

  uint64_t units = 0;
  /// Morsels begin on multiples of this.
  uint64_t granule = 1;
  uint64_t minimum = 1;
  uint64_t maximum = UINT64_MAX;
  /// The memory that a unit needs while it is worked on.
  uint64_t bytesPerUnit = 0;
  /// Hand morsels out strictly in order, whatever their homes.
  bool ordered = false;
  /// A preference only: a morsel may span homes of the same node. Empty for no affinity.
  std::vector<Home> homes;
};

struct Pressure {
  int lanes;
  int competingJobs;
  size_t freeMemory;
};

/// Cuts an extent into morsels as they are asked for. Thread-safe.
class MorselQueue {
 public:
  explicit MorselQueue(Extent extent);

  /// The next morsel on `node`, or else one stolen from the node with the most left.
  std::optional<Morsel> claim(int node, const Pressure& pressure);
  /// Tells the queue how long a morsel took, which sizes later ones.
  void report(Morsel morsel, uint64_t nanoseconds);
  /// Forgets the measured cost, as when the pipeline changes tier.
  void resetCost();
  /// Hands out nothing more at or past `end`.
  void truncate(uint64_t end);
  /// The units not yet claimed; Extent::kUnbounded while the end is unknown.
  uint64_t remaining() const;

 private:
  struct Backlog {
    int node;
    uint64_t units = 0;
    /// In descending order, so that the next to be claimed is at the back.
    std::vector<Morsel> ranges;
  };

  void assign(Morsel range, int node);
  Backlog& backlogFor(int node);

  mutable std::mutex mutex_;
  Extent extent_;
  std::vector<Backlog> backlogs_;
  uint64_t unclaimed_;
  /// Sums in which older reports count for less and less.
  double recentUnits_ = 0;
  double recentNanoseconds_ = 0;
};

}  // namespace morsel
