#include <algorithm>
#include <cstring>
#include <random>

#include "check.h"
#include "memory/allocator.h"
#include "memory/arena.h"
#include "memory/block_cache.h"
#include "memory/pages.h"
#include "runtime/failure.h"

using namespace morsel;

constexpr size_t kKilobyte = 1024;
constexpr size_t kMegabyte = 1024 * kKilobyte;

static BudgetPtr unlimited() { return std::make_shared<Budget>(SIZE_MAX); }

template <class Action>
static bool runsOutOfMemory(Action action) {
  try {
    action();
    return false;
  } catch (const Failure& failure) {
    return failure.code == ErrorCode::outOfMemory && failure.message.find("memoryLimit") != std::string::npos;
  }
}

static bool isFilled(const std::byte* bytes, size_t count, int value) {
  return count == 0 || (bytes[0] == static_cast<std::byte>(value) && std::memcmp(bytes, bytes + 1, count - 1) == 0);
}

TEST(budgetCountsUseAndPeak) {
  Budget budget(100);
  budget.reserve(100);
  budget.release(70);
  CHECK(budget.used() == 30 && budget.peak() == 100 && budget.available() == 70);
  CHECK(runsOutOfMemory([&] { budget.reserve(71); }));
  CHECK(runsOutOfMemory([&] { budget.reserve(SIZE_MAX); }));
  budget.setLimit(10);
  CHECK(budget.used() == 30 && budget.available() == 0);
}

TEST(budgetCountsAgainstItsParent) {
  const auto database = std::make_shared<Budget>(100);
  database->reserve(50);
  {
    Budget query(80, database);
    query.reserve(20);
    CHECK(database->used() == 70 && query.available() == 30);
    CHECK(runsOutOfMemory([&] { query.reserve(31); }));
    CHECK(query.used() == 20 && query.peak() == 20);
  }
  CHECK(database->used() == 50);
}

TEST(budgetVectorCountsItsCapacity) {
  const auto budget = std::make_shared<Budget>(kKilobyte);
  {
    BudgetVector<int64_t> values(100, 7, budget);
    CHECK(budget->used() == 800);
    CHECK(runsOutOfMemory([&] { values.resize(200); }));
    const BudgetVector<int64_t> moved = std::move(values);
    values.assign(2, 1);
    CHECK(budget->used() == 816);
  }
  CHECK(budget->used() == 0);
}

TEST(buffersAreAlignedZeroedAndDisjoint) {
  const BudgetPtr budget = unlimited();
  std::mt19937_64 random(1);
  std::vector<Buffer> buffers(50);
  for (int round = 0; round < 1500; ++round) {
    const int slot = static_cast<int>(random() % buffers.size());
    Buffer& buffer = buffers[slot];
    if (buffer.data()) CHECK(isFilled(buffer.data(), buffer.size() + Buffer::kSlack, slot + 1));
    buffer = Buffer(budget, random() % (size_t{1} << (random() % 20)), Fill::zero);
    CHECK(reinterpret_cast<uintptr_t>(buffer.data()) % 64 == 0 && isFilled(buffer.data(), buffer.size(), 0));
    std::memset(buffer.data(), slot + 1, buffer.size() + Buffer::kSlack);
  }
  buffers.clear();
  CHECK(budget->used() == 0);
}

TEST(bufferKeepsItsContentsWhenResized) {
  const BudgetPtr budget = unlimited();
  Buffer buffer(budget, 10, Fill::zero);
  std::memset(buffer.data(), 9, 10 + Buffer::kSlack);
  for (const size_t bytes : {size_t{20}, 32 * kKilobyte - 1, 33 * kKilobyte, 65 * kMegabyte, size_t{11}}) {
    buffer.resize(bytes);
    CHECK(buffer.size() == bytes && isFilled(buffer.data(), 10, 9));
    CHECK(isFilled(buffer.data() + 10, std::min(bytes - 10, kMegabyte), 0));
  }
  CHECK(budget->used() == 64);
}

TEST(bufferThatIsRefusedChangesNothing) {
  const auto budget = std::make_shared<Budget>(kMegabyte);
  Buffer buffer(budget, 128 * kKilobyte);
  CHECK(runsOutOfMemory([&] { buffer.resize(2 * kMegabyte); }));
  budget->setLimit(SIZE_MAX);
  CHECK(runsOutOfMemory([&] { buffer.resize(SIZE_MAX - kMegabyte); }));
  CHECK(runsOutOfMemory([&] { buffer.resize(size_t{1} << 55); }));
  CHECK(buffer.size() == 128 * kKilobyte && budget->used() == buffer.size());
}

