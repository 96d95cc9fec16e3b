#include "formats/write/parquet/column_chunk.h"

#include <cmath>

#include "formats/write/parquet/dictionary.h"
#include "formats/write/parquet/forms.h"
#include "memory/allocator.h"

namespace morsel::write {
namespace {

using parquet::Encoding;
using parquet::PageType;

constexpr size_t kPageRows = 20'480;
constexpr size_t kPageBytes = size_t{1} << 20;
/** Unless the user sets a limit, a dictionary is kept where its entries are used this many times on average. */
constexpr size_t kUsesOfEntry = 4;

/** A place between two rows. */
struct Position {
  size_t row = 0;
  size_t level = 0;
  size_t value = 0;
};

template <class Form>
class ChunkEncoder {
 public:
  ChunkEncoder(const Leaf& leaf, const Group& group, const ChunkOptions& options)
      : leaf_(leaf),
        options_(options),
        shredded_(leaf, group, sizeof(Value), options.budget),
        values_(reinterpret_cast<const Value*>(shredded_.values.data()), shredded_.values.size() / sizeof(Value)),
        lastPageOf_(options.budget),
        plain_(options.budget),
        compressed_(options.budget),
        output_(options.budget) {
    if (std::is_same_v<Form, BooleanForm>) return;
    const size_t limit = std::min(options.dictionaryLimit.value_or(values_.size() / kUsesOfEntry), values_.size());
    const auto column = leaf.steps.empty() ? std::optional(leaf.column) : std::nullopt;
    dictionary_ = Dictionary<Value>::of(values_, limit, group, column, options.budget);
  }

  std::unique_ptr<ColumnChunk> encode() {
    if (dictionary_) addDictionaryPage();
    Extremes all;
    for (Position begin; begin.level < shredded_.levelCount;) {
      const Position end = pageEnd(begin);
      const Extremes extremes = extremesIn(begin.value, end.value);
      const size_t offset = output_.size();
      addDataPage(begin, end);
      const size_t valueCount = end.value - begin.value;
      const Statistics statistics = statisticsOf(extremes, end.level - begin.level - valueCount);
      chunk_->pages.push_back({offset, output_.size() - offset, begin.row, valueCount > 0, statistics});
      if (extremes.hasAny) all.include(extremes.low), all.include(extremes.high);
      all.nanCount += extremes.nanCount;
      begin = end;
    }
    chunk_->statistics = statisticsOf(all, shredded_.levelCount - values_.size());
    chunk_->levelCount = shredded_.levelCount;
    chunk_->chunks = {chunkOf(std::move(output_))};
    return std::move(chunk_);
  }

 private:
  using Value = typename Form::Value;
  static constexpr bool kIsText = std::is_same_v<Value, Text>;
  static constexpr bool kIsFloat = std::is_floating_point_v<Value>;

  struct Extremes {
    Value low{};
    Value high{};
    bool hasAny = false;
    size_t nanCount = 0;

    static bool less(const Value& left, const Value& right) {
      if constexpr (kIsText) {
        return compare(left, right) < 0;
      } else {
        return left < right;
      }
    }
    void include(const Value& value) {
      if (!hasAny || less(value, low)) low = value;
      if (!hasAny || less(high, value)) high = value;
      hasAny = true;
    }
  };

  static std::span<const uint8_t> levelsOf(const ByteBuffer& levels) {
    return {reinterpret_cast<const uint8_t*>(levels.data()), levels.size()};
  }

  Position pageEnd(Position at) const {
    const std::span definitions = levelsOf(shredded_.definitions);
    const std::span repetitions = levelsOf(shredded_.repetitions);
    const bool hasLongValues = kIsText && !dictionary_;
    if (repetitions.empty() && !hasLongValues) {
      const size_t rows = std::min(kPageRows, shredded_.levelCount - at.level);
      const uint8_t* first = definitions.empty() ? nullptr : &definitions[at.level];
      const size_t values = first ? std::count(first, first + rows, leaf_.maxDefinition) : rows;
      return {at.row + rows, at.level + rows, at.value + values};
    }
    const size_t lastRow = at.row + kPageRows;
    for (size_t bytes = 0; at.level < shredded_.levelCount; ++at.level) {
      if (repetitions.empty() || repetitions[at.level] == 0) {
        if (at.row == lastRow || bytes >= kPageBytes) break;
        ++at.row;
      }
      if (!definitions.empty() && definitions[at.level] != leaf_.maxDefinition) continue;
      if constexpr (kIsText) bytes += hasLongValues ? values_[at.value].size() : 0;
      bytes += std::min(sizeof(Value), sizeof(uint64_t));
      ++at.value;
    }
    return at;
  }

  Extremes extremesIn(size_t begin, size_t end) {
    const std::span values = values_.subspan(begin, end - begin);
    Extremes extremes;
    if (values.empty()) return extremes;
    if constexpr (!kIsText) {
      std::tie(extremes.low, extremes.high) = extremesOf(values);
      extremes.hasAny = true;
      if constexpr (kIsFloat) extremes.nanCount = std::ranges::count_if(values, [](Value v) { return std::isnan(v); });
    } else if (dictionary_) {
      // Each entry is compared once in a page.
      const auto page = static_cast<uint32_t>(chunk_->pages.size() + 1);
      lastPageOf_.resize(dictionary_->entries().size());
      for (const uint32_t index : std::span(dictionary_->indexes() + begin, end - begin)) {
        if (lastPageOf_[index] == page) continue;
        lastPageOf_[index] = page;
        extremes.include(dictionary_->entries()[index]);
      }
    } else {
      for (const Text& value : values) extremes.include(value);
    }
    return extremes;
  }

