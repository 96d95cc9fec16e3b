#include "formats/write/sink.h"
#include "formats/write/text_fields.h"
#include "runtime/json/print.h"
#include "runtime/time/print.h"

namespace morsel::write {
namespace {

/** How a column's values are printed. */
enum class Style : uint8_t { boolean, exact32, exact64, exact128, float32, float64, date, timestamp, text, verbatim };

Style styleOf(const std::string& name, Type type) {
  if (name == "date") return Style::date;
  if (name == "timestamp") return Style::timestamp;
  if (name == "verbatim") return Style::verbatim;
  constexpr Style kByType[] = {Style::boolean,  Style::exact32, Style::exact32, Style::exact32, Style::exact64,
                               Style::exact128, Style::float32, Style::float64, Style::text};
  return kByType[static_cast<size_t>(type)];
}

/** Text that every row repeats. A short one is copied with one move. */
class Literal {
 public:
  explicit Literal(const Spec& spec) : bytes_(spec.text()), size_(bytes_.size()) { bytes_.copy(start_, sizeof start_); }

  size_t size() const { return size_; }
  char* print(char* target) const {
    std::memcpy(target, start_, sizeof start_);
    if (size_ > sizeof start_) std::memcpy(target, bytes_.data(), size_);
    return target + size_;
  }

 private:
  std::string bytes_;
  size_t size_;
  char start_[32] = {};
};

/** Prints rows as lines of CSV or JSON. A column's inputs are its values, and then its validity. */
template <bool IsJson>
class LineSink : public Sink {
 public:
  explicit LineSink(Call& call)
      : Sink(call),
        nullText_(call.options()["nullText"]),
        ending_(call.options()["ending"]),
        nullRow_(call.options()["nullRow"]),
        escaped_(call.budget()) {
    if (!IsJson) csv_.emplace(call.options());
    size_t input = 0;
    rowRoom_ = bareRowSize_ = ending_.size();
    for (const Spec& spec : call.options()["columns"].items()) {
      const Column& column = columns_.emplace_back(spec, input, call.inputType(input));
      input += 1 + column.isNullable;
      bareRowSize_ += column.prefix.size();
      rowRoom_ += column.prefix.size() + nullText_.size() + time::kLongestTime;
    }
  }

 private:
  struct Column {
    Column(const Spec& spec, size_t input, Type type)
        : style(styleOf(spec["style"].text(), type)),
          isNullable(spec["nullable"].flag()),
          leadingZero(spec["leadingZero"].flag()),
          quoting{spec["isText"].flag(), spec["forcesQuotes"].flag()},
          scale(static_cast<int>(spec["scale"].integer())),
          input(input),
          prefix(spec["prefix"]) {}

    template <class T>
    const T& at(uint32_t row) const {
      return static_cast<const T*>(values)[row];
    }

    Style style;
    bool isNullable;
    bool leadingZero;
    Quoting quoting;
    int scale;
    const void* values = nullptr;
    const uint8_t* valid = nullptr;
    size_t input;
    Literal prefix;
  };

  std::shared_ptr<Rows> capture(Call& call) override {
    for (Column& column : columns_) {
      column.values = call.input<void>(column.input);
      column.valid = column.isNullable ? call.input<uint8_t>(column.input + 1) : nullptr;
    }
    const size_t expected = std::min(call.count * lastRowBytes_ * 9 / 8, lastBytes_ * 2);
    auto rows = std::make_shared<Rows>(ByteBuffer(call.budget(), expected + rowRoom_));
    rows->lineStarts = Buffer(call.budget(), (call.count + 1) * sizeof(size_t));
    ByteBuffer& lines = rows->memory;
    printLines(lines, rows->lineStarts.template as<size_t>(), call.count);
    lastBytes_ = lines.size();
    lastRowBytes_ = lines.size() / call.count + 1;
    // The writer's window counts the bytes of lines, so they must not keep much more alive.
    if (lines.size() < static_cast<size_t>(lines.limit() - lines.data()) / 2) {
      ByteBuffer fitted(call.budget(), lines.size());
      fitted.append(lines.view());
      lines = std::move(fitted);
    }
    rows->bytes = sizeof(Rows) + lines.size() + rows->lineStarts.size();
    return rows;
  }

