#include "runtime/execution.h"
#include "runtime/hash.h"
#include "runtime/pipeline_run.h"
#include "runtime/routine.h"
#include "runtime/selection.h"
#include "spill/partitions.h"

namespace morsel {
namespace {

constexpr uint64_t kMostChunksInMorsel = 256;
/** Enough that ranges are seldom twice their intended size, also where the input is already in order. */
constexpr uint64_t kSampledChunksForSplitter = 4;
constexpr uint64_t kSamplesInChunk = 8;
/** A split stores a block for each morsel, so morsels must be long enough to fill one. */
constexpr uint64_t kSplitMorselBytes = uint64_t{3} << 20;

Partitions& partitionsOf(State* state) { return *static_cast<Partitions*>(state); }

/** A routine whose tasks each write one side's rows. */
class Writing : public Routine {
 public:
  explicit Writing(Call& call) : partitions_(call.state<Partitions>()), side_(call.options()["side"].size()) {}

  void finish(Call&) override {
    if (writer_) partitions_.collect(side_, *writer_);
    writer_.reset();
  }

 protected:
  void write(Call& call, uint32_t count) {
    if (count == 0) return;
    if (!writer_) writer_ = partitions_.newWriter(side_, call);
    writer_->append(inputs_, std::span(positions_).first(count), targets_.data());
  }
  /** SpillChunks are put in order by morsel, which a block that spans morsels would defeat. */
  void keepOrder() {
    if (writer_) writer_->flush();
  }

  Partitions& partitions_;
  size_t side_;
  std::vector<SpillWriter::Input> inputs_;
  std::array<int32_t, kVectorSize + 16> positions_{};
  std::array<uint8_t, kVectorSize> targets_{};

 private:
  std::unique_ptr<SpillWriter> writer_;
};

/** Its inputs are the columns. Rows keep their order unless they are divided by hash. */
class Append : public Writing {
 public:
  using Writing::Writing;

  Flow run(Call& call) override {
    const uint32_t count = selectGuarded(call.guard(), call.count, positions_.data());
    inputs_.clear();
    for (size_t input = 0; input < call.inputCount(); ++input)
      inputs_.push_back({call.input<std::byte>(input), widthOf(call.inputType(input))});
    if (count > 0 && partitions_.hashBits() > 0) {
      const int shift = 32 - partitions_.hashBits();
      std::transform(call.input<uint32_t>(0), call.input<uint32_t>(0) + call.count, targets_.begin(),
                     [shift](uint32_t hash) { return hash >> shift; });
    }
    write(call, count);
    if (endsEarly_) {
      // Morsels are claimed in order, so those not yet claimed can only bring later rows.
      const uint64_t appended = partitions_.appended += count;
      rowsInMorsel_ += count;
      if (appended >= partitions_.enough()) call.execution().truncateInput(0);
      if (rowsInMorsel_ >= partitions_.enough()) call.task().morselSatisfied = true;
    }
    return Flow::next;
  }

  void endMorsel(Call&) override {
    rowsInMorsel_ = 0;
    if (partitions_.hashBits() == 0) keepOrder();
  }

 private:
  bool endsEarly_ = !partitions_.hasKey() && partitions_.enough() != UINT64_MAX;
  uint64_t rowsInMorsel_ = 0;
};

/** A source whose units are chunks. Each gives one vector. */
class ChunkCursor {
 public:
  size_t take(const Call& call) { return index_ = call.resumed ? index_ + 1 : call.morsel().begin; }
  Flow flow(const Call& call) const { return index_ + 1 < call.morsel().end ? Flow::more : Flow::next; }

 private:
  size_t index_ = 0;
};

/** Points a slot at each column, then one at the number of the first row, and last one at a flag for each row. */
class Scan : public Routine {
 public:
  static Extent extent(State* state, const Spec& options) {
    const auto rows = static_cast<Partitions::Rows>(options["rows"].integer());
    return {.units = partitionsOf(state).list(rows, options["side"].size()).chunks.size(),
            .maximum = kMostChunksInMorsel};
  }

  explicit Scan(Call& call) : reader_(call.state<Partitions>().format(call.options()["side"].size()), call.budget()) {}

  Flow run(Call& call) override {
    const Partitions& partitions = call.state<Partitions>();
    const size_t index = cursor_.take(call);
    const SpillChunk& chunk = partitions.listing().chunks[index];
    const uint64_t& firstRow = partitions.listing().starts[index];
    size_t slot = 0;
    for (const std::byte* column : reader_.load(chunk)) call.setSlot(slot++, column);
    call.setSlot(slot++, &firstRow);
    ownFlags_ = {};
    call.setSlot(slot, partitions.flags() ? partitions.flags() + firstRow : ownFlags_.data());
    call.count = chunk.rows;
    return cursor_.flow(call);
  }

