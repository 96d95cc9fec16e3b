// A CSV file that several workers scan. Each must learn from the morsels before whether its own begins in quotes.

#include <zlib.h>

#include <atomic>
#include <format>

#include "check.h"
#include "formats/csv/file.h"
#include "programs.h"

using namespace morsel;
using namespace morsel::test;

namespace {

constexpr uint64_t kLines = 20'000;

std::string noteOf(uint64_t number) { return std::format("{},first\n{},second", number, number + 1); }

/// From `firstBroken` on, every row has a field too many.
std::string rows(uint64_t firstBroken = kLines) {
  std::string text;
  for (uint64_t row = 0; row < kLines; ++row)
    text += std::format("{},\"{}\"{}\n", row, noteOf(row), row < firstBroken ? "" : ",");
  return text;
}

std::string gzipped(std::string text) {
  z_stream stream{};
  CHECK(deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK);
  std::string packed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  CHECK(deflate(&stream, Z_FINISH) == Z_STREAM_END && deflateEnd(&stream) == Z_OK);
  return packed.substr(0, stream.total_out);
}

void scan(const std::string& bytes, const char* compression) {
  const auto reading = [](int index) {
    return record({{"index", index},
                   {"syntax", "varchar"},
                   {"typeName", "VARCHAR"},
                   {"point", "."},
                   {"grouping", ""},
                   {"format", ""},
                   {"dayFormat", ""},
                   {"scale", 0},
                   {"min", 0},
                   {"max", 0}});
  };
  const Spec dialect = record({{"delimiter", ","},
                               {"quote", "\""},
                               {"escape", ""},
                               {"columnCount", 2},
                               {"longestRow", 1 << 20},
                               {"nullTexts", list({})}});
  const Spec spec = record({{"format", record({{"compression", compression}, {"encoding", ""}})},
                            {"dialect", dialect},
                            {"instructions", "portable"},
                            {"firstByte", 0},
                            {"firstLine", 1},
                            {"readings", list({reading(0), reading(1)})},
                            {"largestMorsel", 1 << 12},
                            {"names", list({"number", "note"})}});
  Query query;
  const int32_t file = query.resource(std::make_shared<csv::File>(record({{"path", "input"}, {"head", bytes}}), spec));
  std::atomic<uint64_t> sum = 0;
  Stages stages;
  query.forEachRow(stages, stages.call("csv.scan", file, {}, {Type::str, Type::boolean, Type::str, Type::boolean}),
                   [&](Call& call, uint32_t row) {
                     const uint64_t number = std::stoull(std::string(call.input<Text>(0)[row].view()));
                     CHECK(call.input<Text>(2)[row].view() == noteOf(number));
                     sum.fetch_add(number, std::memory_order_relaxed);
                   });
  query.runAll({stages});
  CHECK(sum == kLines * (kLines - 1) / 2);
}

}  // namespace

TEST(fileIsScannedByAllWorkers) { scan(rows(), "none"); }
TEST(compressedFileIsScannedByAllWorkers) { scan(gzipped(rows()), "gzip"); }

TEST(firstFaultOfAFileIsTheOneReported) {
  try {
    scan(rows(5000), "none");
    CHECK(false);
  } catch (const Failure& failure) {
    CHECK(failure.detail.at("line") == "10001");
  }
}
