#include "formats/codecs.h"

#include <brotli/decode.h>
#include <brotli/encode.h>
#include <libdeflate.h>
#include <lz4.h>
#include <lz4frame.h>
#include <zstd.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "formats/snappy.h"
#include "formats/snappy_compressor.h"
#include "runtime/failure.h"

namespace morsel {
namespace {

using Source = std::span<const char>;
using Target = std::span<char>;

constexpr size_t kHadoopHeader = 8;
constexpr int kGzipLevel = 6;
constexpr int kBrotliLevel = 5;

template <auto Free>
struct Freer {
  void operator()(auto* context) const { Free(context); }
};

template <typename Context, auto Free>
using Owned = std::unique_ptr<Context, Freer<Free>>;

template <typename Context>
Context* allocated(Context* context) {
  if (context == nullptr) fail(ErrorCode::outOfMemory, "There is no memory for a compression context.");
  return context;
}

uint32_t loadBigEndian(const char* bytes) {
  uint32_t value = 0;
  std::memcpy(&value, bytes, sizeof value);
  return __builtin_bswap32(value);
}

void storeBigEndian(char* bytes, size_t value) {
  const uint32_t swapped = __builtin_bswap32(static_cast<uint32_t>(value));
  std::memcpy(bytes, &swapped, sizeof swapped);
}

bool decompressGzip(Source source, Target target) {
  thread_local const Owned<libdeflate_decompressor, libdeflate_free_decompressor> context(
      allocated(libdeflate_alloc_decompressor()));
  while (!source.empty()) {
    size_t read = 0;
    size_t written = 0;
    if (libdeflate_gzip_decompress_ex(context.get(), source.data(), source.size(), target.data(), target.size(), &read,
                                      &written) != LIBDEFLATE_SUCCESS) {
      return false;
    }
    source = source.subspan(read);
    target = target.subspan(written);
  }
  return target.empty();
}

bool decompressBrotli(Source source, Target target) {
  size_t size = target.size();
  return BrotliDecoderDecompress(source.size(), reinterpret_cast<const uint8_t*>(source.data()), &size,
                                 reinterpret_cast<uint8_t*>(target.data())) == BROTLI_DECODER_RESULT_SUCCESS &&
         size == target.size();
}

bool decompressZstd(Source source, Target target) {
  thread_local const Owned<ZSTD_DCtx, ZSTD_freeDCtx> context(allocated(ZSTD_createDCtx()));
  return ZSTD_decompressDCtx(context.get(), target.data(), target.size(), source.data(), source.size()) ==
         target.size();
}

/// The bytes written, or a negative number.
int decompressLz4Block(Source source, Target target) {
  if (std::max(source.size(), target.size()) > LZ4_MAX_INPUT_SIZE) return -1;
  return LZ4_decompress_safe(source.data(), target.data(), static_cast<int>(source.size()),
                             static_cast<int>(target.size()));
}

bool decompressLz4Raw(Source source, Target target) {
  return decompressLz4Block(source, target) == static_cast<int64_t>(target.size());
}

bool decompressLz4Hadoop(Source source, Target target) {
  while (source.size() >= kHadoopHeader) {
    const size_t plain = loadBigEndian(source.data());
    const size_t compressed = loadBigEndian(source.data() + 4);
    source = source.subspan(kHadoopHeader);
    if (plain > target.size() || compressed > source.size()) return false;
    if (!decompressLz4Raw(source.first(compressed), target.first(plain))) return false;
    source = source.subspan(compressed);
    target = target.subspan(plain);
  }
  return source.empty() && target.empty();
}

bool decompressLz4Frame(Source source, Target target) {
  LZ4F_dctx* created = nullptr;
  LZ4F_createDecompressionContext(&created, LZ4F_VERSION);
  const Owned<LZ4F_dctx, LZ4F_freeDecompressionContext> context(allocated(created));
  const LZ4F_decompressOptions_t options{.stableDst = 1};
  size_t wanted = 0;
  while (!source.empty()) {
    size_t read = source.size();
    size_t written = target.size();
    wanted = LZ4F_decompress(context.get(), target.data(), &written, source.data(), &read, &options);
    if (LZ4F_isError(wanted) != 0 || read + written == 0) return false;
    source = source.subspan(read);
    target = target.subspan(written);
  }
  return wanted == 0 && target.empty();
}

size_t compressGzip(Source source, Target target, int level) {
  thread_local Owned<libdeflate_compressor, libdeflate_free_compressor> context;
  thread_local int contextLevel = 0;
  if (contextLevel != level) context.reset(allocated(libdeflate_alloc_compressor(level)));
  contextLevel = level;
  return libdeflate_gzip_compress(context.get(), source.data(), source.size(), target.data(), target.size());
}

size_t compressBrotli(Source source, Target target, int level) {
  size_t size = target.size();
  const bool isDone = BrotliEncoderCompress(level, BROTLI_DEFAULT_WINDOW, BROTLI_MODE_GENERIC, source.size(),
                                            reinterpret_cast<const uint8_t*>(source.data()), &size,
                                            reinterpret_cast<uint8_t*>(target.data())) == BROTLI_TRUE;
  return isDone ? size : 0;
}

size_t compressZstd(Source source, Target target, int level) {
  thread_local const Owned<ZSTD_CCtx, ZSTD_freeCCtx> context(allocated(ZSTD_createCCtx()));
  const size_t size =
      ZSTD_compressCCtx(context.get(), target.data(), target.size(), source.data(), source.size(), level);
  return ZSTD_isError(size) != 0 ? 0 : size;
}

size_t compressLz4Raw(Source source, Target target) {
  if (source.size() > LZ4_MAX_INPUT_SIZE) return 0;
  const size_t room = std::min<size_t>(target.size(), INT32_MAX);
  return LZ4_compress_default(source.data(), target.data(), static_cast<int>(source.size()), static_cast<int>(room));
}

/// Zero stands for failure: every codec writes at least a byte.
size_t compress(BlockCodec codec, Source source, Target target, int level) {
  size_t size = 0;
  switch (codec) {
    case BlockCodec::none:
      return 0;
    case BlockCodec::snappy:
      return compressSnappy(source, target.data());
    case BlockCodec::gzip:
      return compressGzip(source, target, level == 0 ? kGzipLevel : std::clamp(level, 1, 12));
    case BlockCodec::brotli:
      return compressBrotli(source, target, level == 0 ? kBrotliLevel : level);
    case BlockCodec::zstd:
      return compressZstd(source, target, level);
    case BlockCodec::lz4Raw:
      return compressLz4Raw(source, target);
    case BlockCodec::lz4Hadoop:
      size = compressLz4Raw(source, target.subspan(kHadoopHeader));
      storeBigEndian(target.data(), source.size());
      storeBigEndian(target.data() + 4, size);
      return size == 0 ? 0 : size + kHadoopHeader;
    case BlockCodec::lz4Frame:
      size = LZ4F_compressFrame(target.data(), target.size(), source.data(), source.size(), nullptr);
      return LZ4F_isError(size) != 0 ? 0 : size;
  }
  return 0;
}

}  // namespace

bool decompressBlock(BlockCodec codec, Source source, Target target) {
  switch (codec) {
    case BlockCodec::none:
      if (source.size() != target.size()) return false;
      std::ranges::copy(source, target.begin());
      return true;
    case BlockCodec::snappy:
      return decompressSnappy(source, target);
    case BlockCodec::gzip:
      return decompressGzip(source, target);
    case BlockCodec::brotli:
      return decompressBrotli(source, target);
    case BlockCodec::zstd:
      return decompressZstd(source, target);
    case BlockCodec::lz4Raw:
      return decompressLz4Raw(source, target);
    case BlockCodec::lz4Hadoop:
      return decompressLz4Hadoop(source, target);
    case BlockCodec::lz4Frame:
      return decompressLz4Frame(source, target);
  }
  return false;
}

size_t compressedBound(BlockCodec codec, size_t size) {
  switch (codec) {
    case BlockCodec::none:
      return size;
    case BlockCodec::snappy:
      return 32 + size + size / 6;
    case BlockCodec::gzip:
      return libdeflate_gzip_compress_bound(nullptr, size);
    case BlockCodec::brotli:
      return BrotliEncoderMaxCompressedSize(size);
    case BlockCodec::zstd:
      return ZSTD_compressBound(size);
    case BlockCodec::lz4Raw:
    case BlockCodec::lz4Hadoop:
      return kHadoopHeader + LZ4_COMPRESSBOUND(size);
    case BlockCodec::lz4Frame:
      return LZ4F_compressFrameBound(size, nullptr);
  }
  return 0;
}

size_t compressBlock(BlockCodec codec, Source source, Target target, int level) {
  if (target.size() < compressedBound(codec, source.size())) fail(ErrorCode::internal, "No room to compress a block.");
  if (codec == BlockCodec::none) return std::ranges::copy(source, target.begin()).out - target.begin();
  const size_t size = compress(codec, source, target, level);
  if (size == 0) fail(ErrorCode::limit, "A block of " + std::to_string(source.size()) + " bytes cannot be compressed.");
  return size;
}

uint32_t checksumOf(Source bytes) { return libdeflate_crc32(0, bytes.data(), bytes.size()); }

}  // namespace morsel
