#pragma once

#include <atomic>
#include <cstdint>

namespace morsel {

/// Lets a test make the Nth of some step fail, on whichever thread takes it.
class Tripwire {
 public:
  /// The subject's step after so many more fails, once. A negative count disarms it. Gives whether it was still armed.
  bool set(int64_t steps, const void* subject = nullptr) {
    const bool wasArmed = stepsLeft_.exchange(-1) >= 0;
    subject_ = subject;
    stepsLeft_ = steps;
    return wasArmed;
  }
  bool trips(const void* subject = nullptr) {
    return stepsLeft_.load(std::memory_order_relaxed) >= 0 && subject == subject_ && stepsLeft_.fetch_sub(1) == 0;
  }

 private:
  std::atomic<int64_t> stepsLeft_ = -1;
  std::atomic<const void*> subject_ = nullptr;
};

/// Reservations from one budget, and writes to any temporary file.
inline constinit Tripwire allocationTripwire;
inline constinit Tripwire spillTripwire;

}  // namespace morsel
