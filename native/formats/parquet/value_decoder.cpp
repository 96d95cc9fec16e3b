#include "formats/parquet/value_decoder.h"

#include <array>

#include "formats/csv/kernels.h"
#include "formats/parquet/conversion.h"
#include "formats/parquet/vectors.h"
#include "runtime/text/utf8.h"

namespace morsel::parquet {
namespace {

constexpr size_t kWidestValue = 16;
using Lengths = std::array<uint32_t, kVectorSize + 16>;

bool allows(Encoding encoding, PhysicalType type) {
  using enum PhysicalType;
  switch (encoding) {
    case Encoding::plain:
    case Encoding::rleDictionary:
      return true;
    case Encoding::rle:
      return type == boolean;
    case Encoding::deltaBinaryPacked:
      return type == int32 || type == int64;
    case Encoding::deltaLengthByteArray:
      return type == byteArray;
    case Encoding::deltaByteArray:
      return type == byteArray || type == fixedByteArray;
    case Encoding::byteStreamSplit:
      return type != boolean && type != byteArray && type != int96;
    default:
      return false;
  }
}

[[noreturn]] void failText() { corrupt("a text is not UTF-8"); }

void checkText(std::string_view text) {
  static const auto isUtf8SoFar = csv::Kernels::upTo("avx512").isUtf8;
  if (text.empty()) return;
  // The kernel does not mind a last character that is cut short.
  const bool isValid = text.size() <= INT32_MAX && isUtf8SoFar(text.data(), 0, text.size()) &&
                       isUtf8(text.substr(previousCharacter(text, text.size())));
  if (!isValid) failText();
}

/// For texts that lie end to end in `all`.
void checkAdjacent(std::string_view all, const Text* texts, uint32_t count) {
  checkText(all);
  bool splitsCharacter = false;
  for (uint32_t row = 0; row < count; ++row)
    splitsCharacter |= isContinuation(static_cast<char>(texts[row].head >> 32));
  if (splitsCharacter) failText();
}

}  // namespace

ValueDecoder::ValueDecoder(const Leaf& leaf, const BudgetPtr& budget)
    : leaf_(leaf),
      budget_(budget),
      stored_(budget, kVectorSize * std::clamp(leaf.storedWidth(), sizeof(uint32_t), kWidestValue)),
      converted_(budget, kVectorSize * leaf.width()),
      texts_(budget) {}

void ValueDecoder::setDictionary(std::string_view bytes, uint32_t count) {
  const bool isBoolean = leaf_.physical == PhysicalType::boolean;
  const size_t leastBits = isBoolean ? 1 : 8 * (leaf_.physical == PhysicalType::byteArray ? 4 : leaf_.storedWidth());
  if (count > bytes.size() * 8 / leastBits) corrupt("a dictionary has fewer bytes than its entries need");
  begin(static_cast<int64_t>(Encoding::plain), bytes);
  const size_t width = leaf_.width();
  const auto own = [&] {
    const size_t size = std::max(count, 1U) * width;
    if (dictionary_.size() < size) dictionary_ = Buffer(budget_, size);
    entries_ = std::memset(dictionary_.data(), 0, width);
  };
  if (count == 0) own();
  bool isInPlace = false;
  for (uint32_t done = 0; done < count; done += kVectorSize) {
    const uint32_t part = std::min(kVectorSize, count - done);
    const void* values = take(part);
    if (done == 0) {
      entries_ = values;
      isInPlace = values == bytes.data();
      if (!isInPlace) own();
    }
    if (!isInPlace) std::memcpy(dictionary_.data() + done * width, values, part * width);
  }
  entryCount_ = count;
  hasDictionary_ = true;
}

void ValueDecoder::begin(int64_t encoding, std::string_view bytes) {
  if (encoding < 0 || encoding > static_cast<int64_t>(Encoding::byteStreamSplit))
    fail(ErrorCode::unsupported, "a page has the unknown encoding " + std::to_string(encoding));
  encoding_ = static_cast<Encoding>(encoding);
  if (encoding_ == Encoding::plainDictionary) encoding_ = Encoding::rleDictionary;
  if (!allows(encoding_, leaf_.physical)) corrupt("a page has an encoding that its type cannot have");
  bytes_ = ByteCursor(bytes);
  switch (encoding_) {
    case Encoding::rleDictionary: {
      if (!hasDictionary_) setDictionary({}, 0);
      encoding_ = Encoding::rleDictionary;
      hybrid_ = bytes.empty() ? HybridDecoder() : HybridDecoder(bytes.substr(1), static_cast<uint8_t>(bytes[0]));
      break;
    }
    case Encoding::rle:
      hybrid_ = bytes.empty() ? HybridDecoder() : HybridDecoder(bytes_.takeSized(), 1);
      break;
    case Encoding::deltaBinaryPacked:
      deltas_ = DeltaDecoder(bytes);
      break;
    case Encoding::deltaByteArray:
      prefixLengths_ = DeltaDecoder(bytes);
      bytes = prefixLengths_.following();
      previousLength_ = 0;
      [[fallthrough]];
    case Encoding::deltaLengthByteArray:
      deltas_ = DeltaDecoder(bytes);
      bytes_ = ByteCursor(deltas_.following());
      break;
    case Encoding::byteStreamSplit:
      if (bytes.size() % leaf_.storedWidth() != 0) corrupt("the byte streams of a page differ in length");
      streamLength_ = bytes.size() / leaf_.storedWidth();
      bytes_ = ByteCursor(bytes.substr(0, streamLength_));
      break;
    default:
      if (leaf_.physical == PhysicalType::boolean) hybrid_ = HybridDecoder::ofPacked(bytes, 1);
  }
}

void ValueDecoder::takeIndexes(uint32_t* indexes, uint32_t count) {
  hybrid_.decode(indexes, count);
  if (count > 0 && greatestOf(indexes, count) >= entryCount_) corrupt("an index lies past the end of the dictionary");
}

const void* ValueDecoder::take(uint32_t count) {
  if (count == 0) return converted_.data();
  if (isIndexed()) {
    takeIndexes(stored_.as<uint32_t>(), count);
    gather(leaf_.width(), entries_, entryCount_, stored_.as<uint32_t>(), count, converted_.data());
    return converted_.data();
  }
  const void* stored = takeStored(count);
  if (leaf_.conversion == Conversion::text && leaf_.physical == PhysicalType::fixedByteArray) {
    for (size_t row = 0; row < count; ++row)
      checkText({static_cast<const char*>(stored) + row * leaf_.typeLength, leaf_.typeLength});
  }
  return convert(leaf_, stored, count, converted_.data());
}

void ValueDecoder::skip(uint32_t count) {
  if (isIndexed() || leaf_.physical == PhysicalType::boolean) return hybrid_.skip(count);
  if (encoding_ == Encoding::plain && leaf_.physical == PhysicalType::byteArray) {
    for (; count > 0; --count) bytes_.takeSized();
    return;
  }
  for (uint32_t done = 0; done < count; done += kVectorSize) {
    takeStored(std::min(kVectorSize, count - done));
    releaseTexts();
  }
}

const void* ValueDecoder::takeStored(uint32_t count) {
  if (leaf_.physical == PhysicalType::boolean) {
    hybrid_.decode(stored_.as<uint8_t>(), count);
    // A repeated value has a whole byte.
    if (encoding_ == Encoding::rle) markEqual(stored_.as<uint8_t>(), count, 1);
    return stored_.data();
  }
  switch (encoding_) {
    case Encoding::deltaBinaryPacked:
      if (leaf_.physical == PhysicalType::int32)
        deltas_.decode(stored_.as<uint32_t>(), count);
      else
        deltas_.decode(stored_.as<uint64_t>(), count);
      return stored_.data();
    case Encoding::deltaLengthByteArray:
      return takeDeltaTexts(count);
    case Encoding::deltaByteArray:
      return takePrefixedTexts(count);
    case Encoding::byteStreamSplit:
      return takeStreams(count);
    default:
      if (leaf_.physical == PhysicalType::byteArray) return takePlainTexts(count);
      return bytes_.take(count * leaf_.storedWidth()).data();
  }
}

const void* ValueDecoder::takePlainTexts(uint32_t count) {
  Text* texts = stored_.as<Text>();
  const char* const start = bytes_.position();
  const size_t size = bytes_.left();
  size_t offset = 0;
  uint32_t lengthBits = 0;
  for (uint32_t row = 0; row < count; ++row) {
    // The slack makes these loads safe, as long as the value before has ended within the page.
    const auto length = loadUnaligned<uint32_t>(start + offset);
    texts[row] = Text::ofPadded(start + offset + 4, length);
    lengthBits |= length;
    offset += size_t{4} + length;
    if (offset > size) [[unlikely]]
      break;
  }
  const std::string_view all = bytes_.take(offset);
  if (leaf_.conversion != Conversion::text) return texts;
  // Lengths whose bytes are ASCII keep the texts apart, so one check serves for them all.
  if ((lengthBits & 0x80808080) == 0)
    checkText(all);
  else
    for (uint32_t row = 0; row < count; ++row) checkText(texts[row].view());
  return texts;
}

const void* ValueDecoder::takeDeltaTexts(uint32_t count) {
  Lengths lengths;
  deltas_.decode(lengths.data(), count);
  Text* texts = stored_.as<Text>();
  ByteCursor bytes = bytes_;
  for (uint32_t row = 0; row < count; ++row) texts[row] = Text::ofPadded(bytes.take(lengths[row]).data(), lengths[row]);
  const std::string_view all = bytes_.take(bytes.position() - bytes_.position());
  if (leaf_.conversion == Conversion::text) checkAdjacent(all, texts, count);
  return texts;
}

const void* ValueDecoder::takePrefixedTexts(uint32_t count) {
  Lengths shared;
  Lengths added;
  prefixLengths_.decode(shared.data(), count);
  deltas_.decode(added.data(), count);
  const bool isFixed = leaf_.physical == PhysicalType::fixedByteArray;
  size_t total = 0;
  size_t suffixes = 0;
  for (size_t row = 0, previous = previousLength_; row < count; ++row) {
    if (shared[row] > previous) corrupt("a text shares more with the one before than that has");
    total += previous = size_t{shared[row]} + added[row];
    suffixes += added[row];
    if (isFixed && previous != leaf_.typeLength) corrupt("a value does not have the length of its type");
  }
  const char* suffix = bytes_.take(suffixes).data();
  char* const start = reinterpret_cast<char*>(texts_.allocate(total));
  const char* previous = previousText_.as<char>();
  char* next = start;
  Text* texts = stored_.as<Text>();
  for (uint32_t row = 0; row < count; ++row) {
    previousLength_ = size_t{shared[row]} + added[row];
    std::copy_n(suffix, added[row], std::copy_n(previous, shared[row], next));
    if (!isFixed) texts[row] = Text::of(next, previousLength_);
    suffix += added[row];
    previous = std::exchange(next, next + previousLength_);
  }
  if (previousText_.size() < previousLength_) previousText_ = Buffer(budget_, previousLength_);
  std::copy_n(previous, previousLength_, previousText_.as<char>());
  if (isFixed) return start;
  if (leaf_.conversion == Conversion::text) checkAdjacent({start, total}, texts, count);
  return texts;
}

const void* ValueDecoder::takeStreams(uint32_t count) {
  const char* streams = bytes_.take(count).data();
  const size_t width = leaf_.storedWidth();
  const bool mustLast = leaf_.borrows() || width > kWidestValue;
  char* values = reinterpret_cast<char*>(mustLast ? texts_.allocate(count * width) : stored_.data());
  joinStreams(width, streams, streamLength_, count, values);
  return values;
}

}  // namespace morsel::parquet
