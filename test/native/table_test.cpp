// A table that several workers write, while others read the version before.

#include <atomic>
#include <format>
#include <thread>

#include "check.h"
#include "programs.h"
#include "storage/load.h"

using namespace morsel;
using namespace morsel::storage;
using namespace morsel::test;

namespace {

/// Later loads bring new texts, so the dictionary grows under its readers.
std::string nameOf(uint64_t number) { return std::format("a name of some length {}", number / 40); }

std::shared_ptr<Version> append(const std::shared_ptr<Version>& base) {
  Query query;
  const int32_t target = query.resource(base);
  const int32_t load = query.state("table.load", record({}));
  Stages write;
  const Operands numbers = query.numbers(write, kRows, [first = base->rows()](uint64_t row) { return first + row; });
  const Operands names = query.compute(write, numbers, {Type::str}, [](Call& call) {
    mapRows<Text, uint64_t>(call, [&](uint64_t number) { return call.copyText(nameOf(number)); });
  });
  write.call("table.write", load, {numbers[0], names[0]}, {},
             record({{"target", target}, {"nullable", list({false, false})}}));
  query.runAll({write});
  const auto version = Load::stage(std::static_pointer_cast<Load>(query.execution().state(load)), *base);
  version->commit();
  return version;
}

void checkRows(const std::shared_ptr<Version>& version, uint64_t expected) {
  const auto column = [](int index, const char* storage) {
    return record({{"column", index}, {"encoding", "plain"}, {"storage", storage}, {"scale", 0}, {"filler", 0}});
  };
  Query query;
  std::atomic<uint64_t> sum = 0;
  Stages scan;
  scan.call("table.scan", query.resource(version), {}, {},
            record({{"columns", list({column(0, "i64"), column(1, "str")})}, {"bounds", list({})}}));
  query.forEachRow(scan, scan.slots({Type::i64, Type::boolean, Type::str, Type::boolean}),
                   [&](Call& call, uint32_t row) {
                     const uint64_t number = call.input<uint64_t>(0)[row];
                     CHECK(number >= call.morsel().begin && number < call.morsel().end);
                     CHECK(call.input<Text>(2)[row].view() == nameOf(number));
                     sum.fetch_add(number, std::memory_order_relaxed);
                   });
  query.runAll({scan});
  CHECK(sum == expected * (expected - 1) / 2);
}

}  // namespace

TEST(readersKeepTheirVersionWhileATableIsWritten) {
  const Spec schema =
      record({{"columns", list({record({{"type", "i64"}}), record({{"type", "str"}, {"dictionary", true}})})},
              {"segmentRows", 1 << 14},
              {"segmentBytes", 1 << 24},
              {"smallDictionary", 1 << 14},
              {"largestDictionary", 1 << 14}});
  auto version =
      append(std::make_shared<Version>(std::make_shared<Schema>(schema, std::make_shared<Budget>(SIZE_MAX))));
  {
    const std::jthread reader(checkRows, version, kRows);
    version = append(version);
  }
  checkRows(version, 2 * kRows);
}