  /** Readers disagree on where NaN sorts, so values among which there is one get no bounds. */
  Statistics statisticsOf(Extremes extremes, size_t nullCount) {
    Statistics statistics{.nullCount = nullCount};
    if (kIsFloat) statistics.nanCount = extremes.nanCount;
    if (!extremes.hasAny || extremes.nanCount > 0 || std::is_same_v<Form, IntervalForm>) return statistics;
    if constexpr (kIsText) {
      statistics.min = boundBelow(extremes.low.view(), leaf_.form == "text");
      statistics.max = boundAbove(extremes.high.view(), leaf_.form == "text");
    } else {
      if (kIsFloat && extremes.low == 0) extremes.low = static_cast<Value>(-0.0);
      if (kIsFloat && extremes.high == 0) extremes.high = 0;
      statistics.min = stored(extremes.low);
      statistics.max = stored(extremes.high);
    }
    return statistics;
  }

  Bound stored(const Value& value) {
    plain_.clear();
    Form::appendPlain(plain_, {&value, 1}, leaf_);
    return {std::string(plain_.view())};
  }

  void addDictionaryPage() {
    plain_.clear();
    Form::appendPlain(plain_, dictionary_->entries(), leaf_);
    addPage(PageType::dictionary, [&](ThriftWriter& thrift) {
      thrift.structure(7, [&] {
        thrift.i32(1, dictionary_->entries().size());
        thrift.i32(2, Encoding::plain);
      });
    });
  }

  void addLevels(const ByteBuffer& levels, uint8_t most, size_t begin, size_t count) {
    if (most == 0) return;
    plain_.put(uint32_t{0});
    const size_t start = plain_.size();
    if (levels.size() == 0) {
      appendRepeated(plain_, most, count, bitsFor(most));
    } else {
      appendHybrid(plain_, levelsOf(levels).subspan(begin, count), bitsFor(most));
    }
    storeUnaligned(plain_.data() + start - sizeof(uint32_t), static_cast<uint32_t>(plain_.size() - start));
  }

  void addDataPage(Position begin, Position end) {
    const size_t levelCount = end.level - begin.level;
    const size_t valueCount = end.value - begin.value;
    plain_.clear();
    addLevels(shredded_.repetitions, leaf_.maxRepetition, begin.level, levelCount);
    addLevels(shredded_.definitions, leaf_.maxDefinition, begin.level, levelCount);
    if (dictionary_) {
      const int width = bitsFor(dictionary_->entries().size() - 1);
      plain_.put(static_cast<uint8_t>(width));
      appendHybrid(plain_, std::span(dictionary_->indexes() + begin.value, valueCount), width);
    } else {
      Form::appendPlain(plain_, values_.subspan(begin.value, valueCount), leaf_);
    }
    addPage(PageType::data, [&](ThriftWriter& thrift) {
      thrift.structure(5, [&] {
        thrift.i32(1, levelCount);
        thrift.i32(2, dictionary_ ? Encoding::rleDictionary : Encoding::plain);
        thrift.i32(3, Encoding::rle);
        thrift.i32(4, Encoding::rle);
      });
    });
  }

  template <class Details>
  void addPage(PageType type, Details details) {
    compressed_.clear();
    if (options_.compressor && plain_.size() <= INT32_MAX) options_.compressor.appendTo(compressed_, plain_.view());
    if (std::max(plain_.size(), compressed_.size()) > INT32_MAX) {
      fail(ErrorCode::limit, "The column \"" + leaf_.path[0] + "\" needs a page over Parquet's limit of 2 GB.");
    }
    const std::string_view body = options_.compressor ? compressed_.view() : plain_.view();
    const size_t start = output_.size();
    ThriftWriter thrift(output_);
    thrift.structure([&] {
      thrift.i32(1, type);
      thrift.i32(2, plain_.size());
      thrift.i32(3, body.size());
      details(thrift);
    });
    chunk_->plainSize += output_.size() - start + plain_.size();
    output_.append(body);
  }

  const Leaf& leaf_;
  const ChunkOptions& options_;
  Shredded shredded_;
  std::span<const Value> values_;
  std::optional<Dictionary<Value>> dictionary_;
  BudgetVector<uint32_t> lastPageOf_;
  ByteBuffer plain_;
  ByteBuffer compressed_;
  ByteBuffer output_;
  std::unique_ptr<ColumnChunk> chunk_ = std::make_unique<ColumnChunk>();
};

template <class Form>
std::unique_ptr<ColumnChunk> encodeAs(const Leaf& leaf, const Group& group, const ChunkOptions& options) {
  return ChunkEncoder<Form>(leaf, group, options).encode();
}

}  // namespace

std::unique_ptr<ColumnChunk> encodeChunk(const Leaf& leaf, const Group& group, const ChunkOptions& options) {
  static const std::map<std::string, decltype(&encodeChunk)> kEncoders = {
      {"boolean", encodeAs<BooleanForm>},
      {"int32", encodeAs<NumberForm<int32_t>>},
      {"uint32", encodeAs<NumberForm<uint32_t>>},
      {"int64", encodeAs<NumberForm<int64_t>>},
      {"uint64", encodeAs<NumberForm<uint64_t>>},
      {"float", encodeAs<NumberForm<float>>},
      {"double", encodeAs<NumberForm<double>>},
      {"text", encodeAs<BytesForm>},
      {"bytes", encodeAs<BytesForm>},
      {"wideDecimal", encodeAs<WideDecimalForm>},
      {"uuid", encodeAs<UuidForm>},
      {"interval", encodeAs<IntervalForm>},
  };
  return kEncoders.at(leaf.form)(leaf, group, options);
}

}  // namespace morsel::write
