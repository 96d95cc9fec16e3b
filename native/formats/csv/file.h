#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "formats/csv/dialect.h"
#include "formats/csv/kernels.h"
#include "formats/csv/ledger.h"
#include "formats/input_stream.h"
#include "runtime/state.h"

namespace morsel::csv {

/// What the tasks of one pass over a file share. The input closes with the last of them.
struct Pass {
  std::unique_ptr<Input> input;
  Ledger ledger;
  /// Morsels that need no more input.
  Frontier loaded;
  Frontier ended;
  /// Whether a task has found a broken row, and waits for the earlier morsels to end.
  std::atomic<bool> isFailing = false;
};

/// A CSV file as one run sees it. src/sources/csv/source.ts describes it.
class File : public State {
 public:
  explicit File(const Spec& spec);

  /// In bytes of text, from the first row of data.
  Extent extent() const;
  /// Whether the length of the text is known only once it has been read.
  bool isStream() const { return !version_ || !format.isPlain(); }
  /// The pass that is under way, or a new one.
  std::shared_ptr<Pass> join(Execution& execution);

  /// Lets TypeScript tell which source an error is about.
  const std::string source;
  const InputFormat format;
  const Dialect dialect;
  const Kernels& kernels;
  /// The offset and the line number of the first row of data.
  const uint64_t firstByte;
  const uint64_t firstLine;
  std::vector<std::string> columnNames;

 private:
  std::unique_ptr<Input> open(Execution& execution);

  /// Set for a regular file. Anything else is `head_`, and then whatever `pipe_` brings.
  std::optional<FileVersion> version_;
  std::string location_;
  std::string head_;
  Descriptor pipe_;
  bool isSpent_ = false;
  uint64_t largestMorsel_;

  std::mutex mutex_;
  std::weak_ptr<Pass> pass_;
};

}  // namespace morsel::csv
