// The routines that need a zone or a format. A zone's table is an input that is the same in every row.
#include "runtime/text/conversion.h"
#include "runtime/text/writer.h"
#include "runtime/time/pattern.h"
#include "runtime/time/zone.h"

namespace morsel::time {
namespace {

std::string_view tableIn(const Call& call, size_t input) { return call.input<Text>(input)[0].view(); }

const VectorFunction kOffset("time.offset", [](Call& call) {
  const Zone zone(tableIn(call, 1));
  mapRows<int32_t, int64_t>(call, [zone](int64_t timestamp) { return zone.offsetAt(timestamp); });
});

/**
 * The instant that a text means. Input 1 is the zone of a text that names none. Input 2, where the text is a constant,
 * is the zone that its last word names. An empty table is UTC in the first, and no zone in the second.
 */
std::optional<int64_t> instantOf(const Call& call, std::string_view text, const Written& written) {
  if (written.offset) return written.timestamp(*written.offset);
  const bool isNamed = !written.zone.empty();
  if (isNamed && (call.inputCount() < 3 || !trimSpace(text).ends_with(written.zone))) {
    fail(ErrorCode::unsupported, "The zone in " + quoteValue(text) +
                                     " is not supported here: only a constant may end in a zone's name. Read the text "
                                     "as a TIMESTAMP, and apply AT TIME ZONE");
  }
  const std::string_view table = tableIn(call, isNamed ? 2 : 1);
  const auto local = written.timestamp();
  if (table.empty() || !local) return isNamed ? std::nullopt : local;
  return written.timestamp(Zone(table).offsetAt(*local) * kSecond);
}

bool assign(int64_t& target, std::optional<int64_t> value) {
  target = value.value_or(0);
  return value.has_value();
}

const VectorFunction kParseInstant("time.parse_timestamptz", [](Call& call) {
  parseRows<int64_t>(call, [&](std::string_view text, int64_t& instant) {
    if (assign(instant, plainTimestamp(text, true))) return true;
    const auto written = parseWritten(text);
    return written && assign(instant, instantOf(call, text, *written));
  });
});

/** Gives instants if it has the zones of `instantOf`, and otherwise timestamps. */
class ParseFormatted : public Routine {
 public:
  explicit ParseFormatted(Call& call) : pattern_(call.options()["format"].text()) {}

  Flow run(Call& call) override {
    const bool isZoned = call.inputCount() > 1;
    parseRows<int64_t>(call, [&](std::string_view text, int64_t& timestamp) {
      const auto written = pattern_.parse(text);
      return written && assign(timestamp, isZoned ? instantOf(call, text, *written) : written->timestamp());
    });
    return Flow::next;
  }

 private:
  Pattern pattern_;
};
const RoutineKind<ParseFormatted> kParseFormatted("time.parse_formatted");

class PrintFormatted : public Routine {
 public:
  explicit PrintFormatted(Call& call)
      : pattern_(call.options()["format"].text()), zone_(call.options()["zone"].text()) {}

  Flow run(Call& call) override {
    const size_t longest = pattern_.longest(zone_);
    writeRows<int32_t, int64_t, int32_t>(call, [&](TextWriter& writer, int32_t date, int64_t time, int32_t offset) {
      return writer.finish(pattern_.print(writer.reserve(longest), date, time, offset, zone_));
    });
    return Flow::next;
  }

 private:
  Pattern pattern_;
  std::string zone_;
};
const RoutineKind<PrintFormatted> kPrintFormatted("time.print_formatted");

/** The name at each index, which counts from `first`. */
template <size_t Count>
void nameRows(Call& call, const std::string_view (&names)[Count], int32_t first) {
  Text texts[Count];
  for (size_t index = 0; index < Count; ++index) texts[index] = Text::of(names[index]);
  mapRows<Text, int32_t>(call, [&](int32_t index) { return texts[std::min<size_t>(index - first, Count - 1)]; });
}
const VectorFunction kDayName("time.day_name", [](Call& call) { nameRows(call, kDayNames, 0); });
const VectorFunction kMonthName("time.month_name", [](Call& call) { nameRows(call, kMonthNames, 1); });

}  // namespace
}  // namespace morsel::time
