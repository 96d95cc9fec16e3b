#include <algorithm>

#include "runtime/routine.h"

namespace morsel {
namespace {

/** Passes rows on in pieces that double from the option `first`, so that a LIMIT can spare later stages the rest. */
class Trickle final : public Routine {
 public:
  explicit Trickle(Call& call) : piece_(std::clamp<size_t>(call.options()["first"].size(), 1, kVectorSize)) {}

  Flow run(Call& call) override {
    const uint8_t* guard = call.guard();
    const uint32_t end = call.count;
    auto* positions = call.output<int32_t>(0);
    if (!call.resumed) next_ = 0;
    for (call.count = 0; next_ < end && call.count < piece_; ++next_)
      if (!guard || guard[next_]) positions[call.count++] = static_cast<int32_t>(next_);
    if (call.count == piece_) piece_ = std::min<size_t>(2 * piece_, kVectorSize);
    return next_ < end ? Flow::more : Flow::next;
  }

 private:
  size_t piece_;
  uint32_t next_ = 0;
};

const RoutineKind<Trickle> kTrickle("trickle");

}  // namespace
}  // namespace morsel
