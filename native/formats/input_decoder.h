#pragma once

#include <memory>
#include <span>
#include <string>

#include "runtime/spec.h"

namespace morsel {

/// Bytes that come in order, once. For one thread at a time.
class ByteReader {
 public:
  ByteReader() = default;
  ByteReader(const ByteReader&) = delete;
  ByteReader& operator=(const ByteReader&) = delete;
  virtual ~ByteReader() = default;

  /// Waits for some bytes and gives their count, which is zero only at the end. `target` holds at least 16 bytes.
  virtual size_t read(std::span<char> target) = 0;
};
using ByteReaderPtr = std::unique_ptr<ByteReader>;

/// How text is stored: `InputFormat` in src/sources/files/text.ts.
struct InputFormat {
  static InputFormat of(const Spec& spec);

  bool isPlain() const { return compression == "none" && encoding.empty(); }

  /// For messages.
  std::string path;
  /// 'none', 'gzip' or 'zstd'.
  std::string compression;
  /// A name that iconv knows. Empty for UTF-8.
  std::string encoding;
};

/// Gives the UTF-8 text that `stored` holds. Unless it `mayBeCut`, input that stops halfway is an error.
ByteReaderPtr decode(ByteReaderPtr stored, const InputFormat& format, bool mayBeCut = false);

}  // namespace morsel
