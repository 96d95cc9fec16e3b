// Readers of arrays that have other arrays in them: lists, structs and maps, which they pack, and dictionaries
// and runs.

#include <algorithm>
#include <bit>
#include <span>

#include "arrow/array_reader.h"
#include "arrow/format.h"
#include "runtime/failure.h"
#include "runtime/packed.h"

namespace morsel {
namespace {

template <class T>
T* allocateArray(Arena& arena, size_t count) {
  return reinterpret_cast<T*>(arena.allocate(count * sizeof(T), alignof(T)));
}

/** Rows of an array, as machine values in an arena. */
struct Values {
  /** Null `wanted` stands for every row. */
  Values(const ArrayReader& reader, size_t first, size_t count, const uint8_t* wanted, Arena& arena)
      : type(reader.type()),
        bytes(arena.allocate(count * widthOf(type), alignof(Text))),
        valid(allocateArray<uint8_t>(arena, count)) {
    if (wanted) {
      std::memcpy(valid, wanted, count);
    } else {
      std::memset(valid, 1, count);
    }
    reader.read(first, count, bytes, valid, arena);
  }

  /** As an element of a packed sequence. */
  std::string_view element(size_t row) const {
    if (type == Type::str) return reinterpret_cast<const Text*>(bytes)[row].view();
    return {reinterpret_cast<const char*>(bytes) + row * widthOf(type), valid[row] ? widthOf(type) : 0};
  }
  void pack(size_t row, PackedWriter& writer) const { valid[row] ? writer.append(element(row)) : writer.appendNull(); }

  Type type;
  std::byte* bytes;
  uint8_t* valid;
};

PackedWriter startPacking(size_t count, Type type, size_t textBytes, Arena& arena) {
  const size_t size = PackedWriter::sizeFor(count, type, textBytes);
  expectValueFits(size);
  return {allocateArray<char>(arena, size), static_cast<uint32_t>(count), type};
}

/** Like Offsets, for lists that each have an offset and a size of their own. */
template <class Offset>
class ListViews {
 public:
  explicit ListViews(const ArraySource& source)
      : offsets_(source.buffer(1, source.end() * sizeof(Offset)).data()),
        sizes_(source.buffer(2, source.end() * sizeof(Offset)).data()) {}

  Offsets::Span at(size_t position, size_t limit) const {
    const size_t begin = loadOnce<Offset>(offsets_ + position * sizeof(Offset));
    const size_t size = loadOnce<Offset>(sizes_ + position * sizeof(Offset));
    if (size == 0) return {0, 0};
    if (begin > limit || size > limit - begin) failMalformed("a list lies outside its elements");
    return {begin, size};
  }

 private:
  const char* offsets_;
  const char* sizes_;
};

template <class Spans>
class ListReader : public ArrayReader {
 public:
  ListReader(const ArraySource& source, Spans spans)
      : ArrayReader(source),
        offsets_(spans),
        elements_(makeReader(source.child(0, 0))),
        isMap_(source.format() == "+m") {}

  void convert(size_t position, size_t count, std::byte* values, uint8_t* valid, Arena& arena) const override {
    auto* lists = reinterpret_cast<Text*>(values);
    for (size_t row = 0; row < count; ++row) {
      lists[row] = valid[row] ? pack(offsets_.at(position + row, elements_->length()), arena) : Text{};
    }
  }

 private:
  Text pack(Offsets::Span span, Arena& arena) const {
    expectValueFits(PackedWriter::sizeFor(span.size, elements_->type()));
    const Values elements(*elements_, span.begin, span.size, nullptr, arena);
    if (isMap_) checkKeys(elements, span.size, arena);
    size_t textBytes = 0;
    for (size_t row = 0; elements.type == Type::str && row < span.size; ++row) {
      textBytes += elements.element(row).size();
    }
    PackedWriter writer = startPacking(span.size, elements.type, textBytes, arena);
    for (size_t row = 0; row < span.size; ++row) elements.pack(row, writer);
    return writer.finish();
  }

