#pragma once

#include <array>

#include "runtime/routine.h"

namespace morsel {

/**
 * Pairs input rows with built rows, a vector at a time. Its last input says which rows can match at all. It gives the
 * input row, the built row's address, and whether that is a real partner or a row of zeros.
 *
 * With the option `tail`, bytecode sets the byte in slot 0 of each input row whose pair passes the rest of the
 * condition. After the last pair come input rows alone: 'unmatched' ones, 'matched' ones, or 'all'.
 */
class Probe : public Routine {
 public:
  Probe(Call& call, size_t rowWidth);
  Flow run(Call& call) final;

 protected:
  struct Pairs {
    int32_t* positions;
    std::byte** rows;
    uint32_t count = 0;
  };

  /** Looks up a new input vector. Only the rows in `eligible` may get partners. */
  virtual void start(const Call& call, const uint8_t* eligible) = 0;
  /** Adds pairs, and says whether there may be more. */
  virtual bool fill(const Call& call, Pairs& pairs) = 0;

  /** Whether an input row needs no more partners. */
  bool isSettled(size_t position) const { return firstMatchSettles_ && matched_[position]; }
  /** Whether rows without a partner are paired with `zeros()`, in their place among the first pairs. */
  bool padsInPlace() const { return padsInPlace_; }
  std::byte* zeros() const { return zeros_.data(); }

 private:
  enum class Tail : uint8_t { none, unmatched, matched, all };

  const uint8_t* eligibleRows(const Call& call);
  void giveTail(const Call& call, Pairs& pairs) const;

  Tail tail_ = Tail::none;
  bool firstMatchSettles_;
  bool padsInPlace_;
  bool pairing_ = false;
  Buffer zeros_;
  std::array<uint8_t, kVectorSize> matched_;
  std::array<uint8_t, kVectorSize> eligible_;
};

}  // namespace morsel
