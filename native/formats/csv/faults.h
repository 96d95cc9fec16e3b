#pragma once

#include <string>

#include "formats/csv/chunk.h"
#include "runtime/failure.h"

namespace morsel::csv {

struct BrokenRow {
  Failure failure;
  /// Where the next row begins.
  uint32_t end;
  /// The fault in a few words. Empty where nobody can tell where the row ends, so that skipping it would lose others.
  std::string reasonToSkip;
};

std::string widthProblem(size_t fieldCount, const Dialect& dialect);

/// Says what is wrong with the row at `start`, which the splitter refused.
BrokenRow diagnoseRow(const File& file, const Chunk& chunk, uint32_t start);

/// An error about one field: the place, then `problem`, in which `{}` stands for the value.
Failure fieldFailure(ErrorCode code, const File& file, uint64_t line, size_t column, std::string_view value,
                     std::string problem);

}  // namespace morsel::csv
