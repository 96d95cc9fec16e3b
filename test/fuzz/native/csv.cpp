// Scans a CSV file, whose last bytes choose the dialect and the types. Rows and errors must depend neither on where the
// morsels are cut nor on the instruction set.

#include "formats/csv/file.h"
#include "scan.h"

using namespace morsel;
using namespace morsel::test;

namespace {

constexpr size_t kTypedColumns = 6;
constexpr size_t kMostColumns = 40;

Spec dialectOf(uint16_t choices, std::string_view text) {
  const auto take = [&](int bits) { return std::exchange(choices, choices >> bits) & ((1 << bits) - 1); };
  const std::string_view delimiter = std::array{",", ";", "\t", " "}[take(2)];
  const size_t delimiters = std::ranges::count(text.substr(0, text.find_first_of("\r\n")), delimiter[0]);
  const std::string_view quote = std::array{"\"", "\"", "'", ""}[take(2)];
  return record({{"delimiter", delimiter},
                 {"quote", quote},
                 {"escape", take(1) && !quote.empty() ? "\\" : ""},
                 {"columnCount", std::min(delimiters + 1, kMostColumns)},
                 {"longestRow", take(2) == 3 ? 100 : 1 << 20},
                 {"skipsSpaces", take(1) && delimiter != " "},
                 {"padsShortRows", take(1)},
                 {"skipsBrokenRows", take(1)},
                 {"keepsEmptyRows", take(1)},
                 {"allowsQuotedNulls", take(1)},
                 {"nullTexts", take(1) ? list({"NA", ""}) : list({})}});
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  FuzzedDataProvider input(data, size);
  const auto dialectChoices = input.ConsumeIntegral<uint16_t>();
  const size_t smallMorsel = 8 + input.ConsumeIntegral<uint8_t>();
  std::array<uint8_t, kTypedColumns> typeChoices{};
  for (uint8_t& choice : typeChoices) choice = input.ConsumeIntegral<uint8_t>();
  const std::string text = input.ConsumeRemainingBytesAsString();

  const Spec dialect = dialectOf(dialectChoices, text);
  const size_t columnCount = dialect["columnCount"].size();
  std::vector<Spec> readings;
  std::vector<Type> types;
  for (size_t column = 0; column < std::min(columnCount, kTypedColumns); ++column) {
    const size_t choice = typeChoices[column] / 2;
    const Spelling& spelling = kSpellings[choice < 3 * std::size(kSpellings) ? choice / 3 : 0];
    readings.push_back(spelling.spec(typeChoices[column] % 2 == 1, column));
    types.push_back(spelling.type());
  }
  const auto read = [&](size_t largestMorsel, const char* instructions) {
    const Spec spec = record({{"format", record({{"compression", "none"}, {"encoding", ""}})},
                              {"dialect", dialect},
                              {"instructions", instructions},
                              {"firstByte", 0},
                              {"firstLine", 1},
                              {"readings", Spec::ofList(readings)},
                              {"largestMorsel", largestMorsel},
                              {"names", Spec::ofList(std::vector<Spec>(columnCount, Literal("name")))}});
    return scan("csv.scan", std::make_shared<csv::File>(record({{"path", "input"}, {"head", text}}), spec), types);
  };
  expectSame(read(1 << 15, "avx512"), read(smallMorsel, "portable"));
  return 0;
}
