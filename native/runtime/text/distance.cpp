// How far apart two texts are, in bytes.
#include <array>
#include <bit>
#include <span>

#include "runtime/routine.h"
#include "runtime/text/ascii.h"

namespace morsel {
namespace {

/** Myers's bit-parallel algorithm, on 64 rows of the table of distances at a time. */
class EditDistance {
 public:
  explicit EditDistance(Call& call) : call_(call) {}

  int64_t between(std::string_view rows, std::string_view columns) {
    if (rows.size() > columns.size()) std::swap(rows, columns);
    if (rows.size() * columns.size() > kMostCells)
      fail(ErrorCode::limit, "The texts are too long for an edit distance: the product of their lengths is above 2^36");
    if (steps_.size() < columns.size()) {
      steps_ = {reinterpret_cast<int8_t*>(call_.scratch().allocate(columns.size() * 2)), columns.size() * 2};
    }
    std::fill_n(steps_.begin(), columns.size(), 1);
    for (size_t top = 0; top < rows.size(); top += 64) advance(rows.substr(top, 64), columns);
    int64_t distance = std::ssize(rows);
    for (const int8_t step : steps_.first(columns.size())) distance += step;
    return distance;
  }

 private:
  static constexpr size_t kMostCells = size_t{1} << 36;

  /** Moves `steps_`, the differences between neighbours in one row, down past a band of rows. */
  void advance(std::string_view band, std::string_view columns) {
    call_.spend(4 * columns.size());
    for (size_t row = 0; row < band.size(); ++row) places_[static_cast<uint8_t>(band[row])] |= uint64_t{1} << row;
    const size_t bottom = band.size() - 1;
    uint64_t downPlus = ~uint64_t{0};
    uint64_t downMinus = 0;
    int8_t* step = steps_.data();
    for (const char byte : columns) {
      const uint64_t plusIn = *step > 0;
      const uint64_t minusIn = *step < 0;
      const uint64_t equal = places_[static_cast<uint8_t>(byte)];
      const uint64_t vertical = equal | downMinus;
      const uint64_t horizontal = ((((equal | minusIn) & downPlus) + downPlus) ^ downPlus) | equal | minusIn;
      const uint64_t acrossPlus = downMinus | ~(horizontal | downPlus);
      const uint64_t acrossMinus = downPlus & horizontal;
      *step++ = static_cast<int8_t>((acrossPlus >> bottom & 1) - (acrossMinus >> bottom & 1));
      downPlus = (acrossMinus << 1 | minusIn) | ~(vertical | acrossPlus << 1 | plusIn);
      downMinus = (acrossPlus << 1 | plusIn) & vertical;
    }
    for (const char byte : band) places_[static_cast<uint8_t>(byte)] = 0;
  }

  Call& call_;
  std::span<int8_t> steps_;
  std::array<uint64_t, 256> places_{};
};

const VectorFunction levenshtein("text.levenshtein", [](Call& call) {
  EditDistance distance(call);
  mapRows<int64_t, Text, Text>(
      call, [&](const Text& left, const Text& right) { return distance.between(left.view(), right.view()); });
});

/** Over the length of the shorter text. */
const VectorFunction mismatches("text.mismatches", [](Call& call) {
  mapRows<int64_t, Text, Text>(call, [](const Text& left, const Text& right) {
    const char* const leftBytes = left.data();
    const char* const rightBytes = right.data();
    int64_t count = 0;
    const size_t length = std::min(left.size(), right.size());
    size_t index = 0;
    for (; index + 8 <= length; index += 8) {
      const uint64_t bits = loadUnaligned<uint64_t>(leftBytes + index) ^ loadUnaligned<uint64_t>(rightBytes + index);
      count += std::popcount((((bits & eachByte(0x7F)) + eachByte(0x7F)) | bits) & eachByte(0x80));
    }
    for (; index < length; ++index) count += leftBytes[index] != rightBytes[index];
    return count;
  });
});

}  // namespace
}  // namespace morsel
