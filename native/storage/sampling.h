#pragma once

#include <limits>

#include "storage/version.h"

namespace morsel::storage {

/// A table of `rows` rows, one from each equal part of a larger one. It takes at most a vector.
std::shared_ptr<Version> sample(const Version& version, uint32_t rows);

/// `ColumnSurvey` in src/sources/memory-table/version.ts explains it.
struct Survey {
  uint32_t values = 0;
  uint32_t distinct = 0;
  uint32_t singletons = 0;
  uint32_t descents = 0;
  double min = std::numeric_limits<double>::infinity();
  double max = -std::numeric_limits<double>::infinity();
};

/// Looks at about `rows` rows of a column, or at all where there are no more.
Survey survey(const Version& version, size_t column, uint32_t rows);

}  // namespace morsel::storage