  static void checkKeys(const Values& entries, size_t count, Arena& arena) {
    const std::span keys(allocateArray<std::string_view>(arena, count), count);
    for (size_t row = 0; row < count; ++row) {
      const Packed entry(entries.element(row));
      if (entry.count() == 0 || !entry.valid(0)) fail(ErrorCode::input, "a map has a NULL key");
      keys[row] = entry.element(0, Type::str);
    }
    std::ranges::sort(keys);
    if (std::ranges::adjacent_find(keys) != keys.end()) fail(ErrorCode::input, "a map has the same key twice");
  }

  Spans offsets_;
  ReaderPtr elements_;
  bool isMap_;
};

class StructReader : public ArrayReader {
 public:
  explicit StructReader(const ArraySource& source) : ArrayReader(source) {
    for (int64_t index = 0; index < source.schema.n_children; ++index) {
      fields_.push_back(makeReader(source.child(index, source.end())));
    }
  }

  void convert(size_t position, size_t count, std::byte* values, uint8_t* valid, Arena& arena) const override {
    const std::span fields(allocateArray<Values>(arena, fields_.size()), fields_.size());
    for (size_t index = 0; index < fields.size(); ++index) {
      std::construct_at(&fields[index], *fields_[index], position, count, valid, arena);
    }
    auto* structs = reinterpret_cast<Text*>(values);
    for (size_t row = 0; row < count; ++row) structs[row] = valid[row] ? pack(fields, row, arena) : Text{};
  }

 private:
  static Text pack(std::span<const Values> fields, size_t row, Arena& arena) {
    size_t bytes = 0;
    for (const Values& field : fields) bytes += field.element(row).size();
    PackedWriter writer = startPacking(fields.size(), Type::str, bytes, arena);
    for (const Values& field : fields) field.pack(row, writer);
    return writer.finish();
  }

  std::vector<ReaderPtr> fields_;
};

/** Each value stands for the rows up to the end of its run. */
template <class End>
class RunReader : public ArrayReader {
 public:
  explicit RunReader(const ArraySource& source) : ArrayReader(source) {
    const ArraySource ends = source.child(0, 0);
    ends_ = ends.buffer(1, ends.end() * sizeof(End)).data() + ends.array.offset * sizeof(End);
    runCount_ = ends.array.length;
    values_ = makeReader(source.child(1, runCount_));
  }

  void convert(size_t position, size_t count, std::byte* values, uint8_t* valid, Arena& arena) const override {
    const size_t width = widthOf(type());
    size_t run = 0;
    for (size_t step = std::bit_ceil(runCount_); step > 0; step /= 2) {
      if (run + step <= runCount_ && endOf(run + step - 1) <= position) run += step;
    }
    std::memset(values, 0, count * width);
    for (size_t row = 0; row < count; ++run) {
      const size_t end = run < runCount_ ? endOf(run) : 0;
      if (end <= position + row) failMalformed("the ends of runs are too few, or out of order");
      const size_t stop = std::min(end - position, count);
      uint8_t hasValue = std::find(valid + row, valid + stop, 1) != valid + stop;
      Text value{};
      values_->read(run, 1, &value, &hasValue, arena);
      for (; row < stop; ++row) {
        valid[row] &= hasValue;
        if (valid[row]) std::memcpy(values + row * width, &value, width);
      }
    }
  }

 private:
  size_t endOf(size_t run) const { return std::max<End>(loadOnce<End>(ends_ + run * sizeof(End)), 0); }

  const char* ends_ = nullptr;
  size_t runCount_ = 0;
  ReaderPtr values_;
};

template <class Spans>
ReaderPtr makeListReader(const ArraySource& source, Spans spans) {
  return std::make_shared<ListReader<Spans>>(source, spans);
}

ReaderPtr makeRunReader(const ArraySource& source) {
  const size_t width = formatWidth(source.child(0, 0).format());
  if (width == sizeof(int16_t)) return std::make_shared<RunReader<int16_t>>(source);
  if (width == sizeof(int32_t)) return std::make_shared<RunReader<int32_t>>(source);
  return std::make_shared<RunReader<int64_t>>(source);
}

/** A dictionary, converted and checked once. Its text may point into the array. */
struct Entries {
  explicit Entries(const ArraySource& source)
      : arena(source.context.budget),
        reader(makeReader(source)),
        values(*reader, 0, reader->length(), nullptr, arena) {}

