#include "memory/budget.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <string>
#include <utility>

#include "memory/tripwire.h"
#include "runtime/failure.h"

namespace morsel {
namespace {

std::atomic<int64_t> unusedByRoots = 0;

/// No machine has more, and a sum of many such limits does not overflow.
int64_t countable(size_t limit) { return static_cast<int64_t>(std::min(limit, size_t{1} << 44)); }

size_t headroom(size_t limit, size_t used) { return limit > used ? limit - used : 0; }

std::string describeBytes(size_t bytes) {
  if (bytes < 1024) return std::to_string(bytes) + " bytes";
  constexpr std::array kUnits{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  const int unit = (std::bit_width(bytes) - 1) / 10 - 1;
  const double amount = static_cast<double>(bytes) / static_cast<double>(size_t{1024} << 10 * unit);
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.1f %s", amount, kUnits[unit]);
  return text.data();
}

}  // namespace

Budget::Budget(size_t limit, std::shared_ptr<Budget> parent) : limit_(limit), parent_(std::move(parent)) {
  if (!parent_) unusedByRoots += countable(limit);
}

Budget::~Budget() {
  dropClaim();
  release(used());
  if (!parent_) unusedByRoots -= countable(limit());
}

void Budget::setLimit(size_t limit) {
  const size_t before = limit_.exchange(limit, std::memory_order_relaxed);
  if (!parent_) unusedByRoots += countable(limit) - countable(before);
}

size_t Budget::unusedInProcess() { return std::max<int64_t>(unusedByRoots.load(std::memory_order_relaxed), 0); }

void Budget::reserve(size_t bytes) {
  const bool isDoomed = allocationTripwire.trips(this);
  size_t before = used();
  do {
    if (isDoomed || bytes > headroom(limit(), before)) {
      fail(ErrorCode::outOfMemory, "Out of memory: " + describeBytes(bytes) + " more is needed, with " +
                                       describeBytes(before) + " in use and a limit of " + describeBytes(limit()) +
                                       ". Raise the memoryLimit option.");
    }
  } while (!used_.compare_exchange_weak(before, before + bytes, std::memory_order_relaxed));

  try {
    if (parent_) {
      const std::lock_guard lock(mutex_);
      charge(needed_ + bytes, claimed_);
    } else {
      unusedByRoots -= static_cast<int64_t>(bytes);
    }
  } catch (...) {
    used_.fetch_sub(bytes, std::memory_order_relaxed);
    throw;
  }

  size_t highest = peak();
  while (highest < before + bytes && !peak_.compare_exchange_weak(highest, before + bytes, std::memory_order_relaxed)) {
  }
}

void Budget::release(size_t bytes) noexcept {
  used_.fetch_sub(bytes, std::memory_order_relaxed);
  if (parent_) {
    const std::lock_guard lock(mutex_);
    refund(needed_ - bytes, claimed_);
  } else {
    unusedByRoots += static_cast<int64_t>(bytes);
  }
}

void Budget::charge(size_t needed, size_t claimed) {
  const size_t before = std::max(needed_, claimed_);
  const size_t after = std::max(needed, claimed);
  if (after > before) parent_->reserve(after - before);
  needed_ = needed;
  claimed_ = claimed;
}

void Budget::refund(size_t needed, size_t claimed) noexcept {
  const size_t surplus = std::max(needed_, claimed_) - std::max(needed, claimed);
  if (surplus > 0) parent_->release(surplus);
  needed_ = needed;
  claimed_ = claimed;
}

void Budget::claim(size_t bytes) noexcept {
  if (!parent_) return;
  const std::lock_guard lock(mutex_);
  const size_t most = std::max(needed_, claimed_) + parent_->available();
  try {
    charge(needed_, std::max(claimed_, needed_ + std::min(bytes, most - needed_)));
  } catch (...) {  // NOLINT(bugprone-empty-catch): another query was quicker, and the earlier claim stands.
  }
}

void Budget::dropClaim() noexcept {
  const std::lock_guard lock(mutex_);
  refund(needed_, 0);
}

size_t Budget::available() const {
  const size_t own = headroom(limit(), used());
  if (!parent_) return own;
  const std::lock_guard lock(mutex_);
  return std::min(own, headroom(claimed_, needed_) + parent_->available());
}

}  // namespace morsel