  void printLines(ByteBuffer& lines, size_t* starts, uint32_t count) {
    char* next = lines.data();
    const char* limit = lines.limit();
    // There is always room for the rest of a row, but for its texts.
    const auto makeRoom = [&, rowRoom = rowRoom_](size_t textBytes) {
      if (static_cast<size_t>(limit - next) >= rowRoom + textBytes) [[likely]]
        return;
      lines.endAt(next);
      next = lines.reserve(rowRoom + textBytes);
      limit = lines.limit();
    };
    const std::span<const Column> columns = columns_;
    for (uint32_t row = 0; row < count; ++row) {
      makeRoom(0);
      starts[row] = next - lines.data();
      for (const Column& column : columns) {
        next = column.prefix.print(next);
        if (column.valid && !column.valid[row]) {
          next = nullText_.print(next);
        } else if (column.style < Style::text) {
          next = printValue(next, column, row);
        } else {
          const Text& text = column.template at<Text>(row);
          makeRoom(CsvFields::roomFor(text));
          if (!IsJson) {
            next = csv_->print(next, text, column.quoting);
          } else if (column.style == Style::verbatim) {
            next = printWord(next, text.view());
          } else if (!copyAndTest(next + 1, text, needsJsonEscape)) {
            next[0] = next[text.size() + 1] = '"';
            next += text.size() + 2;
          } else {
            escaped_.clear();
            json::printString(escaped_, text.view());
            makeRoom(escaped_.size());
            next = printWord(next, escaped_.view());
          }
        }
      }
      next = ending_.print(next);
      char* const start = lines.data() + starts[row];
      if (!IsJson && next == start + bareRowSize_) [[unlikely]]
        next = nullRow_.print(start);
    }
    lines.endAt(next);
    starts[count] = lines.size();
  }

  static constexpr auto needsJsonEscape = [](Bytes16 bytes) {
    return (bytes < ' ') | (bytes == '"') | (bytes == '\\');
  };

  [[gnu::always_inline]] static char* printValue(char* target, const Column& column, uint32_t row) {
    switch (column.style) {
      case Style::exact32:
        return printDecimal(target, column.template at<int32_t>(row), 0);
      case Style::exact64:
        return printDecimal(target, column.template at<int64_t>(row), column.scale, column.leadingZero);
      case Style::exact128:
        return printDecimal(target, column.template at<int128>(row), column.scale, column.leadingZero);
      case Style::float32:
        return printReal(target, column.template at<float>(row), column.quoting);
      case Style::float64:
        return printReal(target, column.template at<double>(row), column.quoting);
      case Style::date:
        return quoteInJson(time::printDate(quoteInJson(target), column.template at<int32_t>(row)));
      case Style::timestamp:
        return quoteInJson(time::printWithoutOffset(quoteInJson(target), column.template at<int64_t>(row)));
      default: {
        const bool value = column.template at<uint8_t>(row);
        // Words of one length need no branch.
        return printWord(target, {value ? "true " : "false", 5}) - value;
      }
    }
  }

  template <class Float>
  static char* printReal(char* target, Float value, Quoting quoting) {
    if (!IsJson || std::isfinite(value)) return printFloat(target, value);
    const std::string_view word = std::isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity";
    return quoting.isForced ? quoteInJson(printWord(quoteInJson(target), word)) : printWord(target, word);
  }

  static char* quoteInJson(char* target) {
    if (IsJson) *target++ = '"';
    return target;
  }

  std::vector<Column> columns_;
  Literal nullText_;
  Literal ending_;
  /** Takes the place of a row with nothing between its delimiters, which is `bareRowSize_` long. */
  Literal nullRow_;
  size_t bareRowSize_;
  std::optional<CsvFields> csv_;
  ByteRun escaped_;
  size_t rowRoom_;
  size_t lastBytes_ = 0;
  size_t lastRowBytes_ = 0;
};

const RoutineKind<LineSink<false>> kCsvSink("writer.csv");
const RoutineKind<LineSink<true>> kJsonSink("writer.json");

}  // namespace
}  // namespace morsel::write
