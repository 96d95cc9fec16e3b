#include "scheduler/morsel_queue.h"

#include <algorithm>
#include <utility>

#include "scheduler/morsel_size.h"

namespace morsel {
namespace {

constexpr double kReportDecay = 0.5;

}  // namespace

MorselQueue::MorselQueue(Extent extent) : extent_(std::move(extent)), unclaimed_(extent_.units) {
  extent_.granule = std::max<uint64_t>(extent_.granule, 1);
  std::vector<Home> homes = std::exchange(extent_.homes, {});
  if (extent_.ordered) std::erase_if(homes, [](const Home& home) { return home.node >= 0; });
  std::sort(homes.begin(), homes.end(), [](const Home& left, const Home& right) { return left.begin > right.begin; });

  // Each home reaches from its first granule to the next home, so gaps and overlaps neither lose nor repeat a unit.
  uint64_t end = extent_.units;
  for (const Home& home : homes) {
    const uint64_t begin = home.begin - home.begin % extent_.granule;
    if (begin >= end) continue;
    assign({begin, end}, home.node);
    end = begin;
  }
  if (end > 0) assign({0, end}, homes.empty() ? 0 : homes.back().node);
}

void MorselQueue::assign(Morsel range, int node) {
  auto backlog = std::find_if(backlogs_.begin(), backlogs_.end(), [&](const Backlog& b) { return b.node == node; });
  if (backlog == backlogs_.end()) backlog = backlogs_.insert(backlog, Backlog{node});
  backlog->units += range.end - range.begin;
  if (node >= 0 && !backlog->ranges.empty() && backlog->ranges.back().begin == range.end) {
    backlog->ranges.back().begin = range.begin;
  } else {
    backlog->ranges.push_back(range);
  }
}

MorselQueue::Backlog& MorselQueue::backlogFor(int node) {
  Backlog* fullest = &backlogs_.front();
  for (Backlog& backlog : backlogs_) {
    if (backlog.node == node && backlog.units > 0) return backlog;
    if (backlog.units > fullest->units) fullest = &backlog;
  }
  return *fullest;
}

std::optional<Morsel> MorselQueue::claim(int node, const Pressure& pressure) {
  const std::lock_guard lock(mutex_);
  if (unclaimed_ == 0) return std::nullopt;
  const uint64_t wanted = morselSize({
      .remaining = unclaimed_,
      .total = extent_.units,
      .nanosecondsPerUnit = recentUnits_ > 0 ? recentNanoseconds_ / recentUnits_ : 0,
      .lanes = pressure.lanes,
      .competingJobs = pressure.competingJobs,
      .freeMemory = pressure.freeMemory,
      .bytesPerUnit = extent_.bytesPerUnit,
      .granule = extent_.granule,
      .minimum = extent_.minimum,
      .maximum = extent_.maximum,
  });

  Backlog& backlog = backlogFor(node);
  Morsel& range = backlog.ranges.back();
  const uint64_t units = std::min(wanted, range.end - range.begin);
  const Morsel morsel{range.begin, range.begin + units};
  range.begin = morsel.end;
  if (range.begin == range.end) backlog.ranges.pop_back();
  backlog.units -= units;
  unclaimed_ -= units;
  return morsel;
}

void MorselQueue::report(Morsel morsel, uint64_t nanoseconds) {
  const std::lock_guard lock(mutex_);
  recentUnits_ = recentUnits_ * kReportDecay + static_cast<double>(morsel.end - morsel.begin);
  recentNanoseconds_ = recentNanoseconds_ * kReportDecay + static_cast<double>(std::max<uint64_t>(nanoseconds, 1));
}

void MorselQueue::resetCost() {
  const std::lock_guard lock(mutex_);
  recentUnits_ = 0;
  recentNanoseconds_ = 0;
}

void MorselQueue::truncate(uint64_t end) {
  const std::lock_guard lock(mutex_);
  if (end >= extent_.units) return;
  extent_.units = end;
  unclaimed_ = 0;
  for (Backlog& backlog : backlogs_) {
    std::erase_if(backlog.ranges, [&](const Morsel& range) { return range.begin >= end; });
    backlog.units = 0;
    for (Morsel& range : backlog.ranges) {
      range.end = std::min(range.end, end);
      backlog.units += range.end - range.begin;
    }
    unclaimed_ += backlog.units;
  }
}

uint64_t MorselQueue::remaining() const {
  const std::lock_guard lock(mutex_);
  return extent_.units == Extent::kUnbounded ? Extent::kUnbounded : unclaimed_;
}

}  // namespace morsel
