#pragma once

#include <string>
#include <vector>

#include "formats/csv/dialect.h"
#include "formats/csv/kernels.h"
#include "formats/csv/ledger.h"
#include "formats/text_file_state.h"

namespace morsel::csv {

/// A CSV file as one run sees it. src/sources/csv/format.ts describes it.
class File : public TextFileState {
 public:
  /// Files that are written alike share one `spec`.
  File(const Spec& originSpec, const Spec& spec);

  /// In bytes of text, from the first row of data.
  Extent extent() const;

  const Dialect dialect;
  const Kernels& kernels;
  /// The offset and the line number of the first row of data.
  const uint64_t firstByte;
  const uint64_t firstLine;
  std::vector<std::string> columnNames;
  /// How to read each column of the scan. Null where the file lacks it.
  const Spec readings;

 private:
  uint64_t largestMorsel_;
};

}  // namespace morsel::csv
