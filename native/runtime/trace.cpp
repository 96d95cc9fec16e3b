#include "runtime/trace.h"

#include <chrono>

namespace morsel {
namespace {

/** About the pixels across a timeline. */
constexpr uint64_t kResolution = 1000;
/** A recursion changes its pipeline at every step. Past this many spans, that no longer keeps them apart. */
constexpr size_t kMostExactSpans = 10'000;

}  // namespace

uint64_t Trace::now() { return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1); }

void Trace::record(const Span& span) {
  const std::scoped_lock lock(mutex_);
  std::vector<Span>& spans = byWorker_[span.worker];
  if (!spans.empty()) {
    Span& last = spans.back();
    const bool isAlike = (last.pipeline == span.pipeline && last.tier == span.tier) || spans.size() > kMostExactSpans;
    if (isAlike && span.end - last.start < (span.end - origin_) / kResolution) {
      last.end = span.end;
      last.morsels += span.morsels;
      last.spilledBytes = span.spilledBytes;
      return;
    }
  }
  spans.push_back(span);
}

std::vector<Trace::Span> Trace::spans() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Span> all;
  for (const auto& [worker, spans] : byWorker_) all.insert(all.end(), spans.begin(), spans.end());
  return all;
}

}  // namespace morsel
