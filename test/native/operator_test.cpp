// The states that the tasks of a pipeline share, each driven through its routines by several workers.

#include <atomic>
#include <future>
#include <thread>

#include "arrow/result_queue.h"
#include "check.h"
#include "programs.h"
#include "runtime/pipeline_run.h"

using namespace morsel;
using namespace morsel::test;

namespace {

Spec wordAt(size_t offset) { return list({record({{"type", "i64"}, {"offset", offset}})}); }

uint64_t wordOf(const std::byte* row, size_t offset) { return loadUnaligned<uint64_t>(row + offset); }

Stages onlySource(std::string_view routine, int32_t state) {
  Stages stages;
  stages.call(routine, state);
  return stages;
}

Stages fillWithKeys(Query& query, int32_t rows) {
  Stages fill;
  const Operands keys = query.numbers(fill, kRows, scattered);
  fill.call("rows.append", rows);
  query.forEachRow(fill, {keys[0], fill.slots({Type::i64})[0]}, [](Call& call, uint32_t row) {
    const_cast<uint64_t*>(call.input<uint64_t>(1))[row] = call.input<uint64_t>(0)[row];
  });
  return fill;
}

void checkGroups(uint64_t (*keyOf)(uint64_t), uint64_t expectedGroups) {
  // A row is its hash, its key and its count.
  Query query;
  const int32_t table = query.state("group_table", record({{"keys", wordAt(8)}, {"initial", std::string(24, '\0')}}));
  const auto countOf = [](std::byte* row) -> uint64_t& { return reinterpret_cast<uint64_t*>(row)[2]; };
  std::atomic<uint64_t> groups = 0;
  std::atomic<uint64_t> rows = 0;

  Stages fill;
  const Operands found = fill.call("group_table.look_up", table, query.numbers(fill, kRows, keyOf), {Type::ptr});
  query.forEachRow(fill, found, [&](Call& call, uint32_t row) { ++countOf(call.input<std::byte*>(0)[row]); });
  Stages merge;
  query.forEachRow(merge, merge.call("group_table.merge", table, {}, {Type::ptr, Type::ptr}),
                   [&](Call& call, uint32_t row) {
                     countOf(call.input<std::byte*>(0)[row]) += countOf(call.input<std::byte*>(1)[row]);
                   });
  Stages scan;
  query.forEachRow(scan, scan.call("group_table.scan", table, {}, {Type::ptr}), [&](Call& call, uint32_t row) {
    groups.fetch_add(1, std::memory_order_relaxed);
    rows.fetch_add(countOf(call.input<std::byte*>(0)[row]), std::memory_order_relaxed);
  });
  query.runAll({fill, merge, scan});
  CHECK(groups == expectedGroups && rows == kRows);
}

void checkJoin(uint64_t bitmapSpan) {
  Query query;
  const int32_t table = query.state(
      "join_table",
      record(
          {{"width", 16}, {"keys", wordAt(8)}, {"bitmapSpan", bitmapSpan}, {"bitmapSpanPerRow", 0}, {"filter", true}}));
  std::atomic<uint64_t> matches = 0;

  Stages build;
  const Operands keys =
      query.numbers(build, kRows, [](uint64_t number) { return scattered(number) % (kRows / 2) * 2; });
  const Operands matchable = query.compute(build, {}, {Type::boolean},
                                           [](Call& call) { std::fill_n(call.output<uint8_t>(0), call.count, 1); });
  build.call("join_table.append", table, {keys[0], matchable[0]});
  build.slots({Type::ptr});
  Stages probe;
  const Operands wanted = query.numbers(probe, kRows, scattered);
  const Operands present = probe.call("join_table.contains", table, wanted, {Type::boolean});
  query.forEachRow(probe, {wanted[0], present[0]}, [&](Call& call, uint32_t row) {
    CHECK(call.input<bool>(1)[row] == (call.input<uint64_t>(0)[row] % 2 == 0));
    matches.fetch_add(call.input<uint8_t>(1)[row], std::memory_order_relaxed);
  });
  query.runAll({build, onlySource("join_table.mark", table), onlySource("join_table.link", table), probe});
  CHECK(matches == kRows / 2);
}

}  // namespace

