#include <algorithm>
#include <random>

#include "check.h"
#include "scheduler/morsel_queue.h"
#include "scheduler/morsel_size.h"

using namespace morsel;

constexpr Pressure kIdle{.lanes = 2, .competingJobs = 0, .freeMemory = SIZE_MAX};
constexpr uint64_t kBillion = 1'000'000'000;
constexpr MorselSizing kLargeScan{.remaining = kBillion, .total = kBillion, .nanosecondsPerUnit = 10, .lanes = 4};

template <class Field, class Value>
static uint64_t sizeWith(Field MorselSizing::* field, Value value, MorselSizing sizing = kLargeScan) {
  sizing.*field = value;
  return morselSize(sizing);
}

static uint64_t unitsOf(Morsel morsel) { return morsel.end - morsel.begin; }

static std::vector<uint64_t> drainBegins(MorselQueue& queue, int node) {
  std::vector<uint64_t> begins;
  while (const auto morsel = queue.claim(node, kIdle)) begins.push_back(morsel->begin);
  return begins;
}

TEST(morselSizeFollowsTheCostOfAUnit) {
  CHECK(morselSize(kLargeScan) == 100'000);
  CHECK(sizeWith(&MorselSizing::nanosecondsPerUnit, 1000) == 1000);
  CHECK(sizeWith(&MorselSizing::nanosecondsPerUnit, 1e9) == 1);
  CHECK(sizeWith(&MorselSizing::nanosecondsPerUnit, 1e-9) <= 10'000'000);
}

TEST(morselSizeStartsSmallAndFollowsTheInput) {
  CHECK(sizeWith(&MorselSizing::nanosecondsPerUnit, 0) == 2048);
  CHECK(morselSize({.remaining = 25'600, .total = 25'600, .lanes = 4}) == 100);
  CHECK(morselSize({.remaining = 64, .total = 64, .lanes = 4}) == 1);
}

TEST(morselSizeTapersAtTheEnd) {
  CHECK(sizeWith(&MorselSizing::remaining, 160'000) == 20'000);
  CHECK(sizeWith(&MorselSizing::remaining, 16'000) == 5000);
  CHECK(sizeWith(&MorselSizing::remaining, 7) == 7);
}

TEST(morselSizeFollowsTheLanes) {
  const MorselSizing nearTheEnd{.remaining = 320'000, .total = kBillion, .nanosecondsPerUnit = 10};
  CHECK(sizeWith(&MorselSizing::lanes, 1, nearTheEnd) == 100'000);
  CHECK(sizeWith(&MorselSizing::lanes, 16, nearTheEnd) == 10'000);
}

TEST(morselSizeFollowsTheLoad) {
  CHECK(sizeWith(&MorselSizing::competingJobs, 1) == 50'000);
  CHECK(sizeWith(&MorselSizing::competingJobs, 1000) == 25'000);
}

TEST(morselSizeFollowsFreeMemory) {
  MorselSizing hungry = kLargeScan;
  hungry.bytesPerUnit = 100;
  CHECK(sizeWith(&MorselSizing::freeMemory, kBillion, hungry) == 100'000);
  CHECK(sizeWith(&MorselSizing::freeMemory, 1'600'000, hungry) == 1000);
  CHECK(sizeWith(&MorselSizing::freeMemory, 0, hungry) == 1);
}

TEST(morselSizeKeepsItsBounds) {
  CHECK(sizeWith(&MorselSizing::granule, 2048) == 48 * 2048);
  CHECK(sizeWith(&MorselSizing::granule, 1'000'000) == 1'000'000);
  CHECK(sizeWith(&MorselSizing::minimum, 300'000) == 300'000);
  CHECK(sizeWith(&MorselSizing::minimum, UINT64_MAX) == kBillion);
  CHECK(sizeWith(&MorselSizing::maximum, 10) == 10);
}

static Extent twoNodes() {
  return {.units = 60, .granule = 10, .maximum = 10, .homes = {{0, 20, 0}, {20, 40, 1}, {40, 50, 0}, {50, 60, 1}}};
}

TEST(queueServesTheOwnNodeFirstAndThenSteals) {
  MorselQueue queue(twoNodes());
  CHECK(drainBegins(queue, 1) == std::vector<uint64_t>{20, 30, 50, 0, 10, 40});
}

TEST(queueStealsFromTheFullestNode) {
  MorselQueue queue({.units = 40, .granule = 10, .maximum = 10, .homes = {{0, 10, 0}, {10, 40, 1}}});
  CHECK(queue.claim(7, kIdle)->begin == 10);
}

TEST(queueKeepsOrderWhenAsked) {
  Extent extent = twoNodes();
  extent.ordered = true;
  MorselQueue queue(extent);
  CHECK(drainBegins(queue, 1) == std::vector<uint64_t>{0, 10, 20, 30, 40, 50});
}

TEST(queueLearnsAndForgetsTheCost) {
  MorselQueue queue({.units = kBillion});
  const Morsel probe = *queue.claim(0, kIdle);
  queue.report(probe, unitsOf(probe) * 4);
  CHECK(unitsOf(*queue.claim(0, kIdle)) == 250'000);
  queue.resetCost();
  CHECK(unitsOf(*queue.claim(0, kIdle)) == unitsOf(probe));
}

TEST(queueEndsAStreamWhenTruncated) {
  MorselQueue queue({.units = Extent::kUnbounded, .maximum = 10});
  CHECK(queue.claim(0, kIdle)->end == 10);
  CHECK(queue.remaining() == Extent::kUnbounded);
  queue.truncate(15);
  queue.truncate(100);
  CHECK(queue.remaining() == 5);
  queue.truncate(3);
  CHECK(!queue.claim(0, kIdle));
}

TEST(queueHandsOutEveryUnitOnce) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    Extent extent{.units = random() % 3000, .granule = 1 + random() % 40, .minimum = random() % 100};
    for (uint64_t homes = random() % 8; homes > 0; --homes) {
      const uint64_t begin = random() % 3200;
      extent.homes.push_back({begin, begin + random() % 900, static_cast<int>(random() % 3)});
    }
    MorselQueue queue(extent);
    const uint64_t end = random() % 4000;
    queue.truncate(end);

    std::vector<Morsel> morsels;
    while (const auto morsel = queue.claim(static_cast<int>(random() % 4), kIdle)) {
      queue.report(*morsel, random() % 2'000'000);
      morsels.push_back(*morsel);
    }
    std::sort(morsels.begin(), morsels.end(), [](Morsel left, Morsel right) { return left.begin < right.begin; });
    uint64_t covered = 0;
    for (const Morsel morsel : morsels) {
      CHECK(morsel.begin == covered && morsel.begin % extent.granule == 0 && morsel.end > morsel.begin);
      covered = morsel.end;
    }
    CHECK(covered == std::min(end, extent.units) && queue.remaining() == 0);
  }
}
