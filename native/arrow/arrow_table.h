#pragma once

#include <memory>
#include <shared_mutex>
#include <vector>

#include "arrow/array_reader.h"
#include "runtime/call.h"
#include "runtime/state.h"

namespace morsel {

/** A JS thread whose memory scans borrow. That memory goes with the thread, which waits for the reads in flight. */
struct Lender {
  std::shared_mutex mutex;
  bool isGone = false;
};

/** The record batches of a stream, ready to be scanned. */
class ArrowTable : public State {
 public:
  struct Batch {
    uint64_t firstRow;
    Owned<ArrowArray> array;
    std::vector<ReaderPtr> columns;
  };

  /**
   * `lender` is null where the buffers are the table's alone. `rowsBefore` is the number that errors give the first
   * row.
   */
  ArrowTable(ArrowArrayStream& stream, const ArrowField& field, const BudgetPtr& budget, std::shared_ptr<Lender> lender,
             uint64_t rowsBefore);

  uint64_t rowCount() const { return rowCount_; }
  const Batch& batchAt(uint64_t row) const;
  std::string_view format(size_t column) const { return schema_->children[column]->format; }
  bool isBorrowed() const { return lender_ != nullptr; }
  /** Hold it while reading the buffers. */
  std::shared_lock<std::shared_mutex> lockBuffers() const;
  /** Converts the call's count of rows of one column. */
  void read(const Batch& batch, size_t column, size_t first, Call& call, void* values, uint8_t* valid) const;

 private:
  /** Throws the failure again, saying where it happened. */
  [[noreturn]] void failAt(const Failure& failure, size_t column, std::optional<uint64_t> row) const;

  Owned<ArrowSchema> schema_;
  std::shared_ptr<Lender> lender_;
  uint64_t rowsBefore_;
  uint64_t rowCount_ = 0;
  std::vector<Batch> batches_;
};

}  // namespace morsel