TEST(groupsFromAllTasksAreMerged) {
  checkGroups([](uint64_t number) { return scattered(number) % 30'011; }, 30'011);
}
TEST(groupsThatComeInOrderAreMerged) {
  checkGroups([](uint64_t number) { return number / 5; }, kRows / 5);
}
TEST(groupsThatLeaveTheirOrderAreMerged) {
  checkGroups([](uint64_t number) { return number < kRows / 2 ? number : scattered(number) / 2; }, kRows / 2);
}

TEST(joinTableIsBuiltAsADirectory) { checkJoin(0); }
TEST(joinTableIsBuiltAsABitmap) { checkJoin(kRows); }

TEST(sortPutsTheRowsOfAllTasksInOrder) {
  Query query;
  const int32_t rows = query.state("sorted_rows", record({{"width", 8}, {"keys", wordAt(0)}, {"reread", true}}));
  std::atomic<uint64_t> seen = 0;

  const Stages fill = fillWithKeys(query, rows);
  Stages scan;
  query.forEachRow(scan, scan.call("rows.scan", rows, {}, {Type::ptr, Type::i64}), [&](Call& call, uint32_t row) {
    CHECK(wordOf(call.input<std::byte*>(0)[row], 0) == call.input<uint64_t>(1)[row]);
    seen.fetch_add(1, std::memory_order_relaxed);
  });
  query.runAll({fill, onlySource("sorted_rows.split", rows), onlySource("sorted_rows.sort", rows), scan});
  CHECK(seen == kRows);
}

TEST(windowTasksShareArraysAndTakeWholePartitions) {
  constexpr int32_t kPartitionRows = 777;
  const Spec array = record({{"initial", std::string(4, '\0')}, {"perRow", 1}});
  const Spec partitions = record({{"before", 0}, {"positions", 1}});
  Query query;
  const int32_t window = query.state(
      "window", record({{"width", 8}, {"keys", wordAt(0)}, {"reread", true}, {"arrays", list({array, array, array})}}));
  const auto forEachPosition = [&](Stages& stages, const Spec& options, int array, auto body) {
    const Operands positions = stages.call("window.scan", window, {}, {Type::i32}, options);
    stages.call("window.array", window, {}, {}, record({{"array", array}}));
    query.forEachRow(stages, {positions[0], stages.slots({Type::i32})[0]}, [body](Call& call, uint32_t row) {
      body(call.input<int32_t>(0)[row], const_cast<int32_t*>(call.input<int32_t>(1)));
    });
  };
  std::atomic<uint64_t> seen = 0;

  Stages mark;
  forEachPosition(mark, record({}), 0, [](int32_t at, int32_t* marks) { marks[at] = at % kPartitionRows == 0; });
  Stages number;
  number.call("window.number", window, {}, {}, partitions);
  Stages count;
  forEachPosition(count, partitions, 2, [&](int32_t at, int32_t* counts) {
    counts[at] = at % kPartitionRows == 0 ? 0 : counts[at - 1] + 1;
    CHECK(counts[at] == at % kPartitionRows);
    seen.fetch_add(1, std::memory_order_relaxed);
  });
  query.runAll({fillWithKeys(query, window), onlySource("sorted_rows.split", window),
                onlySource("sorted_rows.sort", window), mark, number, count});
  CHECK(seen == kRows);
}

TEST(queryIsFreeOnceItsEndIsHeard) {
  Query query;
  Stages stages;
  query.numbers(stages, kRows, std::identity());
  query.add(stages);
  query.start(std::make_shared<Budget>(SIZE_MAX));
  const auto owners = std::make_shared<std::promise<long>>();
  std::future<long> heard = owners->get_future();
  const std::weak_ptr<Execution> execution = query.execution().weak_from_this();
  query.execution().listen([=](Execution::Event) { owners->set_value(execution.use_count()); });
  PipelineRun& run = query.execution().open(0, kWorkers);
  run.setCode(std::make_shared<Code>(), Tier::baseline);
  run.launch(kWorkers);
  CHECK(heard.get() == 1);
}

TEST(resultKeepsItsOrderWhileTasksParkForTheReader) {
  const auto field = [](const char* format, const char* type, Spec children) {
    return record({{"format", format}, {"name", ""}, {"type", type}, {"children", std::move(children)}});
  };
  Query query;
  const int32_t state =
      query.state("result", record({{"field", field("+s", "str", list({field("l", "i64", list({}))}))}}));
  Stages stages;
  stages.call("result.write", state, query.numbers(stages, 10 * kRows, std::identity()), {},
              record({{"nullable", list({false})}}));
  query.add(stages);
  query.start(std::make_shared<Budget>(4 << 20));

  const std::jthread reader([&] {
    const auto queue = std::static_pointer_cast<ResultQueue>(query.execution().state(state));
    Owned<ArrowArrayStream> stream = ResultQueue::readyBatches(queue);
    for (uint64_t next = 0; next < 10 * kRows; query.execution().wake()) {
      const Owned<ArrowArray> batch = readNext(*stream.get());
      if (!batch) std::this_thread::yield();
      for (int64_t row = 0; batch && row < batch->length; ++row)
        CHECK(static_cast<const uint64_t*>(batch->children[0]->buffers[1])[row] == next++);
    }
  });
  query.run(0, kWorkers);
}
