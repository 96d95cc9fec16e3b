// The states that the tasks of a pipeline share, each driven through its routines by several workers.

#include <atomic>
#include <thread>

#include "arrow/result_queue.h"
#include "check.h"
#include "programs.h"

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

void runAll(Query& query) {
  query.start(std::make_shared<Budget>(SIZE_MAX));
  for (size_t pipeline = 0; pipeline < query.execution().program().pipelines.size(); ++pipeline)
    query.run(pipeline, kWorkers);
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
  for (const Stages& stages : {fill, merge, scan}) query.add(stages);
  runAll(query);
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
  for (const Stages& stages :
       {build, onlySource("join_table.mark", table), onlySource("join_table.link", table), probe})
    query.add(stages);
  runAll(query);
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

  Stages fill;
  const Operands keys = query.numbers(fill, kRows, scattered);
  fill.call("rows.append", rows);
  query.forEachRow(fill, {keys[0], fill.slots({Type::i64})[0]}, [](Call& call, uint32_t row) {
    const_cast<uint64_t*>(call.input<uint64_t>(1))[row] = call.input<uint64_t>(0)[row];
  });
  Stages scan;
  query.forEachRow(scan, scan.call("rows.scan", rows, {}, {Type::ptr, Type::i64}), [&](Call& call, uint32_t row) {
    CHECK(wordOf(call.input<std::byte*>(0)[row], 0) == call.input<uint64_t>(1)[row]);
    seen.fetch_add(1, std::memory_order_relaxed);
  });
  for (const Stages& stages : {fill, onlySource("sorted_rows.split", rows), onlySource("sorted_rows.sort", rows), scan})
    query.add(stages);
  runAll(query);
  CHECK(seen == kRows);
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
