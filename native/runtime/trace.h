#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

#include "runtime/state.h"

namespace morsel {

/** When each thread worked for one query, and on what. Thread-safe. */
class Trace : public State {
 public:
  /** Times are nanoseconds on the clock of `now`. */
  struct Span {
    uint64_t start;
    uint64_t end;
    /** -1 is the JS thread. */
    int worker;
    int pipeline;
    int tier;
    /** Those that ended in this span. */
    uint64_t morsels;
    /** What the query had spilled by its end. */
    uint64_t spilledBytes;
  };

  static uint64_t now();

  uint64_t origin() const { return origin_; }
  /** Joins spans too short to be told apart, so a trace grows with the logarithm of its query's time. */
  void record(const Span& span);
  std::vector<Span> spans() const;

 private:
  const uint64_t origin_ = now();
  std::map<int, std::vector<Span>> byWorker_;
  mutable std::mutex mutex_;
};

}  // namespace morsel