 private:
  SpillReader reader_;
  ChunkCursor cursor_;
  std::array<std::byte, kVectorSize> ownFlags_{};
};

/** Chooses the next batch. With `take`, that is all rows: in any case, or `ifSmall`. */
struct Advance : Routine {
  static Extent extent(State* state, const Spec& options) {
    return {.units = !options["take"].isNull() || partitionsOf(state).hasMore() ? 1U : 0U};
  }

  Flow run(Call& call) override {
    auto& partitions = call.state<Partitions>();
    const Spec& take = call.options()["take"];
    if (take.isNull())
      partitions.advance(call.execution().run().lanes().size());
    else if (take.text() == "ifSmall")
      partitions.takeAllIfSmall();
    else
      partitions.takeAll();
    call.count = 0;
    return Flow::next;
  }
};

/** Draws keys from chunks all over the partition that must be split. It has no work if there is none. */
class Sample : public Routine {
 public:
  static Extent extent(State* state, const Spec&) {
    const Partitions& partitions = partitionsOf(state);
    return {.units = partitions.oversized() ? chunksToRead(partitions) : 0};
  }

  explicit Sample(Call& call) : reader_(call.state<Partitions>().format(0), call.budget()) {}

  Flow run(Call& call) override {
    auto& partitions = call.state<Partitions>();
    const Partition& partition = *partitions.oversized();
    const SpillChunks& chunks = partition.sides[0];
    const uint64_t reads = chunksToRead(partitions);
    const uint64_t read = cursor_.take(call);
    const SpillChunk& chunk = chunks[read * chunks.size() / reads];
    // Each chunk counts by its rows, and long keys make the sample smaller.
    const uint64_t inAll = std::min((partitions.wantedSplitters() + 1) * kSampledChunksForSplitter * kSamplesInChunk,
                                    call.budget()->available() / 8 / (partition.bytes / partition.rows + 1));
    const uint64_t wanted = inAll * chunk.rows * chunks.size() / reads / partition.rows;
    const uint64_t samples =
        std::clamp<uint64_t>(wanted, read * inAll % reads < inAll || read == 0 ? 1 : 0, chunk.rows);
    const auto& columns = reader_.load(chunk);
    for (uint64_t sample = 0; sample < samples; ++sample)
      partitions.splitters().addSample(columns, hashWord(sample, read) % chunk.rows);
    call.count = 0;
    return cursor_.flow(call);
  }

 private:
  static uint64_t chunksToRead(const Partitions& partitions) {
    return std::min<uint64_t>(partitions.oversized()->sides[0].size(),
                              (partitions.wantedSplitters() + 1) * kSampledChunksForSplitter);
  }

  SpillReader reader_;
  ChunkCursor cursor_;
};

/** Moves one side of the oversized partition into the ranges between the splitters. Side 0 must come first. */
class Split : public Writing {
 public:
  static Extent extent(State* state, const Spec& options) {
    Partitions& partitions = partitionsOf(state);
    const size_t side = options["side"].size();
    if (side == 0) partitions.splitters().choose(partitions.wantedSplitters());
    const SpillChunks& chunks = partitions.oversized()->sides[side];
    uint64_t bytes = 1;
    for (const SpillChunk& chunk : chunks) bytes += chunk.bytes;
    return {.units = chunks.size(), .minimum = kSplitMorselBytes * chunks.size() / bytes + 1};
  }

  explicit Split(Call& call) : Writing(call), reader_(partitions_.format(side_), call.budget()) {
    selectAll(kVectorSize, positions_.data());
  }

  Flow run(Call& call) override {
    const SpillChunk& chunk = partitions_.oversized()->sides[side_][cursor_.take(call)];
    const auto& columns = reader_.load(chunk);
    partitions_.splitters().classify(columns, chunk.rows, targets_.data());
    inputs_.clear();
    for (const Type type : partitions_.format(side_).types())
      inputs_.push_back({columns[inputs_.size()], widthOf(type)});
    write(call, chunk.rows);
    call.count = 0;
    return cursor_.flow(call);
  }

  void endMorsel(Call&) override { keepOrder(); }

 private:
  SpillReader reader_;
  ChunkCursor cursor_;
};

struct BindStatus : Routine {
  explicit BindStatus(Call& call) { call.setSlot(0, &call.state<Partitions>().status()); }
};

const RoutineKind<Append> append("partitions.append");
const RoutineKind<Scan> scan("partitions.scan");
const RoutineKind<Advance> advance("partitions.advance");
const RoutineKind<Sample> sample("partitions.sample");
const RoutineKind<Split> split("partitions.split");
const RoutineKind<BindStatus> bindStatus("partitions.status");

}  // namespace
}  // namespace morsel
