#include "formats/write/bytes.h"

#include <map>

namespace morsel::write {
namespace {

BlockCodec codecNamed(const std::string& name) {
  static const std::map<std::string, BlockCodec> kCodecs = {
      {"none", BlockCodec::none},         {"snappy", BlockCodec::snappy}, {"gzip", BlockCodec::gzip},
      {"brotli", BlockCodec::brotli},     {"zstd", BlockCodec::zstd},     {"lz4Raw", BlockCodec::lz4Raw},
      {"lz4Frame", BlockCodec::lz4Frame},
  };
  return kCodecs.at(name);
}

}  // namespace

Compressor::Compressor(const Spec& spec)
    : codec(codecNamed(spec["codec"].text())), level(static_cast<int>(spec["level"].integer())) {}

void Compressor::appendTo(ByteBuffer& target, std::string_view plain) const {
  const size_t room = compressedBound(codec, plain.size());
  char* const start = target.reserve(room);
  target.endAt(start + compressBlock(codec, plain, {start, room}, level));
}

}  // namespace morsel::write
