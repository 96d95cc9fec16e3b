#include <numeric>

#include "memory/pages.h"
#include "runtime/execution.h"
#include "runtime/routine.h"
#include "storage/chunk_reader.h"
#include "storage/version.h"

namespace morsel::storage {
namespace {

alignas(64) constexpr auto kAllValid = [] {
  std::array<uint8_t, kVectorSize + Buffer::kSlack> validity{};
  validity.fill(1);
  return validity;
}();

Format formatOf(const Spec& column) {
  const auto encoding = std::ranges::find(kEncodingNames, column["encoding"].text()) - kEncodingNames.begin();
  return {static_cast<Encoding>(encoding), column["storage"].type(), static_cast<int>(column["scale"].integer())};
}

/// The source of a version's rows. Each column has two slots: its values in the program's format, and their validity.
class Scan : public Routine {
 public:
  static Extent extent(State* state, const Spec& /*options*/) {
    const auto& version = *static_cast<const Version*>(state);
    Extent extent{.units = version.rows(), .granule = kVectorSize};
    for (uint64_t row = 0; nodeCount() > 1 && row < version.rows(); row = extent.homes.back().end) {
      const Segment& segment = *version.find(row).segment;
      extent.homes.push_back({row, row + segment.rows, segment.node});
    }
    return extent;
  }

  explicit Scan(Call& call) : version_(call.state<Version>()) {
    for (const Spec& column : call.options()["columns"].items()) {
      columns_.push_back({column["column"].size(), ChunkReader(formatOf(column), column["filler"].wide())});
    }
    for (const Spec& bound : call.options()["bounds"].items()) {
      const std::byte* value = call.execution().arguments() + bound["argument"].size() * Execution::kArgumentWidth;
      limits_.push_back({bound["column"].size(), bound["side"].text() == "min", value});
    }
  }

  Flow run(Call& call) override {
    const uint64_t end = call.morsel().end;
    if (!call.resumed) next_ = call.morsel().begin;
    call.count = 0;
    while (next_ < end && call.count == 0) {
      if (next_ < position_.begin || next_ >= segmentEnd()) position_ = version_.find(next_);
      const uint64_t offset = next_ - position_.begin;
      if (skipsSegment()) {
        next_ = segmentEnd();
        continue;
      }
      const uint64_t count = std::min({kBlockRows - offset % kBlockRows, segmentEnd() - next_, end - next_});
      next_ += count;
      if (skipsBlock(offset / kBlockRows)) continue;
      call.count = static_cast<uint32_t>(count);
      present(call, offset);
    }
    return next_ < end ? Flow::more : Flow::next;
  }

 private:
  struct Column {
    size_t index;
    ChunkReader reader;
    /// Made when a chunk first needs converting.
    Buffer converted;
  };

  /// A `ScanBound` of src/sources/table-source.ts.
  struct Limit {
    bool excludes(int128 min, int128 max) const {
      return isLeast ? max < loadUnaligned<int128>(value) : min > loadUnaligned<int128>(value);
    }

    size_t column;
    bool isLeast;
    const std::byte* value;
  };

  uint64_t segmentEnd() const { return position_.segment ? position_.begin + position_.segment->rows : 0; }

  bool skipsSegment() const {
    return std::ranges::any_of(limits_, [&](const Limit& limit) {
      const Chunk& chunk = position_.segment->chunks[limit.column];
      if (chunk.format.encoding == Encoding::absent) return true;
      return chunk.format.encoding == Encoding::integer && limit.excludes(chunk.bounds.min, chunk.bounds.max);
    });
  }

  bool skipsBlock(size_t block) const {
    return std::ranges::any_of(limits_, [&](const Limit& limit) {
      const auto* blocks = position_.segment->chunks[limit.column].blocks.as<BlockBounds>();
      return blocks && limit.excludes(blocks[block].min, blocks[block].max);
    });
  }

  void present(Call& call, size_t offset) {
    size_t slot = 0;
    for (auto& [index, reader, converted] : columns_) {
      const Chunk& chunk = position_.segment->chunks[index];
      if (chunk.format == reader.format()) {
        call.setSlot(slot++, chunk.valuesAt(offset));
      } else {
        if (!converted.data()) converted = Buffer(call.budget(), kVectorSize * widthOf(reader.format().storage));
        reader.copy(chunk, offset, call.count, converted.data());
        call.setSlot(slot++, converted.data());
      }
      call.setSlot(slot++, chunk.nulls > 0 ? chunk.validityAt(offset) : kAllValid.data());
    }
  }

  const Version& version_;
  std::vector<Column> columns_;
  std::vector<Limit> limits_;
  Version::Position position_{};
  uint64_t next_ = 0;
};
const RoutineKind<Scan> scan("table.scan");

/// Binds the array of the entries of the dictionary of `options.column`.
class DictionaryBinding : public Routine {
 public:
  explicit DictionaryBinding(Call& call)
      : snapshot_(call.state<Version>().summary(call.options()["column"].size()).dictionary->snapshot()) {
    call.setSlot(0, entries());
  }

 protected:
  const Text* entries() const { return snapshot_.table->entries(); }

 private:
  Dictionary::Snapshot snapshot_;
};
const RoutineKind<DictionaryBinding> dictionaryBinding("table.dictionary");

/// A source of those entries: the codes are its output, and its slot has the texts.
class EntryScan : public DictionaryBinding {
 public:
  using DictionaryBinding::DictionaryBinding;

  static Extent extent(State* state, const Spec& options) {
    const ColumnSummary summary = static_cast<const Version*>(state)->summary(options["column"].size());
    return {.units = static_cast<uint64_t>(summary.bounds.max) + 1, .granule = kVectorSize};
  }

  Flow run(Call& call) override {
    const uint64_t first = cursor_.take(call);
    std::iota(call.output<int32_t>(0), call.output<int32_t>(0) + call.count, static_cast<int32_t>(first));
    call.setSlot(0, entries() + first);
    return cursor_.flow(call);
  }

 private:
  RowCursor cursor_;
};
const RoutineKind<EntryScan> entryScan("table.entries");

}  // namespace
}  // namespace morsel::storage
