#include "arrow/arrow_table.h"

#include <algorithm>

#include "arrow/format.h"
#include "runtime/routine.h"

namespace morsel {

ArrowTable::ArrowTable(ArrowArrayStream& stream, const ArrowField& field, const BudgetPtr& budget,
                       std::shared_ptr<Lender> lender, uint64_t rowsBefore)
    : schema_(readSchema(stream)), lender_(std::move(lender)), rowsBefore_(rowsBefore) {
  ImportContext context{.budget = budget, .mayChange = isBorrowed()};
  while (Owned<ArrowArray> array = readNext(stream)) {
    if (array->length <= 0) continue;
    Batch& batch = batches_.emplace_back(Batch{rowCount_, std::move(array)});
    const ArraySource source{*schema_, *batch.array, field, context};
    for (size_t column = 0; column < field.children.size(); ++column) {
      try {
        batch.columns.push_back(makeReader(source.child(column, source.end())));
      } catch (const Failure& failure) {
        failAt(failure, column, std::nullopt);
      }
    }
    rowCount_ += batch.array->length;
  }
}

const ArrowTable::Batch& ArrowTable::batchAt(uint64_t row) const {
  return *std::prev(std::ranges::upper_bound(batches_, row, {}, &Batch::firstRow));
}

std::shared_lock<std::shared_mutex> ArrowTable::lockBuffers() const {
  if (!lender_) return {};
  std::shared_lock lock(lender_->mutex);
  if (lender_->isGone) fail(ErrorCode::cancelled, "The thread that lent the Arrow buffers has ended");
  return lock;
}

void ArrowTable::failAt(const Failure& failure, size_t column, std::optional<uint64_t> row) const {
  if (failure.code == ErrorCode::outOfMemory) throw failure;
  Failure::Detail detail{{"column", schema_->children[column]->name}};
  std::string place = "column \"" + detail["column"] + "\"";
  if (row) {
    detail["row"] = std::to_string(rowsBefore_ + *row);
    place = "row " + detail["row"] + ", " + place;
  }
  fail(failure.code, "In " + place + ", " + failure.message + ".", std::move(detail));
}

void ArrowTable::read(const Batch& batch, size_t column, size_t first, Call& call, void* values, uint8_t* valid) const {
  const auto blame = [&](const Failure& failure, std::optional<uint64_t> row) {
    if (row) *row += batch.firstRow - batch.array->offset;
    failAt(failure, column, row);
  };
  batch.columns[column]->readOrBlame(first, call.count, values, valid, call.scratch(), blame);
}

namespace {

/** Fills two slots for each of the option `columns`: its values, and its validity. */
class ArrowScan : public Routine {
 public:
  static Extent extent(State* state, const Spec&) {
    return {.units = static_cast<ArrowTable*>(state)->rowCount(), .granule = kVectorSize};
  }

  explicit ArrowScan(Call& call) : table_(call.state<ArrowTable>()) {
    for (const Spec& column : call.options()["columns"].items()) {
      const size_t index = column["index"].size();
      columns_.push_back({index, column["asStored"].flag() ? formatWidth(table_.format(index)) : 0});
    }
  }

  Flow run(Call& call) override {
    const ArrowTable::Batch& batch = table_.batchAt(cursor_.position(call));
    const size_t first =
        cursor_.take(call, batch.firstRow + batch.array->length) - batch.firstRow + batch.array->offset;
    const auto lock = table_.lockBuffers();
    size_t slot = 0;
    for (const Column& column : columns_) {
      auto* valid = static_cast<uint8_t*>(std::memset(allocate(call, 1), 1, call.count));
      const auto read = column.storedWidth > 0 ? &ArrowScan::storedValues : &ArrowScan::convertedValues;
      call.setSlot(slot++, (this->*read)(call, batch, column, first, valid));
      call.setSlot(slot++, valid);
    }
    return cursor_.flow(call);
  }

 private:
  struct Column {
    size_t index;
    /** Set where the program loads the values as Arrow stores them. */
    size_t storedWidth;
  };

  static std::byte* allocate(Call& call, size_t width) {
    return call.scratch().allocate(call.count * width, Buffer::kAlignment);
  }

  const void* storedValues(Call& call, const ArrowTable::Batch& batch, const Column& column, size_t first,
                           uint8_t* valid) const {
    batch.columns[column.index]->readValidity(first, call.count, valid);
    const ArrowArray& array = *batch.array->children[column.index];
    const auto* values = static_cast<const std::byte*>(array.buffers[1]) + (array.offset + first) * column.storedWidth;
    // A program may load a column twice, first to check a bound and then to index by it. The two must agree.
    if (!table_.isBorrowed()) return values;
    return std::memcpy(allocate(call, column.storedWidth), values, call.count * column.storedWidth);
  }

  const void* convertedValues(Call& call, const ArrowTable::Batch& batch, const Column& column, size_t first,
                              uint8_t* valid) const {
    std::byte* values = allocate(call, widthOf(batch.columns[column.index]->type()));
    table_.read(batch, column.index, first, call, values, valid);
    return values;
  }

  const ArrowTable& table_;
  std::vector<Column> columns_;
  RowCursor cursor_;
};

const RoutineKind<ArrowScan> kArrowScan("arrow.scan");

}  // namespace
}  // namespace morsel
