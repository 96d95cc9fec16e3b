#pragma once

#include <map>
#include <mutex>

#include "formats/input_state.h"
#include "formats/parquet/group_plan.h"
#include "scheduler/morsel_queue.h"

namespace morsel::parquet {

/// Rows of one row group that a task reads without a break.
struct Piece {
  size_t group;
  RowRange rows;
};

/// A Parquet file as one run sees it. src/sources/parquet/table.ts describes it.
class File : public FileState {
 public:
  /// The units of a piece, and the most rows that one has in a local file. Equal to PIECE_ROWS in table.ts.
  static constexpr uint64_t kPieceUnits = uint64_t{1} << 17;

  File(std::shared_ptr<const Footer> footer, const Spec& spec);

  Extent extent() const;
  Piece pieceAt(uint64_t unit) const;

  const std::shared_ptr<const Footer> footer;
  /// For each column of the scan. Nothing where the file lacks it.
  std::vector<std::optional<Field>> fields;
  /// Whether a read may have to wait. Row groups are then planned ahead, and each is read by one task.
  const bool isRemote;
  /// The row groups to read.
  const size_t firstGroup, endGroup;

 private:
  uint64_t piecesIn(size_t group) const;

  /// Where it is set, only these are read.
  std::vector<Piece> sample_;
  uint64_t pieceCount_ = 0;
  /// The first piece of each of those row groups. Empty where each is one piece.
  std::vector<uint64_t> firstPieces_;
};

/// What the tasks of one pass over a file share.
class Pass {
 public:
  /// `options` are those of the source 'parquet.scan'.
  Pass(File& file, Execution& execution, const Spec& options);

  Input& input() const { return *input_; }
  bool mayPass(size_t group) const { return request_.mayPass(group); }
  /// Gives null if it waits for input.
  std::shared_ptr<const GroupPlan> plan(size_t group);

 private:
  bool make(GroupPlan& plan);

  const File& file_;
  const BudgetPtr budget_;
  Request request_;
  /// Null where no column is read.
  std::unique_ptr<Input> input_;

  std::mutex mutex_;
  std::map<size_t, std::shared_ptr<GroupPlan>> ahead_;
  size_t nextAhead_;
};

}  // namespace morsel::parquet