  Arena arena;
  ReaderPtr reader;
  Values values;
};

bool isSameArray(const ArrowArray* left, const ArrowArray* right) {
  if (!left || !right) return left == right;
  return left->length == right->length && left->offset == right->offset &&
         std::equal(left->buffers, left->buffers + left->n_buffers, right->buffers,
                    right->buffers + right->n_buffers) &&
         std::equal(left->children, left->children + left->n_children, right->children,
                    right->children + right->n_children, isSameArray) &&
         isSameArray(left->dictionary, right->dictionary);
}

DictionaryEntries entriesOf(const ArraySource& indexes) {
  const auto supplied = indexes.context.supplied.find(&indexes.field);
  if (supplied != indexes.context.supplied.end()) return supplied->second;
  if (!indexes.array.dictionary) failMalformed("a dictionary is missing");
  const ArraySource source{*indexes.schema.dictionary, *indexes.array.dictionary, *indexes.field.dictionary,
                           indexes.context};
  ImportContext::Dictionary& latest = source.context.dictionaries[&source.schema];
  if (!isSameArray(latest.array, &source.array)) {
    const auto entries = std::make_shared<const Entries>(source);
    latest = {&source.array, {entries->values.bytes, entries->values.valid, entries->reader->length(), entries}};
  }
  return latest.entries;
}

template <class Index>
class DictionaryReader : public ArrayReader {
 public:
  explicit DictionaryReader(const ArraySource& source)
      : ArrayReader(source),
        indexes_(source.buffer(1, source.end() * sizeof(Index)).data()),
        entries_(entriesOf(source)) {}

  void convert(size_t position, size_t count, std::byte* values, uint8_t* valid, Arena&) const override {
    const DictionaryEntries& entries = entries_;
    const size_t entryCount = entries.count;
    const size_t width = widthOf(type());
    std::memset(values, 0, count * width);
    for (size_t row = 0; row < count; ++row) {
      if (!valid[row]) continue;
      const Index index = loadOnce<Index>(indexes_ + (position + row) * sizeof(Index));
      const auto entry = static_cast<size_t>(index);  // NOLINT(bugprone-signed-char-misuse): negative is too large.
      if (entry >= entryCount) {
        failMalformed("index " + std::to_string(index) + " is outside a dictionary of " + std::to_string(entryCount));
      }
      valid[row] = entries.valid[entry];
      if (width == sizeof(Text)) {
        std::memcpy(values + row * sizeof(Text), entries.values + entry * sizeof(Text), sizeof(Text));
      } else {
        std::memcpy(values + row * width, entries.values + entry * width, width);
      }
    }
  }

 private:
  const char* indexes_;
  DictionaryEntries entries_;
};

}  // namespace

ReaderPtr makeNestedReader(const ArraySource& source) {
  const char letter = source.format().at(1);
  if (letter == 's') return std::make_shared<StructReader>(source);
  if (letter == 'r') return makeRunReader(source);
  if (source.format() == "+vl") return makeListReader(source, ListViews<uint32_t>(source));
  if (source.format() == "+vL") return makeListReader(source, ListViews<uint64_t>(source));
  const size_t width = letter == 'w' ? 0 : letter == 'L' ? sizeof(int64_t) : sizeof(int32_t);
  return makeListReader(source, Offsets(source, width, formatParameter(source.format(), 0)));
}

ReaderPtr makeDictionaryReader(const ArraySource& source) {
  switch (source.format().at(0)) {
    case 'c':
      return std::make_shared<DictionaryReader<int8_t>>(source);
    case 'C':
      return std::make_shared<DictionaryReader<uint8_t>>(source);
    case 's':
      return std::make_shared<DictionaryReader<int16_t>>(source);
    case 'S':
      return std::make_shared<DictionaryReader<uint16_t>>(source);
    case 'i':
      return std::make_shared<DictionaryReader<int32_t>>(source);
    case 'I':
      return std::make_shared<DictionaryReader<uint32_t>>(source);
    default:
      return std::make_shared<DictionaryReader<int64_t>>(source);
  }
}

}  // namespace morsel
