#pragma once

#include <memory>
#include <vector>

#include "memory/budget.h"
#include "runtime/spec.h"

namespace morsel::storage {

/// What every version of a table shares. `StoragePolicy` in src/sources/memory-table/policy.ts explains the limits.
struct Schema {
  struct Column {
    Type type;
    bool mayUseDictionary;
  };

  Schema(const Spec& spec, BudgetPtr budget)
      : budget(std::move(budget)),
        segmentRows(spec["segmentRows"].size()),
        segmentBytes(spec["segmentBytes"].size()),
        smallDictionary(spec["smallDictionary"].size()),
        largestDictionary(spec["largestDictionary"].size()) {
    for (const Spec& column : spec["columns"].items()) {
      columns.push_back({column["type"].type(), column["dictionary"].flag()});
    }
  }

  /// How much of a segment something fills, in rows. Wide rows count for more than one.
  size_t weightOf(size_t rows, size_t bytes) const { return std::max(rows, bytes * segmentRows / segmentBytes); }
  /// Small segments are merged. Three of them always fit in one.
  bool isSmall(size_t weight) const { return weight < segmentRows / 3; }

  BudgetPtr budget;
  std::vector<Column> columns;
  size_t segmentRows;
  size_t segmentBytes;
  size_t smallDictionary;
  size_t largestDictionary;
};
using SchemaPtr = std::shared_ptr<const Schema>;

}  // namespace morsel::storage
