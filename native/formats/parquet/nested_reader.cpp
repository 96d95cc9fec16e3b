// Lists and structs. Each leaf first gathers its levels and values for a vector of rows. Then the fields are packed
// from the leaves up, each into one slot for every time that its parent has room for it.

#include <deque>

#include "formats/parquet/column_reader.h"
#include "formats/parquet/vectors.h"
#include "runtime/packed.h"

namespace morsel::parquet {
namespace {

constexpr size_t kLongestValue = size_t{1} << 30;

/// Bytes that grow at the end.
class Growing {
 public:
  explicit Growing(const BudgetPtr& budget) : buffer_(budget, 0) {}

  void append(const void* bytes, size_t count) {
    if (size + count > buffer_.size()) buffer_.resize(2 * (size + count));
    std::memcpy(buffer_.data() + size, bytes, count);
    size += count;
  }
  const uint8_t* data() const { return buffer_.as<uint8_t>(); }

  size_t size = 0;

 private:
  Buffer buffer_;
};

/// The entries of one leaf in a vector of rows.
class Entries {
 public:
  Entries(const Leaf& leaf, Input& input, uint64_t dataEnd, const BudgetPtr& budget)
      : pages(leaf, input, dataEnd, budget),
        repetitions(budget),
        definitions(budget),
        values(budget),
        levels_(budget, 2 * kLevelsRoom, Fill::zero) {}

  void open(const ChunkPlan& plan) {
    pages.open(plan);
    next_ = end_ = 0;
  }

  void clear() {
    repetitions.size = definitions.size = values.size = 0;
    pages.releaseTexts();
  }

  /// Passes over the entries before row `first`, and keeps those up to row `end`.
  bool load(uint64_t first, uint64_t end) {
    for (;;) {
      if (pages.left == 0) {
        if (pages.row == end && !pages.mayContinue()) return true;
        if (definitions.size == 0) pages.releaseTexts();
        if (!pages.nextPage(std::max(first, pages.row))) return false;
      }
      if (next_ == end_) decodeLevels();
      if (pages.row <= first) advance(first, false);
      if (next_ < end_) advance(end, true);
      if (next_ < end_) return true;
    }
  }

  LeafReader pages;
  Growing repetitions;
  Growing definitions;
  /// Of the entries that are not NULL.
  Growing values;

 private:
  static constexpr size_t kLevelsRoom = kVectorSize + Buffer::kSlack;

  void decodeLevels() {
    next_ = 0;
    end_ = std::min(pages.left, kVectorSize);
    if (pages.leaf.repetition > 0) pages.repetitions.decode(levels_.as<uint8_t>(), end_);
    if (pages.leaf.definition > 0) pages.definitions.decode(levels_.as<uint8_t>() + kLevelsRoom, end_);
    if (pages.row == 0 && *levels_.as<uint8_t>() != 0) corrupt("the first value does not begin a row");
  }

  /// Goes through the decoded levels until row `stop` would begin.
  void advance(uint64_t stop, bool keeps) {
    const uint8_t* repetition = levels_.as<uint8_t>() + next_;
    const uint8_t* definition = repetition + kLevelsRoom;
    const uint8_t full = pages.leaf.definition;
    uint64_t row = pages.row;
    uint32_t count = 0;
    uint32_t present = 0;
    for (const uint32_t most = end_ - next_; count < most; ++count) {
      const uint64_t begun = row + (repetition[count] == 0 ? 1 : 0);
      if (begun > stop) break;
      row = begun;
      present += definition[count] == full ? 1 : 0;
    }
    pages.row = row;
    pages.left -= count;
    next_ += count;
    if (!keeps) return present > 0 ? pages.values.skip(present) : void();
    repetitions.append(repetition, count);
    definitions.append(definition, count);
    values.append(pages.values.take(present), present * pages.leaf.width());
  }

  Buffer levels_;
  uint32_t next_ = 0;
  uint32_t end_ = 0;
};

/// The entries that give a field a slot: those that repeat no deeper than, and are defined as far as, the list above.
struct Context {
  bool admits(const Entries& entries, size_t index) const {
    return entries.repetitions.data()[index] <= repetition && entries.definitions.data()[index] >= definition;
  }

  uint8_t repetition = 0;
  uint8_t definition = 0;
};

/// The values of a field. Those that are NULL are zeros.
struct Slots {
  std::string_view at(size_t index) const {
    if (type == Type::str) return reinterpret_cast<const Text*>(values)[index].view();
    return {values + index * widthOf(type), widthOf(type)};
  }

  Type type;
  char* values;
  uint8_t* valid;
  size_t count = 0;
};

class NestedReader final : public ColumnReader {
 public:
  NestedReader(const Field& field, Input& input, uint64_t dataEnd, const BudgetPtr& budget)
      : field_(field), arena_(budget) {
    const auto addLeaves = [&](const auto& self, const Field& part) -> void {
      if (part.kind == Field::Kind::leaf) leaves_.emplace_back(part.leaf, input, dataEnd, budget);
      for (const Field& child : part.children) self(self, child);
    };
    addLeaves(addLeaves, field);
  }

  void open(const Planner& plan) override {
    for (current_ = 0; current_ < leaves_.size(); ++current_)
      leaves_[current_].open(plan(leaves_[current_].pages.leaf));
  }
  uint64_t pageOffset() const override { return leaves_[std::min(current_, leaves_.size() - 1)].pages.pageOffset(); }

