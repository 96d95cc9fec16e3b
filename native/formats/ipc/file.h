#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "arrow/c_data.h"
#include "formats/input_state.h"
#include "runtime/failure.h"
#include "scheduler/morsel_queue.h"

namespace morsel::ipc {

/// How many arrays, buffers and arrays of views come before some point of a batch. Buffers that hold the text of views
/// are not counted, since each batch has its own number of them.
struct Tally {
  explicit Tally(const Spec& spec)
      : nodes(spec["nodes"].size()), buffers(spec["buffers"].size()), views(spec["views"].size()) {}

  size_t nodes, buffers, views;
};

/// Where and how one array lies in each batch: `Placement` in src/sources/ipc/schema.ts.
struct Placement {
  enum class Kind : uint8_t { null, bits, fixed, bytes, views, list, listViews, fixedList, record, runs };

  explicit Placement(const Spec& spec);

  Kind kind;
  /// The bytes in a value or in an offset, or the elements in a list of a fixed size.
  uint64_t width;
  Tally before;
  /// An index into the file's dictionaries.
  std::optional<size_t> dictionary;
  std::vector<Placement> children;
};

/// A column, or the entries of a dictionary.
struct Column {
  explicit Column(const Spec& spec)
      : field(spec["field"]),
        schema(exportSchema(field)),
        placement(spec["placement"]),
        truncatesNanoseconds(spec["truncatesNanoseconds"].flag()) {}

  ArrowField field;
  Owned<ArrowSchema> schema;
  Placement placement;
  bool truncatesNanoseconds;
};

/// An IPC file or stream as one run sees it. src/sources/ipc/format.ts describes it.
class File : public FileState {
 public:
  /// A message that the footer lists.
  struct Block {
    uint64_t offset, size;
  };

  explicit File(const Spec& spec);

  /// In bytes of the messages after the schema.
  Extent extent() const;
  /// Throws the failure again, saying in which message it happened, and in which column and row.
  [[noreturn]] void failAt(const Failure& failure, uint64_t byte, const Column* column = nullptr,
                           std::optional<uint64_t> row = {}) const;

  /// One for each column of the scan, which is empty where the file lacks it.
  std::vector<std::optional<Column>> columns;
  /// Those that the columns need, and their places by id.
  std::vector<Column> dictionaries;
  std::map<int64_t, size_t> dictionaryPlaces;
  /// All that a record batch holds.
  const Tally whole;
  /// The array of each of the file's columns.
  std::vector<size_t> columnNodes;
  /// The dictionaries and then the batches, if there is a footer. If not, messages follow each other from `firstByte`.
  std::optional<std::vector<Block>> blocks;
  const uint64_t firstByte;
  /// Whether a footer follows the last message, where a pipe puts it out of reach.
  const bool endsInFooter;
};

}  // namespace morsel::ipc
