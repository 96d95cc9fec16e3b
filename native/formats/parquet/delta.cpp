#include "formats/parquet/delta.h"

#include <algorithm>
#include <array>

#include "formats/parquet/unpack.h"

namespace morsel::parquet {

DeltaDecoder::DeltaDecoder(std::string_view bytes) : bytes_(bytes) {
  // A page of NULLs may leave out even the header.
  if (bytes.empty()) return;
  const uint64_t blockSize = bytes_.varint();
  const uint64_t miniblocks = bytes_.varint();
  left_ = bytes_.varint();
  last_ = bytes_.zigzag();
  const bool isSound = blockSize > 0 && blockSize <= UINT32_MAX && miniblocks > 0 && miniblocks <= blockSize &&
                       blockSize % (miniblocks * 8) == 0 && left_ <= UINT32_MAX;
  if (!isSound) corrupt("delta-encoded integers have an impossible header");
  miniblocksPerBlock_ = miniblocks;
  miniblockSize_ = blockSize / miniblocks;
}

inline void DeltaDecoder::beginMiniblock() {
  if (widths_.empty()) {
    leastDelta_ = bytes_.zigzag();
    widths_ = bytes_.take(miniblocksPerBlock_);
  }
  width_ = static_cast<uint8_t>(widths_.front());
  widths_.remove_prefix(1);
  if (width_ > 64) corrupt("deltas are wider than 64 bits");
  leftInMiniblock_ = std::min<uint64_t>(miniblockSize_, left_);
  // The last miniblock may lack its padding.
  const uint64_t needed = (uint64_t{leftInMiniblock_} * width_ + 7) / 8;
  const uint64_t padded = uint64_t{miniblockSize_} * width_ / 8;
  packed_ = bytes_.take(std::clamp<uint64_t>(bytes_.left(), needed, padded)).data();
  bit_ = 0;
}

template <class Out>
void DeltaDecoder::decodeAs(Out* out, uint32_t count) {
  if (count > left_) corrupt("there are fewer delta-encoded integers than values");
  if (count > 0 && isAtFirst_) {
    *out++ = static_cast<Out>(last_);
    --count;
    --left_;
    isAtFirst_ = false;
  }
  withWidest([this, out, count](auto instructions) {
    std::array<uint32_t, kVectorSize + 16> narrow;
    for (uint32_t done = 0; done < count;) {
      if (leftInMiniblock_ == 0) beginMiniblock();
      const uint32_t part = std::min(leftInMiniblock_, count - done);
      const uint64_t least = leastDelta_;
      uint64_t last = last_;
      Out* target = out + done;
      if (width_ <= 32) {
        unpack(instructions, packed_, bit_, width_, part, narrow.data());
#pragma GCC unroll 4
        for (uint32_t index = 0; index < part; ++index) target[index] = static_cast<Out>(last += least + narrow[index]);
      } else {
        const uint64_t mask = ~uint64_t{0} >> (64 - width_);
        for (uint64_t index = 0, bit = bit_; index < part; ++index, bit += width_) {
          const auto delta = static_cast<uint64_t>(loadUnaligned<uint128>(packed_ + bit / 8) >> bit % 8) & mask;
          target[index] = static_cast<Out>(last += least + delta);
        }
      }
      last_ = last;
      bit_ += uint64_t{part} * width_;
      leftInMiniblock_ -= part;
      left_ -= part;
      done += part;
    }
  });
}

void DeltaDecoder::decode(uint32_t* out, uint32_t count) { decodeAs(out, count); }
void DeltaDecoder::decode(uint64_t* out, uint32_t count) { decodeAs(out, count); }

std::string_view DeltaDecoder::following() const {
  DeltaDecoder walker = *this;
  for (walker.left_ -= left_ > 0 ? 1 : 0; walker.left_ > 0; walker.left_ -= walker.leftInMiniblock_)
    walker.beginMiniblock();
  return walker.bytes_.rest();
}

}  // namespace morsel::parquet
