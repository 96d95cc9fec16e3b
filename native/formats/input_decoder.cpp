#include "formats/input_decoder.h"

#include <iconv.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <cerrno>
#include <new>
#include <vector>

#include "runtime/failure.h"

namespace morsel {
namespace {

/// Feeds a streaming codec.
class Decoder : public ByteReader {
 public:
  Decoder(ByteReaderPtr source, std::string path, bool mayBeCut)
      : source_(std::move(source)), path_(std::move(path)), mayBeCut_(mayBeCut), buffer_(kBufferBytes) {}

  size_t read(std::span<char> target) final {
    for (;;) {
      const Progress progress = step(pending_, target);
      pending_ = pending_.subspan(progress.consumed);
      position_ += progress.consumed;
      if (progress.produced > 0) return progress.produced;
      if (progress.consumed > 0 || refill()) continue;
      if (!mayBeCut_ && (!pending_.empty() || isUnfinished())) failHere("is cut short");
      return 0;
    }
  }

 protected:
  struct Progress {
    size_t consumed;
    size_t produced;
  };

  /// Makes no progress only when it needs more input.
  virtual Progress step(std::span<char> input, std::span<char> output) = 0;
  virtual bool isUnfinished() const { return false; }

  [[noreturn]] void failHere(const std::string& problem, size_t consumed = 0, const std::string& advice = "") const {
    const std::string offset = std::to_string(position_ + consumed);
    fail(ErrorCode::input, "'" + path_ + "' " + problem + " at byte " + offset + advice,
         {{"file", path_}, {"offset", offset}});
  }

 private:
  static constexpr size_t kBufferBytes = size_t{64} << 10;

  bool refill() {
    const size_t kept = pending_.size();
    std::copy(pending_.begin(), pending_.end(), buffer_.begin());
    const size_t count = source_->read(std::span(buffer_).subspan(kept));
    pending_ = {buffer_.data(), kept + count};
    return count > 0;
  }

  ByteReaderPtr source_;
  std::string path_;
  bool mayBeCut_;
  std::vector<char> buffer_;
  std::span<char> pending_;
  uint64_t position_ = 0;
};

class GzipDecoder final : public Decoder {
 public:
  GzipDecoder(ByteReaderPtr source, const std::string& path, bool mayBeCut)
      : Decoder(std::move(source), path, mayBeCut) {
    constexpr int kGzipWrapper = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kGzipWrapper) != Z_OK) throw std::bad_alloc();
  }
  ~GzipDecoder() override { inflateEnd(&stream_); }

 private:
  Progress step(std::span<char> input, std::span<char> output) override {
    // Tape and block devices pad a file with zeros after its last member.
    if (!inMember_ && (input.empty() || input[0] == 0)) return {std::min<size_t>(input.size(), 1), 0};
    stream_.next_in = reinterpret_cast<Bytef*>(input.data());
    stream_.avail_in = input.size();
    stream_.next_out = reinterpret_cast<Bytef*>(output.data());
    stream_.avail_out = output.size();
    const int status = inflate(&stream_, Z_NO_FLUSH);
    const Progress progress{input.size() - stream_.avail_in, output.size() - stream_.avail_out};
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
      failHere(std::string("is not valid gzip (") + (stream_.msg ? stream_.msg : zError(status)) + ")",
               progress.consumed);
    }
    inMember_ = status != Z_STREAM_END;
    if (!inMember_) inflateReset(&stream_);
    return progress;
  }
  bool isUnfinished() const override { return inMember_; }

  z_stream stream_{};
  bool inMember_ = true;
};

class ZstdDecoder final : public Decoder {
 public:
  ZstdDecoder(ByteReaderPtr source, const std::string& path, bool mayBeCut)
      : Decoder(std::move(source), path, mayBeCut), context_(ZSTD_createDCtx()) {
    if (!context_) throw std::bad_alloc();
  }
  ~ZstdDecoder() override { ZSTD_freeDCtx(context_); }

 private:
  Progress step(std::span<char> input, std::span<char> output) override {
    if (!inFrame_ && input.empty()) return {0, 0};
    ZSTD_inBuffer from{input.data(), input.size(), 0};
    ZSTD_outBuffer to{output.data(), output.size(), 0};
    const size_t status = ZSTD_decompressStream(context_, &to, &from);
    if (ZSTD_isError(status)) failHere(std::string("is not valid zstd (") + ZSTD_getErrorName(status) + ")", from.pos);
    inFrame_ = status != 0;
    return {from.pos, to.pos};
  }
  bool isUnfinished() const override { return inFrame_; }

  ZSTD_DCtx* context_;
  bool inFrame_ = true;
};

class TextDecoder final : public Decoder {
 public:
  TextDecoder(ByteReaderPtr source, const InputFormat& format, bool mayBeCut)
      : Decoder(std::move(source), format.path, mayBeCut),
        encoding_(format.encoding),
        converter_(iconv_open("UTF-8", encoding_.c_str())) {
    if (reinterpret_cast<intptr_t>(converter_) == -1) {
      fail(ErrorCode::bind, "Unknown encoding '" + encoding_ + "'. Try 'utf-16', 'latin-1' or 'windows-1252'");
    }
  }
  ~TextDecoder() override { iconv_close(converter_); }

 private:
  Progress step(std::span<char> input, std::span<char> output) override {
    if (input.empty()) return {0, 0};
    char* from = input.data();
    char* to = output.data();
    size_t unread = input.size();
    size_t room = output.size();
    if (iconv(converter_, &from, &unread, &to, &room) == SIZE_MAX && errno == EILSEQ) {
      failHere("is not valid " + encoding_, input.size() - unread, ". Name its encoding with the encoding option");
    }
    return {input.size() - unread, output.size() - room};
  }

  std::string encoding_;
  iconv_t converter_;
};

}  // namespace

InputFormat InputFormat::of(const Spec& spec) {
  return {spec["path"].text(), spec["compression"].text(), spec["encoding"].text()};
}

ByteReaderPtr decode(ByteReaderPtr stored, const InputFormat& format, bool mayBeCut) {
  ByteReaderPtr reader = std::move(stored);
  if (format.compression == "gzip") reader = std::make_unique<GzipDecoder>(std::move(reader), format.path, mayBeCut);
  if (format.compression == "zstd") reader = std::make_unique<ZstdDecoder>(std::move(reader), format.path, mayBeCut);
  if (!format.encoding.empty()) reader = std::make_unique<TextDecoder>(std::move(reader), format, mayBeCut);
  return reader;
}

}  // namespace morsel
