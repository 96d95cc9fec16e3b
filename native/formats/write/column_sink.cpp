#include "formats/write/sink.h"

namespace morsel::write {
namespace {

/** Keeps machine values for a columnar format. A column's inputs are its values, then its validity, then its codes. */
class ColumnSink : public Sink {
 public:
  explicit ColumnSink(Call& call) : Sink(call) {
    size_t input = 0;
    for (const Spec& spec : call.options()["columns"].items()) {
      const Source& source = sources_.emplace_back(input, call.inputType(input), spec);
      input += 1 + source.isNullable + (source.capacity > 0);
    }
  }

 private:
  struct Source {
    Source(size_t input, Type type, const Spec& spec)
        : input(input),
          type(type),
          isNullable(spec["nullable"].flag()),
          isTransient(spec["transient"].flag()),
          coding(spec["coding"].size()),
          capacity(spec["capacity"].size()) {}

    size_t input;
    Type type;
    bool isNullable;
    /** Whether its texts are gone after this vector. */
    bool isTransient;
    uint32_t coding;
    uint32_t capacity;
  };

  static constexpr size_t kAlignment = 16;

  std::shared_ptr<Rows> capture(Call& call) override {
    size_t ownBytes = 0;
    size_t borrowedBytes = 0;
    for (const Source& source : sources_) {
      const size_t width = widthOf(source.type) + source.isNullable + (source.capacity > 0 ? sizeof(int32_t) : 0);
      ownBytes += call.count * width + 3 * kAlignment;
      if (source.type == Type::str) (source.isTransient ? ownBytes : borrowedBytes) += longTextBytes(call, source);
    }
    auto rows = std::make_shared<Rows>(ByteBuffer(call.budget(), ownBytes));
    rows->bytes = sizeof(Rows) + ownBytes + borrowedBytes + sources_.size() * sizeof(Rows::Column);
    rows->columns.reserve(sources_.size());
    for (const Source& source : sources_) rows->columns.push_back(copyColumn(call, source, rows->memory));
    return rows;
  }

  static size_t longTextBytes(const Call& call, const Source& source) {
    size_t bytes = 0;
    for (const Text& text : std::span(call.input<Text>(source.input), call.count)) {
      bytes += text.isInline() ? 0 : text.size();
    }
    return bytes;
  }

  /** The memory has room for everything, so it does not move. */
  static Rows::Column copyColumn(const Call& call, const Source& source, ByteBuffer& memory) {
    size_t input = source.input;
    const auto copyInput = [&](size_t width) {
      memory.padTo(kAlignment);
      char* const copy = memory.end();
      memory.append({call.input<char>(input), call.count * width});
      return static_cast<void*>(copy);
    };
    void* const values = copyInput(widthOf(source.type));
    Rows::Column column{static_cast<std::byte*>(values), nullptr, nullptr, source.coding, source.capacity};
    if (source.isNullable && std::memchr(call.input<char>(++input), 0, call.count)) {
      column.valid = static_cast<uint8_t*>(copyInput(1));
    }
    if (source.capacity > 0) {
      ++input;
      column.codes = static_cast<int32_t*>(copyInput(sizeof(int32_t)));
    }
    if (source.type != Type::str || !source.isTransient) return column;
    for (Text& text : std::span(static_cast<Text*>(values), call.count)) {
      if (text.isInline()) continue;
      const char* const copy = memory.end();
      memory.append(text.view());
      text.tail = reinterpret_cast<uint64_t>(copy);
    }
    return column;
  }

  std::vector<Source> sources_;
};

const RoutineKind<ColumnSink> kColumnSink("writer.columns");

}  // namespace
}  // namespace morsel::write
