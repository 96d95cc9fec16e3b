#pragma once

#include <compare>
#include <optional>

#include "formats/parquet/footer.h"
#include "formats/parquet/leaf.h"

namespace morsel::parquet {

/// A value of a leaf, in the one member that suits its type. The others are zero.
struct Scalar {
  /// From a value in the engine's form, which must last as long as the result.
  static Scalar of(Type type, const void* value);
  /// NaN equals itself, and is above every number.
  std::weak_ordering operator<=>(const Scalar& other) const;
  bool operator==(const Scalar& other) const { return (*this <=> other) == 0; }

  int128 integer = 0;
  double real = 0;
  std::string_view text;
};

/// No number or text of a chunk or page lies outside them, but NaN may. They need not be values that it has.
struct Bounds {
  /// Leaves out those that are missing, broken, or in an order other than the engine's.
  static Bounds of(const Footer& footer, const Leaf& leaf, const Statistics& statistics);

  std::optional<Scalar> min;
  std::optional<Scalar> max;
};

/// What the footer says of a leaf in all row groups: `LeafSummary` in src/sources/parquet/addon.ts.
struct LeafSummary {
  static LeafSummary of(const Footer& footer, const Leaf& leaf);

  std::optional<uint64_t> nulls = 0;
  std::optional<double> min;
  std::optional<double> max;
  bool isClustered = false;
  bool isAllDictionary = true;
};

/// A `ScanTest` of src/sources/table-source.ts, with the values of one run.
struct Test {
  enum class Operator : uint8_t { less, atMost, greater, atLeast, differs, in, prefix, null, notNull };

  /// False only if the statistics show that no row passes.
  bool mayPass(const Footer& footer, const Statistics& statistics, bool isAllNull) const;

  const Leaf* leaf;
  Operator operation;
  std::vector<Scalar> values;
};

}  // namespace morsel::parquet
