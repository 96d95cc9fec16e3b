#pragma once

#include <functional>
#include <vector>

#include "arrow/array_reader.h"
#include "formats/ipc/file.h"
#include "formats/ipc/message.h"

namespace morsel::ipc {

/// The file's dictionaries at some point of the stream, in the order of `File::dictionaries`.
using Dictionaries = std::vector<DictionaryEntries>;

/// Some rows of one column of a message. Only the bytes that those rows need are read, so a batch may be of any size. A
/// compressed buffer can only be read whole.
class Slice {
 public:
  /// `first` is a multiple of 8. The bytes go to the arena.
  Slice(const Column& column, const Message& message, uint64_t first, uint64_t count, Arena& arena)
      : column_(column), message_(message), first_(first), count_(count), arena_(arena) {}

  /// Gives false when it must wait. Call it again once the query is woken.
  bool load(Input& input, const Dictionaries& dictionaries, const BudgetPtr& budget);
  /// Its rows count from the start of the slice.
  const ArrayReader& reader() const { return *reader_; }

  /// Adds where the column's buffers lie in the file.
  static void listRanges(const Placement& placement, const Message& message, std::vector<ByteRange>& ranges);

 private:
  using Bytes = std::span<char>;

  Owned<ArrowArray> array(const Placement& placement, const ArrowField& field, uint64_t first, uint64_t count);
  template <class Offset>
  void addSpans(ArrayParts& parts, const Placement& placement, const ArrowField& field, size_t buffer, uint64_t first);
  template <class Offset>
  void addListViews(ArrayParts& parts, const Placement& placement, const ArrowField& field, size_t buffer,
                    uint64_t first);
  template <class End>
  void addRuns(ArrayParts& parts, const Placement& placement, const ArrowField& field, uint64_t first);
  void addViews(ArrayParts& parts, const Placement& placement, size_t buffer, uint64_t first);
  /// Part of a buffer, cut off where that ends.
  Bytes upTo(size_t buffer, uint64_t offset, uint64_t size);
  Bytes exactly(size_t buffer, uint64_t offset, uint64_t size);
  Bytes fetch(StoredBuffer stored);
  Bytes expand(Bytes stored);

  const Column& column_;
  const Message& message_;
  uint64_t first_;
  uint64_t count_;
  Arena& arena_;

  Input* input_ = nullptr;
  const Dictionaries* dictionaries_ = nullptr;
  ImportContext context_;
  /// Each attempt reads the same parts in the same order, and finds here those that have arrived.
  std::vector<Bytes> parts_;
  size_t nextPart_ = 0;
  /// The room for the part that has not.
  Bytes awaited_;
  /// Changes to offsets, which wait until no further attempt will read them.
  std::vector<std::function<void()>> shifts_;

  Owned<ArrowArray> array_;
  ReaderPtr reader_;
};

}  // namespace morsel::ipc
