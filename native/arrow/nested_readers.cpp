// Readers of arrays that have other arrays in them: lists, structs and maps, which they pack, and dictionaries.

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

class ListReader : public ArrayReader {
 public:
  ListReader(const ArraySource& source, size_t offsetWidth)
      : ArrayReader(source),
        offsets_(source, offsetWidth, formatParameter(source.format(), 0)),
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

  Offsets offsets_;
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

std::shared_ptr<const Entries> entriesOf(const ArraySource& indexes) {
  if (!indexes.array.dictionary) failMalformed("a dictionary is missing");
  const ArraySource source{*indexes.schema.dictionary, *indexes.array.dictionary, *indexes.field.dictionary,
                           indexes.context};
  ImportContext::Dictionary& latest = source.context.dictionaries[&source.schema];
  if (!isSameArray(latest.array, &source.array)) latest = {&source.array, std::make_shared<Entries>(source)};
  return std::static_pointer_cast<const Entries>(latest.entries);
}

template <class Index>
class DictionaryReader : public ArrayReader {
 public:
  explicit DictionaryReader(const ArraySource& source)
      : ArrayReader(source),
        indexes_(source.buffer(1, source.end() * sizeof(Index)).data()),
        entries_(entriesOf(source)) {}

  void convert(size_t position, size_t count, std::byte* values, uint8_t* valid, Arena&) const override {
    const Values& entries = entries_->values;
    const size_t entryCount = entries_->reader->length();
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
        std::memcpy(values + row * sizeof(Text), entries.bytes + entry * sizeof(Text), sizeof(Text));
      } else {
        std::memcpy(values + row * width, entries.bytes + entry * width, width);
      }
    }
  }

 private:
  const char* indexes_;
  std::shared_ptr<const Entries> entries_;
};

}  // namespace

ReaderPtr makeNestedReader(const ArraySource& source) {
  const char letter = source.format().at(1);
  if (letter == 's') return std::make_shared<StructReader>(source);
  return std::make_shared<ListReader>(source, letter == 'w' ? 0 : letter == 'L' ? sizeof(int64_t) : sizeof(int32_t));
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
