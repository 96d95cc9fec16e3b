#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

namespace morsel {

/// Decides which job gets the next turn on a worker: the one that has had the least time, so that a short query
/// overtakes a long one. Every eighth turn goes to the longest wait instead, so that nothing starves.
class FairShare {
 public:
  struct Account {
    uint64_t servedNanoseconds = 0;
    uint64_t lastTurn = 0;
  };

  /// An account for a job that starts to wait now.
  Account open() const { return {0, turn_}; }

  uint64_t turns() const { return turn_; }

  bool favoursLongestWait() const { return turn_ % kTurnsPerRound == kTurnsPerRound - 1; }

  bool precedes(const Account& left, const Account& right) const { return rank(left) < rank(right); }

  void grantTurn(Account& account) { account.lastTurn = ++turn_; }

 private:
  static constexpr uint64_t kTurnsPerRound = 8;
  /// Jobs that have had this much time are all equally long, and simply alternate.
  static constexpr uint64_t kLongJobNanoseconds = 100'000'000;

  std::pair<uint64_t, uint64_t> rank(const Account& account) const {
    return {favoursLongestWait() ? 0 : std::min(account.servedNanoseconds, kLongJobNanoseconds), account.lastTurn};
  }

  uint64_t turn_ = 0;
};

}  // namespace morsel
