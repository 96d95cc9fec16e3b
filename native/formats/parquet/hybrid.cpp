#include "formats/parquet/hybrid.h"

#include <algorithm>

#include "formats/parquet/unpack.h"

namespace morsel::parquet {

HybridDecoder::HybridDecoder(std::string_view bytes, uint32_t width) : bytes_(bytes), width_(width) {
  if (width > 32) corrupt("packed integers are wider than 32 bits");
}

HybridDecoder HybridDecoder::ofPacked(std::string_view bytes, uint32_t width) {
  HybridDecoder decoder({}, width);
  decoder.packed_ = bytes.data();
  decoder.left_ = std::min<uint64_t>(bytes.size() * 8 / width, UINT32_MAX);
  return decoder;
}

inline void HybridDecoder::beginRun() {
  const uint64_t head = bytes_.varint();
  uint64_t length = std::min<uint64_t>(head >> 1, UINT32_MAX);
  packed_ = nullptr;
  repeated_ = 0;
  if ((head & 1) == 0) {
    const std::string_view value = bytes_.take((width_ + 7) / 8);
    repeated_ = loadUnaligned<uint32_t>(value.data()) & ((uint64_t{1} << value.size() * 8) - 1);
  } else if (width_ == 0) {
    length *= 8;
  } else {
    // Some writers leave out the padding of the last run.
    const uint64_t size = length * width_;
    length = size <= bytes_.left() ? length * 8 : bytes_.left() * 8 / width_;
    packed_ = bytes_.take(std::min<uint64_t>(size, bytes_.left())).data();
    bit_ = 0;
  }
  left_ = std::min<uint64_t>(length, UINT32_MAX);
}

template <class Out>
void HybridDecoder::decodeAs(Out* out, uint32_t count) {
  withWidest([this, out, count](auto instructions) {
    // A copy stays in registers, where stores to `out` might alias the members.
    HybridDecoder self = *this;
    for (uint32_t done = 0; done < count;) {
      while (self.left_ == 0) self.beginRun();
      const uint32_t part = std::min(self.left_, count - done);
      if (self.packed_) {
        unpack(instructions, self.packed_, self.bit_, self.width_, part, out + done);
        self.bit_ += uint64_t{part} * self.width_;
      } else {
        constexpr uint32_t kLanes = 64 / sizeof(Out);
        for (uint32_t filled = 0; filled < part; filled += kLanes) {
          Out* block = out + done + filled;
          for (uint32_t lane = 0; lane < kLanes; ++lane) block[lane] = static_cast<Out>(self.repeated_);
        }
      }
      self.left_ -= part;
      done += part;
    }
    *this = self;
  });
}

void HybridDecoder::decode(uint32_t* out, uint32_t count) { decodeAs(out, count); }
void HybridDecoder::decode(uint8_t* out, uint32_t count) { decodeAs(out, count); }

void HybridDecoder::skip(uint32_t count) {
  while (count > 0) {
    while (left_ == 0) beginRun();
    const uint32_t part = std::min(left_, count);
    bit_ += uint64_t{part} * width_;
    left_ -= part;
    count -= part;
  }
}

bool HybridDecoder::skipRunOf(uint32_t value, uint32_t count) {
  while (left_ == 0) beginRun();
  if (packed_ || repeated_ != value || left_ < count) return false;
  left_ -= count;
  return true;
}

}  // namespace morsel::parquet