TEST(blockClassesWasteLittle) {
  for (size_t bytes = BlockCache::kMinimumBytes; bytes < 4096 * kMegabyte; bytes += bytes / 37) {
    const size_t capacity = BlockCache::roundUp(bytes);
    CHECK(capacity >= bytes && capacity - bytes <= bytes / 8 && BlockCache::roundUp(capacity) == capacity);
  }
  BlockCache cache(0, [] { return kMegabyte; });
  const std::byte* first = cache.take(128 * kKilobyte).data;
  CHECK(cache.take(128 * kKilobyte).data == first + 128 * kKilobyte + BlockCache::kSlack);
}

TEST(blocksAreReusedAcrossSizes) {
  BlockCache cache(0, [] { return kMegabyte; });
  const Block blocks[] = {cache.take(64 * kKilobyte), cache.take(64 * kKilobyte), cache.take(64 * kKilobyte)};
  for (const int index : {0, 2, 1}) cache.give(blocks[index].data, 64 * kKilobyte);
  const Block merged = cache.take(192 * kKilobyte);
  CHECK(blocks[0].isZero && merged.data == blocks[0].data && !merged.isZero);
}

TEST(blocksPastTheBoundGoBackAndSpareTheirNeighbours) {
  constexpr size_t kBytes = 36 * kKilobyte;
  BlockCache cache(0, [] { return kMegabyte; });
  std::vector<std::byte*> blocks(300);
  for (std::byte*& block : blocks) {
    block = cache.take(kBytes).data;
    std::memset(block, 1, kBytes + BlockCache::kSlack);
  }
  for (size_t index = 0; index < blocks.size(); ++index) {
    if (index % 3 != 0) cache.give(blocks[index], kBytes);
    CHECK(cache.retained() <= kMegabyte);
  }
  for (size_t index = 0; index < blocks.size(); index += 3) {
    CHECK(isFilled(blocks[index], kBytes + BlockCache::kSlack, 1));
  }
}

TEST(idleBlocksGoBackAndComeAgainAsZeros) {
  constexpr size_t kBytes = 96 * kMegabyte;
  BlockCache cache(0, [] { return 1024 * kMegabyte; });
  const auto use = [&] {
    const Block block = cache.take(kBytes);
    std::memset(block.data, 1, kBytes);
    cache.give(block.data, kBytes);
  };
  for (int round = 0; round < 2; ++round) {
    use();
    CHECK(cache.releaseIdle() && cache.retained() > kBytes);
  }
  CHECK(!cache.releaseIdle() && cache.retained() == 32 * kMegabyte);
  const Block again = cache.take(40 * kMegabyte);
  CHECK(again.isZero == kDiscardingZeroes && (!again.isZero || isFilled(again.data, 40 * kMegabyte, 0)));
}

TEST(arenaKeepsAllocationsInPlace) {
  const BudgetPtr budget = unlimited();
  Arena arena(budget);
  CHECK(budget->used() == 0);
  CHECK(arena.allocate(0) != nullptr && budget->used() == 4 * kKilobyte);

  std::mt19937_64 random(1);
  std::vector<std::pair<std::byte*, size_t>> allocations;
  for (int index = 0; index < 2000; ++index) {
    const size_t bytes = random() % (size_t{1} << (random() % 19));
    const size_t alignment = size_t{1} << (random() % 7);
    std::byte* start = arena.allocate(bytes, alignment);
    CHECK(reinterpret_cast<uintptr_t>(start) % alignment == 0);
    std::memset(start, index % 256, bytes);
    allocations.emplace_back(start, bytes);
  }
  Arena moved = std::move(arena);
  for (int index = 0; index < 2000; ++index) {
    CHECK(isFilled(allocations[index].first, allocations[index].second, index % 256));
  }

  moved.reset();
  moved.allocate(kKilobyte);
  CHECK(budget->used() == kMegabyte);
}

TEST(budgetKeepsWhatItClaimsFromOthers) {
  const auto parent = std::make_shared<Budget>(100);
  Budget other(SIZE_MAX, parent);
  {
    Budget claimant(SIZE_MAX, parent);
    claimant.reserve(10);
    claimant.claim(30);
    claimant.release(10);
    CHECK(runsOutOfMemory([&] { other.reserve(61); }));
    other.reserve(55);
    CHECK(claimant.available() == 45);
    claimant.reserve(42);
    claimant.claim(1000);
    CHECK(parent->used() == 100);
    claimant.dropClaim();
    CHECK(parent->used() == 97);
    claimant.claim(2);
  }
  CHECK(parent->used() == 55);
}