  void begin(uint64_t firstRow, uint32_t count) override {
    first_ = firstRow;
    count_ = count;
    current_ = 0;
    arena_.reset();
    for (Entries& leaf : leaves_) leaf.clear();
  }

  bool load(Decoded& decoded) override {
    for (; current_ < leaves_.size(); ++current_) {
      if (!leaves_[current_].load(first_, first_ + count_)) return false;
    }
    size_t nextLeaf = 0;
    const Slots rows = pack(field_, {}, nextLeaf);
    expect(rows.count == count_);
    decoded = {rows.values, count_, nullptr, rows.valid};
    return true;
  }

 private:
  static void expect(bool isSound) {
    if (!isSound) corrupt("the levels of a nested column contradict each other");
  }

  /// Finds which of a field's slots are NULL, by its first leaf.
  Slots makeSlots(const Field& field, Context context, const Entries& entries) {
    Slots slots{field.type(), nullptr, reinterpret_cast<uint8_t*>(arena_.allocate(entries.definitions.size + 1))};
    for (size_t index = 0; index < entries.definitions.size; ++index) {
      slots.valid[slots.count] = entries.definitions.data()[index] >= field.definition ? 1 : 0;
      slots.count += context.admits(entries, index) ? 1 : 0;
    }
    slots.values = reinterpret_cast<char*>(arena_.allocate(slots.count * widthOf(slots.type) + Buffer::kSlack, 16));
    return slots;
  }

  Slots pack(const Field& field, Context context, size_t& nextLeaf) {
    const Entries& entries = leaves_[nextLeaf];
    const Slots slots = makeSlots(field, context, entries);
    if (field.kind == Field::Kind::leaf) {
      ++nextLeaf;
      const size_t width = widthOf(slots.type);
      const size_t present = std::count(slots.valid, slots.valid + slots.count, 1);
      expect(present * width == entries.values.size && slots.count <= UINT32_MAX);
      expand(width, entries.values.data(), slots.valid, slots.count, slots.values);
    } else if (field.kind == Field::Kind::list) {
      const Context inner{static_cast<uint8_t>(context.repetition + 1), static_cast<uint8_t>(field.definition + 1)};
      packLists(slots, pack(field.children[0], inner, nextLeaf), entries, context, inner);
    } else {
      std::vector<Slots> parts;
      for (const Field& child : field.children) {
        parts.push_back(pack(child, context, nextLeaf));
        expect(parts.back().count == slots.count);
      }
      packStructs(slots, parts);
    }
    return slots;
  }

  char* allocatePacked(size_t count, Type type, size_t textBytes) {
    const size_t size = PackedWriter::sizeFor(count, type, textBytes);
    if (size > kLongestValue) fail(ErrorCode::limit, "a value passes the limit of 1 GB");
    return reinterpret_cast<char*>(arena_.allocate(size));
  }

  static void append(PackedWriter& writer, const Slots& slots, size_t index) {
    if (slots.valid[index])
      writer.append(slots.at(index));
    else
      writer.appendNull();
  }

  Text packList(const Slots& elements, size_t first, size_t count) {
    if (count == 0) return {};
    size_t textBytes = 0;
    for (size_t index = first; elements.type == Type::str && index < first + count; ++index)
      textBytes += elements.at(index).size();
    char* target = allocatePacked(count, elements.type, textBytes);
    if (elements.type != Type::str) {
      const size_t width = widthOf(elements.type);
      storeUnaligned(target, static_cast<uint32_t>(count));
      std::memcpy(target + 4, elements.valid + first, count);
      std::memcpy(target + 4 + count, elements.values + first * width, count * width);
      return Text::of(target, 4 + count + count * width);
    }
    PackedWriter writer(target, count, Type::str);
    for (size_t index = first; index < first + count; ++index) append(writer, elements, index);
    return writer.finish();
  }

  void packLists(const Slots& lists, const Slots& elements, const Entries& entries, Context outer, Context inner) {
    auto* out = reinterpret_cast<Text*>(lists.values);
    size_t begun = 0;
    size_t first = 0;
    size_t end = 0;
    for (size_t index = 0; index < entries.definitions.size; ++index) {
      if (outer.admits(entries, index)) {
        if (begun++ > 0) *out++ = packList(elements, first, end - first);
        first = end;
      }
      end += inner.admits(entries, index) ? 1 : 0;
    }
    if (begun > 0) *out = packList(elements, first, end - first);
  }

  void packStructs(const Slots& structs, const std::vector<Slots>& parts) {
    auto* out = reinterpret_cast<Text*>(structs.values);
    for (size_t index = 0; index < structs.count; ++index) {
      out[index] = {};
      if (!structs.valid[index]) continue;
      size_t bytes = 0;
      for (const Slots& part : parts) bytes += part.at(index).size();
      PackedWriter writer(allocatePacked(parts.size(), Type::str, bytes), parts.size(), Type::str);
      for (const Slots& part : parts) append(writer, part, index);
      out[index] = writer.finish();
    }
  }

  const Field& field_;
  std::deque<Entries> leaves_;
  Arena arena_;
  size_t current_ = 0;
  uint64_t first_ = 0;
  uint32_t count_ = 0;
};

}  // namespace

std::unique_ptr<ColumnReader> readerOfNested(const Field& field, Input& input, uint64_t dataEnd,
                                             const BudgetPtr& budget) {
  return std::make_unique<NestedReader>(field, input, dataEnd, budget);
}

}  // namespace morsel::parquet
