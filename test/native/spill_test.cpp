// Rows go through partitions on disk and come back in batches, as src/generator/spill/batches.ts has them do.

#include <atomic>
#include <filesystem>
#include <thread>

#include "check.h"
#include "memory/tripwire.h"
#include "programs.h"

using namespace morsel;
using namespace morsel::test;

namespace {

constexpr size_t kMemoryLimit = size_t{16} << 20;
constexpr std::string_view kPadding = "a text that is too long for its view";

/// Every other row has the same key.
uint64_t skewed(uint64_t number) { return number % 2 == 0 ? 7 : scattered(number); }

class Spill {
 public:
  /// With `hashBits`, rows are divided by a hash as they come, and otherwise by ranges of their key.
  explicit Spill(int hashBits) : isHashed_(hashBits > 0) {
    const Spec columns = isHashed_ ? list({"i32", "i64", "str"}) : list({"i64", "str"});
    const int32_t state =
        query.state("partitions", record({{"directory", std::filesystem::temp_directory_path().string()},
                                          {"sides", list({columns})},
                                          {"descending", list({false})},
                                          {"groupParts", isHashed_},
                                          {"hashBits", hashBits},
                                          {"rowOverhead", 200},
                                          {"copies", 1},
                                          {"pieces", true},
                                          {"cutsTies", true},
                                          {"marginBefore", 0},
                                          {"marginAfter", 0}}));
    const Spec side = record({{"side", 0}, {"rows", 0}});
    Stages fill;
    Operands inputs = query.numbers(fill, kRows, skewed);
    inputs.push_back(query.compute(fill, inputs, {Type::str}, [](Call& call) {
      mapRows<Text, uint64_t>(call, [](uint64_t key) { return Text::of(textOf(key)); });
    })[0]);
    if (isHashed_) inputs.insert(inputs.begin(), fill.call("partitions.hash", -1, inputs, {Type::i32})[0]);
    fill.call("partitions.append", state, inputs, {}, side);
    query.add(fill);
    for (const char* routine :
         {"partitions.fill_filter", "partitions.advance", "partitions.sample", "partitions.split"}) {
      Stages step;
      step.call(routine, state, {}, {}, side);
      query.add(step);
    }
    Stages scan;
    scan.call("partitions.scan", state, {}, {}, side);
    if (isHashed_) scan.slots({Type::i32});
    const Operands read = scan.slots({Type::i64, Type::str});
    scan.slots({Type::i64, Type::boolean});
    query.forEachRow(scan, read, [this](Call& call, uint32_t row) {
      const uint64_t key = call.input<uint64_t>(0)[row];
      CHECK(call.input<Text>(1)[row].view() == textOf(key));
      sum_.fetch_add(key, std::memory_order_relaxed);
    });
    query.add(scan);
  }

  /// Once the query has started.
  void run() {
    enum : uint8_t { fill, filter, advance, sample, split, scan };
    query.run(fill, kWorkers);
    if (isHashed_) query.run(filter, kWorkers);
    int batches = 0;
    for (; query.run(advance, kWorkers); ++batches) {
      for (; query.run(sample, kWorkers); query.run(advance, kWorkers)) query.run(split, kWorkers);
      query.run(scan, kWorkers);
    }
    uint64_t expected = 0;
    for (uint64_t number = 0; number < kRows; ++number) expected += skewed(number);
    CHECK(sum_ == expected && batches > 2 && query.execution().bytesSpilled() > 0);
  }

  /// Gives the code of the failure, if there is one.
  std::optional<ErrorCode> attempt() {
    try {
      run();
      return std::nullopt;
    } catch (const Failure& failure) {
      return failure.code;
    }
  }

  Query query;

 private:
  static std::string_view textOf(uint64_t key) { return kPadding.substr(key % kPadding.size()); }

  bool isHashed_;
  std::atomic<uint64_t> sum_ = 0;
};

/// Workers may let go of a query a little after it has ended.
void awaitRelease(const Budget& budget) {
  while (budget.used() > 0) std::this_thread::yield();
}

}  // namespace

TEST(spilledQueriesShareOneBudget) {
  const auto budget = std::make_shared<Budget>(2 * kMemoryLimit);
  {
    std::vector<std::jthread> queries;
    for (const int hashBits : {0, 6}) {
      queries.emplace_back([&budget, hashBits] {
        Spill spill(hashBits);
        spill.query.start(std::make_shared<Budget>(kMemoryLimit, budget));
        spill.run();
      });
    }
  }
  awaitRelease(*budget);
}

TEST(spillStopsAllTasksWhenTheDiskIsFull) {
  const auto budget = std::make_shared<Budget>(kMemoryLimit);
  for (const int writes : {0, 3, 6}) {
    awaitRelease(*budget);
    Spill spill(0);
    spill.query.start(budget);
    spillTripwire.set(writes);
    CHECK(spill.attempt() == ErrorCode::io);
  }
}

TEST(spillIsCancelledFromAnotherThread) {
  const auto budget = std::make_shared<Budget>(kMemoryLimit);
  for (const uint64_t bytes : {1, 1 << 20, 3 << 20}) {
    awaitRelease(*budget);
    Spill spill(0);
    spill.query.start(budget);
    const std::jthread canceller([&, &execution = spill.query.execution()] {
      while (execution.bytesSpilled() < bytes) std::this_thread::yield();
      execution.cancel();
    });
    // On a busy machine the query may end first.
    CHECK(spill.attempt().value_or(ErrorCode::cancelled) == ErrorCode::cancelled);
  }
}
