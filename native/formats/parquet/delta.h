#pragma once

#include "formats/parquet/bytes.h"

namespace morsel::parquet {

/// DELTA_BINARY_PACKED. Its bytes need 64 bytes of slack.
class DeltaDecoder {
 public:
  DeltaDecoder() = default;
  explicit DeltaDecoder(std::string_view bytes);

  /// Up to a vector of them. Sums wrap around, as they did in the writer.
  void decode(uint32_t* out, uint32_t count);
  void decode(uint64_t* out, uint32_t count);
  /// The bytes that follow all the integers. Only before the first is decoded.
  std::string_view following() const;

 private:
  void beginMiniblock();
  template <class Out>
  void decodeAs(Out* out, uint32_t count);

  ByteCursor bytes_;
  uint32_t miniblocksPerBlock_ = 0;
  uint32_t miniblockSize_ = 0;
  uint64_t left_ = 0;
  uint64_t last_ = 0;
  bool isAtFirst_ = true;

  uint64_t leastDelta_ = 0;
  /// Of the block's later miniblocks.
  std::string_view widths_;
  uint32_t width_ = 0;
  uint32_t leftInMiniblock_ = 0;
  const char* packed_ = nullptr;
  uint64_t bit_ = 0;
};

}  // namespace morsel::parquet
