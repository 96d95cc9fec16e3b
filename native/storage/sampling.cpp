#include "storage/sampling.h"

#include <bit>
#include <cmath>

#include "runtime/hash.h"
#include "storage/chunk_reader.h"
#include "storage/segment_writer.h"

namespace morsel::storage {
namespace {

constexpr size_t kPrefetchDistance = 16;

/// The same numbers every time, so that a table always gets the same plans.
uint64_t randomNumber(uint64_t index) { return hashWord(hashWord(index)); }

/// Picks each row by chance. An even spread would hide the repeats in a column whose equal values lie together.
std::vector<uint64_t> independentRows(uint64_t total, uint32_t wanted) {
  const double share = static_cast<double>(wanted) / static_cast<double>(total);
  const double gapScale = total <= wanted ? 0 : 1 / std::log1p(-share);
  std::vector<uint64_t> rows;
  for (uint64_t row = 0;; ++row) {
    const double uniform = static_cast<double>((randomNumber(rows.size()) >> 11) + 1) * 0x1p-53;
    row += static_cast<uint64_t>(std::log(uniform) * gapScale);
    if (row >= total) return rows;
    rows.push_back(row);
  }
}

/// Finds ascending rows of a column.
struct Cursor {
  std::pair<const Chunk&, size_t> seek(uint64_t row) {
    if (!position.segment || row >= position.begin + position.segment->rows) position = version.find(row);
    return {position.segment->chunks[column], row - position.begin};
  }

  const Version& version;
  size_t column;
  Version::Position position{};
};

/// Scattered rows of a column, as registers hold them.
struct Gathered {
  /// The rows must ascend.
  Gathered(const Version& version, size_t column, std::span<const uint64_t> rows)
      : type(version.schema()->columns.at(column).type), values(rows.size()), validity(rows.size()) {
    ChunkReader reader(Format::of(type));
    Cursor cursor{version, column};
    Cursor ahead{version, column};
    for (size_t index = 0; index < rows.size(); ++index) {
      if (index + kPrefetchDistance < rows.size()) {
        const auto [chunk, offset] = ahead.seek(rows[index + kPrefetchDistance]);
        if (chunk.values.data()) __builtin_prefetch(chunk.valuesAt(offset));
      }
      const auto [chunk, offset] = cursor.seek(rows[index]);
      reader.copy(chunk, offset, 1, at(index));
      validity[index] = chunk.nulls == 0 ? 1 : *chunk.validityAt(offset);
    }
  }

  std::byte* at(size_t index) { return reinterpret_cast<std::byte*>(values.data()) + index * widthOf(type); }

  uint64_t hash(size_t index) {
    if (type == Type::str) return hashText(loadUnaligned<Text>(at(index)));
    std::array<uint64_t, 2> words{};
    std::memcpy(words.data(), at(index), widthOf(type));
    return hashWord(words[1], hashWord(words[0]));
  }

  /// Zero for what is not an integer of 32 or 64 bits.
  int128 integer(size_t index) {
    if (type == Type::i32) return loadUnaligned<int32_t>(at(index));
    return type == Type::i64 ? loadUnaligned<int64_t>(at(index)) : 0;
  }

  /// NaN for what is not a float.
  double number(size_t index) {
    if (type == Type::f32) return loadUnaligned<float>(at(index));
    return type == Type::f64 ? loadUnaligned<double>(at(index)) : std::nan("");
  }

  Type type;
  std::vector<int128> values;
  std::vector<uint8_t> validity;
};

/// Counts how often hashes have been seen, up to twice.
class Sightings {
 public:
  explicit Sightings(size_t most) : slots_(std::bit_ceil(2 * most + 1)) {}

  /// Gives the count before this sighting.
  uint64_t add(uint64_t hash) {
    const uint64_t key = hash & ~kCountMask;
    const size_t mask = slots_.size() - 1;
    size_t index = hash >> 32 & mask;
    while (slots_[index] != 0 && (slots_[index] & ~kCountMask) != key) index = (index + 1) & mask;
    const uint64_t count = slots_[index] & kCountMask;
    slots_[index] = key | std::min<uint64_t>(count + 1, 2);
    return count;
  }

 private:
  static constexpr uint64_t kCountMask = 3;

  std::vector<uint64_t> slots_;
};

}  // namespace

std::shared_ptr<Version> sample(const Version& version, uint32_t rows) {
  std::vector<uint64_t> picked(std::min<uint64_t>({rows, kVectorSize, version.rows()}));
  for (size_t part = 0; part < picked.size(); ++part) {
    const uint64_t begin = version.rows() * part / picked.size();
    picked[part] = begin + randomNumber(part) % (version.rows() * (part + 1) / picked.size() - begin);
  }
  const Version empty(version.schema());
  SegmentWriter writer(*version.schema());
  for (size_t column = 0; column < version.schema()->columns.size(); ++column) {
    const Gathered gathered(version, column, picked);
    writer.column(column).append(gathered.values.data(), gathered.validity.data(), picked.size());
  }
  writer.addRows(picked.size());
  return std::make_shared<Version>(empty, std::array{writer.finish()}, nullptr);
}

Survey survey(const Version& version, size_t column, uint32_t rows) {
  const std::vector<uint64_t> picked = independentRows(version.rows(), rows);
  Gathered gathered(version, column, picked);
  Sightings sightings(picked.size());
  Survey survey;
  int128 previous = 0;
  for (size_t index = 0; index < picked.size(); ++index) {
    if (gathered.validity[index] == 0) continue;
    const int128 integer = gathered.integer(index);
    survey.descents += survey.values > 0 && integer < previous ? 1 : 0;
    previous = integer;
    ++survey.values;
    const uint64_t before = sightings.add(gathered.hash(index));
    if (before == 0) {
      ++survey.distinct;
      ++survey.singletons;
    } else if (before == 1) {
      --survey.singletons;
    }
    if (const double number = gathered.number(index); std::isfinite(number)) {
      survey.min = std::min(survey.min, number);
      survey.max = std::max(survey.max, number);
    }
  }
  return survey;
}

}  // namespace morsel::storage
