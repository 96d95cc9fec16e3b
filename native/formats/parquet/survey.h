// Looks at a local file outside any pipeline: for the planner, and before a run.
#pragma once

#include "formats/parquet/column_reader.h"
#include "formats/parquet/text_codes.h"

namespace morsel::parquet {

struct DistinctCount {
  uint64_t distinct;
  /// The values that they were found among.
  uint64_t values;
};

/// For a flat column of a row group: the size of its dictionary, or else a count over its first rows.
DistinctCount countDistinct(const Footer& footer, const Field& field, size_t group, Input& input,
                            const BudgetPtr& budget);

/// Adds the dictionaries of these row groups. Gives false if the codes run out.
bool gatherTexts(const Footer& footer, const Leaf& leaf, size_t firstGroup, size_t endGroup, Input& input,
                 TextCodes& codes, const BudgetPtr& budget);

}  // namespace morsel::parquet
