#include "scheduler/fair_share.h"

#include <vector>

#include "check.h"

using namespace morsel;

constexpr uint64_t kMillisecond = 1'000'000;

/// Plays turns of a millisecond among jobs that have already had some time, and counts each job's turns.
static std::vector<int> play(const std::vector<uint64_t>& servedMilliseconds, int turns) {
  FairShare share;
  std::vector<FairShare::Account> accounts;
  for (const uint64_t served : servedMilliseconds) accounts.push_back({served * kMillisecond, 0});
  std::vector<int> counts(accounts.size());
  for (int turn = 0; turn < turns; ++turn) {
    const auto next = std::min_element(accounts.begin(), accounts.end(), [&](const auto& left, const auto& right) {
      return share.precedes(left, right);
    });
    share.grantTurn(*next);
    next->servedNanoseconds += kMillisecond;
    ++counts[next - accounts.begin()];
  }
  return counts;
}

TEST(fairShareLetsAShortJobOvertake) { CHECK(play({5000, 80, 0}, 7) == std::vector{0, 0, 7}); }

TEST(fairShareStarvesNoLongJob) { CHECK(play({5000, 9000, 0}, 80) == std::vector{5, 5, 70}); }

TEST(fairShareAlternatesLongJobs) { CHECK(play({200, 90'000}, 100) == std::vector{50, 50}); }
