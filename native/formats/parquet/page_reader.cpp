#include "formats/parquet/page_reader.h"

#include <algorithm>

#include "formats/codecs.h"
#include "formats/parquet/thrift.h"

namespace morsel::parquet {
namespace {

constexpr size_t kUsualHeader = 256;
/// Small pages are read several at a time.
constexpr size_t kSmallestRead = size_t{32} << 10;

uint32_t takeCount(ThriftReader& in, int64_t limit, const char* limitName) {
  const int64_t count = in.integer();
  if (count < 0) corrupt("a page header has a negative size");
  if (count > limit) fail(ErrorCode::limit, std::string("a page passes the limit of ") + limitName);
  return count;
}
uint32_t takeSize(ThriftReader& in) { return takeCount(in, PageReader::kLargestPage, "1 GB"); }
uint32_t takeValues(ThriftReader& in) { return takeCount(in, PageReader::kMostValues, "2^30 values"); }

/// The header of a dictionary page begins as that of a data page of version 1.
void parseVersion1(ThriftReader& in, PageHeader& header) {
  in.fields([&](int id) {
    if (id == 1) header.values = takeValues(in);
    if (id == 2) header.encoding = in.integer();
    if (id == 3) header.definitionEncoding = in.integer();
    if (id == 4) header.repetitionEncoding = in.integer();
  });
}

void parseVersion2(ThriftReader& in, PageHeader& header) {
  in.fields([&](int id) {
    if (id == 1) header.values = takeValues(in);
    if (id == 3) header.rows = takeValues(in);
    if (id == 4) header.encoding = in.integer();
    if (id == 5) header.definitionBytes = takeSize(in);
    if (id == 6) header.repetitionBytes = takeSize(in);
    if (id == 7) header.isCompressed = in.boolean();
  });
}

PageHeader parseHeader(ThriftReader& in) {
  PageHeader header;
  int64_t type = -1;
  int sizes = 0;
  in.fields([&](int id) {
    sizes += id == 2 || id == 3 ? 1 : 0;
    if (id == 1) type = in.integer();
    if (id == 2) header.size = takeSize(in);
    if (id == 3) header.storedSize = takeSize(in);
    if (id == 4) header.checksum = static_cast<uint32_t>(in.integer());
    if (id == 5 || id == 7) parseVersion1(in, header);
    if (id == 8) parseVersion2(in, header);
  });
  if (type >= 0 && type <= static_cast<int64_t>(PageType::dataV2)) header.type = static_cast<PageType>(type);
  if (type < 0 || sizes != 2 || (header.type != PageType::index && header.encoding < 0))
    corrupt("a page header is incomplete");
  if (uint64_t{header.definitionBytes} + header.repetitionBytes > std::min(header.size, header.storedSize))
    corrupt("the levels of a page are larger than the page");
  return header;
}

void checkReadable(const Chunk& chunk) {
  if (chunk.isEncrypted) fail(ErrorCode::unsupported, "encrypted columns are not supported");
  if (chunk.isInOtherFile) fail(ErrorCode::unsupported, "its data lies in another file. Read that file instead");
  if (chunk.compression == static_cast<int64_t>(Compression::lzo))
    fail(ErrorCode::unsupported, "LZO compression is not supported");
  if (chunk.compression < 0 || chunk.compression > static_cast<int64_t>(Compression::lz4Raw))
    fail(ErrorCode::unsupported, "it has the unknown compression " + std::to_string(chunk.compression));
}

}  // namespace

PageReader::PageReader(Input& input, uint64_t dataEnd, const BudgetPtr& budget)
    : input_(input), dataEnd_(dataEnd), budget_(budget) {}

void PageReader::open(const Chunk& chunk) {
  offset_ = std::max<int64_t>(chunk.pages.offset, 0);
  checkReadable(chunk);
  if (!chunk.pages.exists() || chunk.pages.size < 0) corrupt("the footer does not say where its pages are");
  compression_ = chunk.compression;
  jumpTo(offset_, offset_ + chunk.pages.size);
}

void PageReader::jumpTo(uint64_t offset, uint64_t end) {
  if (offset != next_) header_.reset();
  next_ = offset;
  aheadEnd_ = std::min(end, dataEnd_);
  headerAhead_ = kSmallestRead;
}

std::string_view PageReader::buffered() const {
  if (next_ < windowOffset_ || next_ - windowOffset_ >= windowSize_) return {};
  return std::string_view(window_.as<char>(), windowSize_).substr(next_ - windowOffset_);
}

bool PageReader::fill(size_t size, size_t ahead) {
  const std::string_view kept = buffered();
  if (kept.size() >= size) return true;
  if (next_ > dataEnd_ || size > dataEnd_ - next_) corrupt("a page reaches past the end of the data");
  // Old writers understate the size of a chunk, so that limits only what is read ahead.
  const size_t wanted = std::max<uint64_t>(size, std::min<uint64_t>(ahead, aheadEnd_ - std::min(aheadEnd_, next_)));
  Buffer outgrown;
  if (window_.size() < wanted) outgrown = std::exchange(window_, Buffer(budget_, wanted + wanted / 8));
  if (!kept.empty()) std::memmove(window_.data(), kept.data(), kept.size());
  windowOffset_ = next_;
  windowSize_ = kept.size();
  const std::optional<size_t> got =
      input_.read(next_ + kept.size(), {window_.as<char>() + kept.size(), wanted - kept.size()});
  if (!got) return false;
  windowSize_ += *got;
  if (windowSize_ < size) corrupt("the file ends within a page");
  return true;
}

bool PageReader::readHeader() {
  offset_ = next_;
  for (size_t least = 1; !header_;) {
    if (!fill(least, std::max(headerAhead_, least * 8))) return false;
    const std::string_view bytes = buffered();
    ThriftReader in(bytes);
    try {
      header_ = parseHeader(in);
      headerSize_ = in.bytes().position() - bytes.data();
    } catch (const Failure&) {
      if (!in.bytes().ranOut() || next_ + bytes.size() >= dataEnd_) throw;
      if (bytes.size() > kLargestHeader) fail(ErrorCode::limit, "a page header passes the limit of 16 MB");
      least =
          next_ + bytes.size() < aheadEnd_ ? bytes.size() + 1 : std::min<uint64_t>(bytes.size() * 2, dataEnd_ - next_);
    }
  }
  return true;
}

bool PageReader::readBody(Buffer& plain) {
  const PageHeader& header = *header_;
  const size_t size = headerSize_ + header.storedSize;
  // Reading the next header too saves a call, and a header that is cut short costs an exception.
  const size_t withNext = std::min<uint64_t>(size + kUsualHeader, aheadEnd_ - std::min(aheadEnd_, next_));
  if (!fill(std::max(size, withNext), kSmallestRead)) return false;
  const std::string_view stored = buffered().substr(headerSize_, header.storedSize);
  if (header.checksum && checksumOf(stored) != *header.checksum) corrupt("a page does not match its checksum");

  if (!plain.data() || plain.size() < header.size) {
    plain = Buffer();
    plain = Buffer(budget_, header.size);
  }
  const size_t levels = size_t{header.definitionBytes} + header.repetitionBytes;
  std::memcpy(plain.data(), stored.data(), levels);
  if (header.size > levels) decompress(stored.substr(levels), {plain.as<char>() + levels, header.size - levels});
  skipBody();
  return true;
}

void PageReader::skipBody() {
  next_ += headerSize_ + header_->storedSize;
  headerAhead_ = header_->storedSize < kSmallestRead / 4 ? kSmallestRead : kUsualHeader;
  header_.reset();
}

void PageReader::decompress(std::string_view stored, std::span<char> plain) const {
  using enum BlockCodec;
  constexpr BlockCodec kCodecs[] = {none, snappy, gzip, none, brotli, lz4Hadoop, zstd, lz4Raw};
  const BlockCodec codec = header_->isCompressed ? kCodecs[compression_] : none;
  if (decompressBlock(codec, stored, plain)) return;
  // Writers have disagreed on what the first LZ4 codec means.
  if (codec == lz4Hadoop && (decompressBlock(lz4Raw, stored, plain) || decompressBlock(lz4Frame, stored, plain)))
    return;
  corrupt("a page does not decompress to the size that its header gives");
}

}  // namespace morsel::parquet
