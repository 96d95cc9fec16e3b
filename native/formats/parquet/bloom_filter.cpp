#include "formats/parquet/bloom_filter.h"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "formats/parquet/thrift.h"

namespace morsel::parquet {
namespace {

uint64_t hashBytes(const void* bytes, size_t size) { return XXH64(bytes, size, 0); }

uint64_t hashBigEndian(int128 value, size_t size) {
  auto bytes = std::bit_cast<std::array<char, sizeof(int128)>>(value);
  std::reverse(bytes.begin(), bytes.begin() + size);
  return hashBytes(bytes.data(), size);
}

}  // namespace

std::optional<BloomFilter> BloomFilter::ofHeader(std::string_view bytes) {
  ThriftReader in(bytes);
  int64_t size = -1;
  // The algorithm, the hash and the compression are unions, and the first member of each is the one that is known.
  int known = 0;
  in.fields([&](int id) {
    if (id == 1) size = in.integer();
    if (id >= 2 && id <= 4) in.fields([&](int member) { known += member == 1 ? 1 : 0; });
  });
  if (size <= 0 || size > INT32_MAX || size % kBlockBytes != 0) corrupt("a Bloom filter has an impossible size");
  if (known != 3) return std::nullopt;
  return BloomFilter{static_cast<uint64_t>(in.bytes().position() - bytes.data()), size / kBlockBytes};
}

std::optional<uint64_t> BloomFilter::hashOf(const Leaf& leaf, const Scalar& value) {
  const size_t width = leaf.storedWidth();
  const auto single = static_cast<float>(value.real);
  const int128 millis = value.integer / 1000;
  switch (leaf.conversion) {
    case Conversion::text:
    case Conversion::bytes:
      return hashBytes(value.text.data(), value.text.size());
    case Conversion::same:
    case Conversion::unsignedInteger:
      if (leaf.physical == PhysicalType::int32 || leaf.physical == PhysicalType::int64)
        return hashBytes(&value.integer, width);
      if (value.real == 0 || std::isnan(value.real)) return std::nullopt;
      return leaf.type == Type::f32 ? hashBytes(&single, width) : hashBytes(&value.real, width);
    case Conversion::millis:
      return hashBytes(&millis, width);
    case Conversion::uuid:
      return hashBigEndian(value.integer ^ static_cast<int128>(uint128{1} << 127), width);
    case Conversion::bigEndian:
      if (leaf.physical != PhysicalType::fixedByteArray || width > sizeof(int128)) return std::nullopt;
      return hashBigEndian(value.integer, width);
    default:
      return std::nullopt;
  }
}

bool BloomFilter::mayHold(std::string_view block, uint64_t hash) {
  constexpr uint32_t kSalts[] = {0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d,
                                 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31};
  for (size_t word = 0; word < std::size(kSalts); ++word) {
    const uint32_t bit = static_cast<uint32_t>(hash) * kSalts[word] >> 27;
    if ((loadUnaligned<uint32_t>(block.data() + word * 4) >> bit & 1) == 0) return false;
  }
  return true;
}

}  // namespace morsel::parquet
