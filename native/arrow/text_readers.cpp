// Readers of text and binary: with offsets, of a fixed size, and as views.

#include "arrow/array_reader.h"
#include "arrow/format.h"
#include "runtime/failure.h"
#include "runtime/text/utf8.h"

namespace morsel {
namespace {

class TextReader : public ArrayReader {
 protected:
  explicit TextReader(const ArraySource& source)
      : ArrayReader(source),
        isText_(source.format().find_first_of("uU") != std::string_view::npos),
        mayChange_(source.context.mayChange) {}

  /** The span must lie within `data`. */
  Text textAt(std::string_view data, Offsets::Span span, Arena& arena) const {
    const char* bytes = data.data() + span.begin;
    if (span.size > Text::kInlineCapacity) {
      expectValueFits(span.size);
      // Only a copy is sure to stay what it was when it was checked.
      if (mayChange_) bytes = static_cast<char*>(std::memcpy(arena.allocate(span.size), bytes, span.size));
    }
    const bool isPadded = span.begin + Text::kInlineCapacity <= data.size();
    const Text text = isPadded ? Text::ofPadded(bytes, span.size) : Text::of(bytes, span.size);
    if (isText_ && !isAscii(text) && !isUtf8(text.view())) {
      fail(ErrorCode::input, "the text is not valid UTF-8. Give it a Binary type");
    }
    return text;
  }

 private:
  bool isText_;
  bool mayChange_;
};

class OffsetTextReader : public TextReader {
 public:
  OffsetTextReader(const ArraySource& source, size_t offsetWidth)
      : TextReader(source),
        offsets_(source, offsetWidth, formatWidth(source.format())),
        data_(source.buffer(offsetWidth == 0 ? 1 : 2, 0)) {}

  void convert(size_t position, size_t count, std::byte* values, uint8_t* valid, Arena& arena) const override {
    auto* texts = reinterpret_cast<Text*>(values);
    for (size_t row = 0; row < count; ++row) {
      texts[row] = valid[row] ? textAt(data_, offsets_.at(position + row, data_.size()), arena) : Text{};
    }
  }

 private:
  Offsets offsets_;
  std::string_view data_;
};

class ViewReader : public TextReader {
 public:
  explicit ViewReader(const ArraySource& source)
      : TextReader(source), views_(source.buffer(1, source.end() * kViewBytes)) {
    // The last buffer holds the sizes of the others.
    for (int64_t index = 2; index + 1 < source.array.n_buffers; ++index) data_.push_back(source.buffer(index, 0));
  }

  void convert(size_t position, size_t count, std::byte* values, uint8_t* valid, Arena& arena) const override {
    auto* texts = reinterpret_cast<Text*>(values);
    for (size_t row = 0; row < count; ++row) texts[row] = valid[row] ? follow(position + row, arena) : Text{};
  }

 private:
  /** A length, and then either the bytes, or their prefix, the index of their buffer and their offset in it. */
  static constexpr size_t kViewBytes = 16;

  Text follow(size_t position, Arena& arena) const {
    const size_t view = position * kViewBytes;
    const size_t size = loadOnce<uint32_t>(views_.data() + view);
    if (size <= Text::kInlineCapacity) return textAt(views_, {view + 4, size}, arena);
    const size_t buffer = loadOnce<uint32_t>(views_.data() + view + 8);
    const size_t begin = loadOnce<uint32_t>(views_.data() + view + 12);
    if (buffer >= data_.size() || begin + size > data_[buffer].size()) failMalformed("a view points outside its data");
    return textAt(data_[buffer], {begin, size}, arena);
  }

  std::string_view views_;
  std::vector<std::string_view> data_;
};

}  // namespace

ReaderPtr makeTextReader(const ArraySource& source) {
  const char letter = source.format().at(0);
  if (letter == 'v') return std::make_shared<ViewReader>(source);
  const size_t offsetWidth = letter == 'w' ? 0 : letter == 'u' || letter == 'z' ? sizeof(int32_t) : sizeof(int64_t);
  return std::make_shared<OffsetTextReader>(source, offsetWidth);
}

}  // namespace morsel
