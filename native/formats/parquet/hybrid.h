#pragma once

#include "formats/parquet/bytes.h"

namespace morsel::parquet {

/// Runs of one repeated integer and of bit-packed ones: levels, booleans and the indexes of a dictionary. Its bytes and
/// every output need 64 bytes of slack.
class HybridDecoder {
 public:
  HybridDecoder() = default;
  HybridDecoder(std::string_view bytes, uint32_t width);
  /// Bit-packed integers with no header.
  static HybridDecoder ofPacked(std::string_view bytes, uint32_t width);

  void decode(uint32_t* out, uint32_t count);
  /// For a width of up to 8.
  void decode(uint8_t* out, uint32_t count);
  void skip(uint32_t count);
  /// Skips them if the next `count` integers are all one run of `value`.
  bool skipRunOf(uint32_t value, uint32_t count);

 private:
  void beginRun();
  template <class Out>
  void decodeAs(Out* out, uint32_t count);

  ByteCursor bytes_;
  uint32_t width_ = 0;
  uint32_t left_ = 0;
  /// Null in a run of `repeated_`.
  const char* packed_ = nullptr;
  uint64_t bit_ = 0;
  uint32_t repeated_ = 0;
};

}  // namespace morsel::parquet
