#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/csv/dialect.h"
#include "formats/csv/kernels.h"
#include "formats/csv/ledger.h"
#include "formats/csv/repairs.h"
#include "formats/input_state.h"

namespace morsel::csv {

/// A CSV file as one run sees it. src/sources/csv/format.ts describes it.
class File : public FileState {
 public:
  /// Files that are written alike share one `spec`.
  File(const Spec& originSpec, const Spec& spec);

  /// In bytes of text, from the first row of data.
  Extent extent() const;
  /// Whether the length of the text is known only once it has been read.
  bool isStream() const { return !origin.size() || !format.isPlain(); }
  /// The pass that is under way, or a new one.
  std::shared_ptr<Pass> joinPass(Execution& execution);

  const InputFormat format;
  const Dialect dialect;
  const Kernels& kernels;
  /// The offset and the line number of the first row of data.
  const uint64_t firstByte;
  const uint64_t firstLine;
  std::vector<std::string> columnNames;
  /// How to read each column of the scan. Null where the file lacks it.
  const Spec readings;
  const std::shared_ptr<Repairs> repairs = std::make_shared<Repairs>();

 private:
  uint64_t largestMorsel_;
};

}  // namespace morsel::csv
