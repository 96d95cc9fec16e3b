#include "runtime/text/conversion.h"
#include "runtime/text/writer.h"
#include "runtime/time/parse.h"
#include "runtime/time/print.h"

namespace morsel::time {
namespace {

template <class Out, auto parse>
void parseEach(Call& call) {
  parseRows<Out>(call, [](std::string_view text, Out& value) {
    const std::optional<Out> parsed = parse(text);
    if (parsed) value = *parsed;
    return parsed.has_value();
  });
}

template <auto print, class... In>
void printEach(Call& call) {
  writeRows<In...>(call, [](TextWriter& writer, const In&... inputs) {
    return writer.finish(print(writer.reserve(kLongestTime), inputs...));
  });
}

char* printWithOffset(char* target, int64_t instant, int32_t offset) {
  return isFinite(instant) ? printOffset(printTimestamp(target, instant, offset), offset)
                           : printInfinity(target, instant < 0);
}

const VectorFunction kParseDate("time.parse_date", parseEach<int32_t, parseDate>);
const VectorFunction kParseTime("time.parse_time", parseEach<int64_t, parseTime>);
const VectorFunction kParseTimestamp("time.parse_timestamp", parseEach<int64_t, parseTimestamp>);
const VectorFunction kParseInterval("time.parse_interval", parseEach<Interval, parseInterval>);

const VectorFunction kPrintDate("time.print_date", printEach<printDate, int32_t>);
const VectorFunction kPrintTime("time.print_time", printEach<printTime, int64_t>);
const VectorFunction kPrintTimestamp("time.print_timestamp", printEach<printWithoutOffset, int64_t>);
const VectorFunction kPrintWithOffset("time.print_with_offset", printEach<printWithOffset, int64_t, int32_t>);
const VectorFunction kPrintInterval("time.print_interval", printEach<printInterval, Interval>);

}  // namespace
}  // namespace morsel::time
