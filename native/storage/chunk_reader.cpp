#include "storage/chunk_reader.h"

#include "runtime/failure.h"

namespace morsel::storage {

void ChunkReader::copy(const Chunk& chunk, size_t first, size_t count, void* target) {
  const Format& stored = chunk.format;
  if (stored.encoding == Encoding::absent) return fill(format_.storage, &filler_, target, count);
  const std::byte* values = chunk.valuesAt(first);
  if (stored == format_) {
    std::memcpy(target, values, count * widthOf(stored.storage));
    return;
  }
  const bool decodes = format_.encoding == Encoding::plain;
  switch (stored.encoding) {
    case Encoding::integer:
      return convertIntegers(stored.storage, values, format_.storage, target, count);
    case Encoding::scaled:
      if (decodes) return decodeScaled(stored.storage, values, stored.scale, static_cast<double*>(target), count);
      return rescale(stored.storage, values, format_.scale - stored.scale, format_.storage, target, count);
    case Encoding::dictionary:
      if (decodes) return decodeCodes(stored.storage, values, entriesFor(chunk), static_cast<Text*>(target), count);
      return convertCodes(stored.storage, values, format_.storage, target, count);
    default:
      fail(ErrorCode::internal, "Plain values were asked for as codes");
  }
}

const Text* ChunkReader::entriesFor(const Chunk& chunk) {
  if (chunk.dictionary.get() != dictionary_ || chunk.bounds.max >= known_.size) {
    dictionary_ = chunk.dictionary.get();
    known_ = dictionary_->snapshot();
  }
  return known_.table->entries();
}

}  // namespace morsel::storage
