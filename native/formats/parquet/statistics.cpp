#include "formats/parquet/statistics.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "formats/parquet/conversion.h"
#include "runtime/failure.h"
#include "runtime/text.h"

namespace morsel::parquet {
namespace {

bool isFloat(Type type) { return type == Type::f32 || type == Type::f64; }

bool isTrusted(const Footer& footer, const Leaf& leaf, const Statistics& statistics) {
  if (!leaf.isOrdered) return false;
  const bool isSigned = leaf.conversion == Conversion::same || leaf.conversion == Conversion::millis ||
                        leaf.conversion == Conversion::nanos;
  return statistics.isLegacy || !footer.hasOrders() ? isSigned : footer.hasTypedOrder(leaf.index);
}

std::optional<Scalar> decodeBound(Leaf leaf, std::string_view bytes) {
  if (!bytes.data()) return std::nullopt;
  if (leaf.type == Type::str) return Scalar{.text = bytes};
  const bool isView = leaf.physical == PhysicalType::byteArray;
  if (bytes.size() > sizeof(int128) || (!isView && bytes.size() != leaf.storedWidth())) return std::nullopt;

  std::array<char, 2 * sizeof(int128)> padded{};
  std::ranges::copy(bytes, padded.begin());
  const std::array<Text, 2> view{Text::of(padded.data(), bytes.size())};
  int128 converted = 0;
  leaf.isLimited = false;
  leaf.cutsNanoseconds = true;
  try {
    const void* stored = isView ? static_cast<const void*>(view.data()) : padded.data();
    const Scalar bound = Scalar::of(leaf.type, convert(leaf, stored, 1, &converted));
    return std::isnan(bound.real) ? std::nullopt : std::optional(bound);
  } catch (const Failure&) {
    return std::nullopt;
  }
}

}  // namespace

Scalar Scalar::of(Type type, const void* value) {
  switch (type) {
    case Type::i32:
      return {.integer = loadUnaligned<int32_t>(value)};
    case Type::i64:
      return {.integer = loadUnaligned<int64_t>(value)};
    case Type::i128:
      return {.integer = loadUnaligned<int128>(value)};
    case Type::f32:
      return {.real = loadUnaligned<float>(value)};
    case Type::f64:
      return {.real = loadUnaligned<double>(value)};
    case Type::str:
      return {.text = static_cast<const Text*>(value)->view()};
    default:
      return {.integer = loadUnaligned<uint8_t>(value)};
  }
}

std::weak_ordering Scalar::operator<=>(const Scalar& other) const {
  if (integer != other.integer) return integer <=> other.integer;
  if (std::isnan(real) || std::isnan(other.real)) return std::isnan(real) <=> std::isnan(other.real);
  if (real != other.real) return real < other.real ? std::weak_ordering::less : std::weak_ordering::greater;
  return text <=> other.text;
}

Bounds Bounds::of(const Footer& footer, const Leaf& leaf, const Statistics& statistics) {
  if (!isTrusted(footer, leaf, statistics)) return {};
  const Bounds bounds{decodeBound(leaf, statistics.min), decodeBound(leaf, statistics.max)};
  // A writer that let NaN into one bound may have stopped updating the other.
  if (isFloat(leaf.type) && !(bounds.min && bounds.max)) return {};
  return bounds.min && bounds.max && *bounds.min > *bounds.max ? Bounds() : bounds;
}

LeafSummary LeafSummary::of(const Footer& footer, const Leaf& leaf) {
  LeafSummary summary;
  std::vector<Bounds> groups;
  bool isBounded = true;
  for (size_t group = 0; group < footer.groupCount(); ++group) {
    const Chunk& chunk = footer.chunk(group, leaf.index);
    const uint64_t rows = footer.groupRows[group];
    const int64_t nulls = leaf.definition == 0 || rows == 0 ? 0 : chunk.statistics.nulls;
    summary.nulls =
        summary.nulls && nulls >= 0 ? std::optional(*summary.nulls + std::min<uint64_t>(nulls, rows)) : std::nullopt;
    if (std::cmp_equal(nulls, rows)) continue;
    summary.isAllDictionary &= chunk.isAllDictionary;
    groups.push_back(Bounds::of(footer, leaf, chunk.statistics));
    isBounded &= groups.back().min && groups.back().max;
  }
  if (!isBounded || groups.empty()) return summary;
  // Where values are spread at random, the bounds of any two row groups overlap.
  const auto [lowestMin, highestMin] =
      std::ranges::minmax(groups, {}, [](const Bounds& bounds) { return *bounds.min; });
  const auto [lowestMax, highestMax] =
      std::ranges::minmax(groups, {}, [](const Bounds& bounds) { return *bounds.max; });
  summary.isClustered = *highestMin.min > *lowestMin.min && *highestMin.min >= *lowestMax.max;
  if (leaf.type == Type::str) return summary;
  summary.min = static_cast<double>(lowestMin.min->integer) + lowestMin.min->real;
  summary.max = static_cast<double>(highestMax.max->integer) + highestMax.max->real;
  return summary;
}

bool Test::mayPass(const Footer& footer, const Statistics& statistics, bool isAllNull) const {
  if (operation == Operator::null) return isAllNull || (leaf->definition > 0 && statistics.nulls != 0);
  if (isAllNull) return false;
  if (operation == Operator::notNull) return true;

  const auto [min, max] = Bounds::of(footer, *leaf, statistics);
  const bool mayHaveNan = isFloat(leaf->type) && statistics.nans != 0;
  return std::ranges::any_of(values, [&, &min = min, &max = max](const Scalar& value) {
    if (std::isnan(value.real)) return true;
    switch (operation) {
      case Operator::less:
        return !min || *min < value;
      case Operator::atMost:
        return !min || *min <= value;
      case Operator::greater:
        return mayHaveNan || !max || *max > value;
      case Operator::atLeast:
        return mayHaveNan || !max || *max >= value;
      case Operator::differs:
        return mayHaveNan || min != value || max != value;
      case Operator::prefix:
        return (!min || min->text.substr(0, value.text.size()) <= value.text) && (!max || *max >= value);
      default:
        return (!min || *min <= value) && (!max || *max >= value);
    }
  });
}

}  // namespace morsel::parquet
