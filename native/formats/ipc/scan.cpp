// The source 'ipc.scan'. Its units are bytes, and it has two outputs for each column: the values and their validity.

#include <algorithm>
#include <deque>

#include "formats/ipc/directory.h"
#include "runtime/execution.h"
#include "runtime/routine.h"

namespace morsel::ipc {
namespace {

/// Few enough that a slice stays in the core's own cache from the read to the conversion.
constexpr uint64_t kSliceRows = uint64_t{8} * kVectorSize;

class Scan final : public Routine {
 public:
  static Extent extent(State* state, const Spec& /*options*/) { return static_cast<File*>(state)->extent(); }

  explicit Scan(Call& call)
      : file_(call.state<File>()),
        directory_(file_.join<Directory>([&] { return std::make_shared<Directory>(file_, call.execution()); })),
        arena_(call.budget()) {}

  Flow run(Call& call) override {
    if (!unit_) unit_ = call.morsel().begin;
    while (row_ == sliceEnd_ || !isLoaded_) {
      if (row_ == end_) {
        if (batch_) leaveBatch(call.morsel());
        const auto next = *unit_ < call.morsel().end ? directory_->batchAt(*unit_) : nullptr;
        if (!next) return Flow::blocked;
        call.count = 0;
        if (!*next) return Flow::next;
        enterBatch(*next, call.morsel());
      } else if (!load(call)) {
        return Flow::blocked;
      }
    }
    call.count = static_cast<uint32_t>(std::min<uint64_t>(sliceEnd_ - row_, kVectorSize));
    convert(call);
    row_ += call.count;
    return Flow::more;
  }

  void endMorsel(Call& call) override {
    if (batch_) leaveBatch(call.morsel());
    unit_.reset();
  }

 private:
  void enterBatch(std::shared_ptr<const Batch> batch, Morsel morsel) {
    batch_ = std::move(batch);
    row_ = sliceEnd_ = batch_->rowAt(*unit_);
    end_ = batch_->rowAt(morsel.end);
  }

  void leaveBatch(Morsel morsel) {
    const uint64_t next = std::min(batch_->end, morsel.end);
    directory_->release(*batch_, next - *unit_);
    unit_ = next;
    slices_.clear();
    batch_.reset();
    row_ = sliceEnd_ = end_;
  }

  bool load(Call& call) {
    const Message& message = batch_->message;
    if (row_ == sliceEnd_) {
      sliceBegin_ = row_;
      sliceEnd_ = message.codec() == Message::Codec::none ? std::min(row_ + kSliceRows, end_) : end_;
      slices_.clear();
      arena_.reset();
      for (const std::optional<Column>& column : file_.columns) {
        std::optional<Slice>& slice = slices_.emplace_back();
        if (column) slice.emplace(*column, message, row_, sliceEnd_ - row_, arena_);
      }
    }
    isLoaded_ = true;
    for (size_t index = 0; index < slices_.size(); ++index) {
      call.execution().throwIfStopped();
      std::optional<Slice>& slice = slices_[index];
      try {
        if (slice) isLoaded_ &= slice->load(directory_->input(), *batch_->dictionaries, call.budget());
      } catch (const Failure& failure) {
        blame(failure, index, std::nullopt);
      }
    }
    return isLoaded_;
  }

  void convert(Call& call) const {
    for (size_t index = 0; index < slices_.size(); ++index) {
      auto* const values = call.output<std::byte>(2 * index);
      auto* const valid = call.output<uint8_t>(2 * index + 1);
      if (const std::optional<Slice>& slice = slices_[index]) {
        slice->reader().readOrBlame(row_ - sliceBegin_, call.count, values, valid, call.scratch(),
                                    [&](const Failure& failure, auto row) { blame(failure, index, row); });
      } else {
        std::memset(values, 0, call.count * widthOf(call.outputType(2 * index)));
        std::memset(valid, 0, call.count);
      }
    }
  }

  [[noreturn]] void blame(const Failure& failure, size_t index, std::optional<uint64_t> row) const {
    if (row) *row += batch_->rowsBefore + sliceBegin_;
    file_.failAt(failure, batch_->message.start(), &*file_.columns[index], row);
  }

  File& file_;
  std::shared_ptr<Directory> directory_;
  Arena arena_;

  /// The first unit of the morsel that has not been released.
  std::optional<uint64_t> unit_;
  std::shared_ptr<const Batch> batch_;
  std::deque<std::optional<Slice>> slices_;
  bool isLoaded_ = false;
  // Rows of the batch. The morsel's share of them stops at `end_`.
  uint64_t sliceBegin_ = 0;
  uint64_t row_ = 0;
  uint64_t sliceEnd_ = 0;
  uint64_t end_ = 0;
};

const RoutineKind<Scan> kind("ipc.scan");

}  // namespace
}  // namespace morsel::ipc
