#pragma once

#include <optional>

#include "formats/input.h"
#include "formats/parquet/footer.h"
#include "memory/buffer.h"

namespace morsel::parquet {

/// Its sizes and counts have been checked against the limits and each other.
struct PageHeader {
  bool holdsValues() const { return type == PageType::data || type == PageType::dataV2; }

  /// Kinds that are unknown count as `index`, which is passed over.
  PageType type = PageType::index;
  uint32_t size = 0;
  uint32_t storedSize = 0;
  std::optional<uint32_t> checksum;
  /// With NULLs.
  uint32_t values = 0;
  int64_t encoding = -1;
  /// Version 1 only.
  int64_t definitionEncoding = -1;
  int64_t repetitionEncoding = -1;
  /// Version 2 only. Its levels are never compressed.
  uint32_t rows = 0;
  uint32_t definitionBytes = 0;
  uint32_t repetitionBytes = 0;
  bool isCompressed = true;
};

/// Goes through the pages of a column chunk. A method that gives false waits for input, and can be called again.
class PageReader {
 public:
  static constexpr int64_t kLargestPage = int64_t{1} << 30;
  static constexpr int64_t kMostValues = int64_t{1} << 30;
  static constexpr size_t kLargestHeader = size_t{16} << 20;

  PageReader(Input& input, uint64_t dataEnd, const BudgetPtr& budget);

  void open(const Chunk& chunk);
  /// Of the page that is being read.
  uint64_t offset() const { return offset_; }
  /// Goes on at another page, and reads ahead no further than `end`.
  void jumpTo(uint64_t offset, uint64_t end);

  /// Reads the header of the next page, unless that has been done.
  bool readHeader();
  const PageHeader& header() const { return *header_; }
  /// Each of these passes on to the next page. The buffer gets the plain bytes, and grows if it must.
  bool readBody(Buffer& plain);
  void skipBody();

 private:
  std::string_view buffered() const;
  /// Has `size` bytes from `next_` on in the window.
  bool fill(size_t size, size_t ahead);
  void decompress(std::string_view stored, std::span<char> plain) const;

  Input& input_;
  const uint64_t dataEnd_;
  const BudgetPtr budget_;
  int64_t compression_ = 0;
  uint64_t aheadEnd_ = 0;

  uint64_t offset_ = 0;
  uint64_t next_ = 0;
  std::optional<PageHeader> header_;
  size_t headerSize_ = 0;
  size_t headerAhead_ = 0;

  Buffer window_;
  uint64_t windowOffset_ = 0;
  size_t windowSize_ = 0;
};

}  // namespace morsel::parquet
