// A column of a Parquet file, and its values and levels in one row group.
#pragma once

#include "formats/write/format.h"

namespace morsel::write {

/** The native form of `Leaf` in src/sinks/parquet-schema.ts. */
struct Leaf {
  /** The way into a packed value: to each of its elements, or to one of its fields. */
  struct Step {
    bool isList;
    /** That of the elements, or `str` for a field. */
    Type type;
    uint32_t field;
    /** False for the entries of a map and their keys. */
    bool isOptional;
  };

  explicit Leaf(const Spec& spec);

  size_t column;
  std::vector<Step> steps;
  std::vector<std::string> path;
  /** How the engine holds the values. */
  Type type;
  /** How they are compared and stored. */
  std::string form;
  int32_t physicalType;
  uint8_t maxDefinition = 1;
  uint8_t maxRepetition = 0;
};

/** Levels that can only have one value are left empty. */
struct Shredded {
  Shredded(const Leaf& leaf, const Group& group, size_t width, const BudgetPtr& budget);

  /** Those that are not NULL, each cut to its lowest `width` bytes. */
  ByteBuffer values;
  ByteBuffer definitions;
  ByteBuffer repetitions;
  size_t levelCount = 0;
};

}  // namespace morsel::write
