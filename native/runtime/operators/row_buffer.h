#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "memory/allocator.h"
#include "runtime/prefetch.h"
#include "runtime/routine.h"

namespace morsel {

/** Rows of one width, in the order of the morsels that brought them. Bytecode reads and writes their fields. */
class RowBuffer : public State {
 public:
  /** Rows that lie side by side. */
  struct Run {
    uint64_t sequence;
    std::byte* rows;
    uint64_t count;
  };

  RowBuffer(const Spec& spec, const BudgetPtr& budget);

  size_t width() const { return width_; }
  uint64_t count() const { return starts_.back(); }
  bool isLarge() const { return count() * width_ > kCachedBytes; }
  const BudgetPtr& budget() const { return budget_; }

  /** Takes over a task's rows. Safe on any thread. */
  void add(const BudgetVector<Run>& runs, Arena arena);
  /** An arena to go on filling, so that many small pipelines, as in a recursion, share their memory. */
  Arena takeArena();
  void pipelineEnded() override;

  /** Writes the addresses of `count` rows from position `first` on. */
  virtual void addresses(uint64_t first, size_t count, std::byte** output) const;

  /** Rows appended so far, where a limit ends the input. */
  std::atomic<uint64_t> appended = 0;

 protected:
  /** For a subclass that has copied them, and gives the copies' addresses. */
  void freeRows() { arenas_.clear(); }

  std::mutex mutex_;

 private:
  BudgetPtr budget_;
  size_t width_;
  std::vector<Arena> arenas_;
  BudgetVector<Run> runs_;
  /** The position of each run's first row, and last the count. */
  BudgetVector<uint64_t> starts_;
};

/** Makes room for a vector of rows, side by side, and points slot 0 at the first. */
class AppendRows : public Routine {
 public:
  explicit AppendRows(Call& call);
  Flow run(Call& call) override;
  void endMorsel(Call&) override { rowsInMorsel_ = 0; }
  void finish(Call& call) override;

 protected:
  std::byte* reserve(Call& call);

 private:
  RowBuffer& buffer_;
  /** How many of the first rows anyone will read. */
  uint64_t enough_;
  uint64_t rowsInMorsel_ = 0;
  Arena arena_;
  BudgetVector<RowBuffer::Run> runs_;
};

/** The extent of a source that visits a buffer's rows. */
inline Extent extentOfRows(uint64_t rows) { return {.units = rows, .granule = kVectorSize}; }

/** Calls `visit(first, rows, count)` for each vector of rows in the call's morsel. */
template <class Visit>
void visitMorsel(const Call& call, const RowBuffer& buffer, Visit visit) {
  std::byte* rows[kVectorSize];
  for (uint64_t first = call.morsel().begin; first < call.morsel().end; first += kVectorSize) {
    const size_t count = std::min<uint64_t>(call.morsel().end - first, kVectorSize);
    buffer.addresses(first, count, rows);
    visit(first, rows, count);
  }
}

}  // namespace morsel
