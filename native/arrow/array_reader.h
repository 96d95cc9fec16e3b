#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "arrow/c_data.h"
#include "memory/arena.h"
#include "runtime/failure.h"
#include "runtime/text.h"

namespace morsel {

class ArrayReader;
using ReaderPtr = std::shared_ptr<const ArrayReader>;

/** The entries of a dictionary, converted and checked. */
struct DictionaryEntries {
  const std::byte* values = nullptr;
  const uint8_t* valid = nullptr;
  size_t count = 0;
  std::shared_ptr<const void> owner;
};

/** What the readers of one table share while they are made. */
struct ImportContext {
  struct Dictionary {
    const ArrowArray* array = nullptr;
    DictionaryEntries entries;
  };

  BudgetPtr budget;
  /** Whether someone else can write to the buffers. */
  bool mayChange = false;
  /** Whether nanoseconds are rounded down to microseconds, and not refused. */
  bool truncatesNanoseconds = false;
  /** The latest of each field, since the batches of a table mostly share theirs. */
  std::map<const ArrowSchema*, Dictionary> dictionaries;
  /** For the fields whose dictionaries come apart from their arrays. */
  std::map<const ArrowField*, DictionaryEntries> supplied;
};

/** An array, and what is needed to read it. The array must outlive its reader. */
struct ArraySource {
  const ArrowSchema& schema;
  const ArrowArray& array;
  /** Says which machine types are wanted. */
  const ArrowField& field;
  ImportContext& context;

  std::string_view format() const { return schema.format; }
  /** Fails unless the array has this child, with at least so many values. */
  ArraySource child(size_t index, size_t length) const;
  /** Fails unless the array has this buffer, with at least so many bytes. */
  std::string_view buffer(size_t index, size_t bytes) const;
  /** Where the array ends in its buffers. */
  size_t end() const { return static_cast<size_t>(array.offset + array.length); }
};

/**
 * Turns an Arrow array into machine values. Sizes are checked as it is made. Offsets, indexes and values are checked as
 * they are read, and are read only once, so memory that changes meanwhile cannot lead it astray. Thread-safe.
 */
class ArrayReader {
 public:
  explicit ArrayReader(const ArraySource& source);
  virtual ~ArrayReader() = default;

  Type type() const { return type_; }
  size_t length() const { return length_; }

  /**
   * Reads rows that lie within the array. `valid` comes with a 1 for each row that is wanted, and leaves with a 1 for
   * each of those that is not NULL. The other rows get zeros. `values` may lie at any alignment, unless it holds text.
   */
  void read(size_t first, size_t count, void* values, uint8_t* valid, Arena& arena) const;
  void readValidity(size_t first, size_t count, uint8_t* valid) const;
  /**
   * Reads every one of the rows. On a failure it calls `blame(failure, row)`, which throws, with the first row at fault
   * if there is one. It finds that by reading the rows again one by one, which spares readers from knowing their place.
   */
  template <class Blame>
  void readOrBlame(size_t first, size_t count, void* values, uint8_t* valid, Arena& arena, Blame blame) const {
    try {
      read(first, count, values, static_cast<uint8_t*>(std::memset(valid, 1, count)), arena);
    } catch (const Failure& failure) {
      if (failure.code == ErrorCode::outOfMemory) throw;
      for (size_t row = first; row < first + count; ++row) {
        try {
          read(row, 1, values, &(*valid = 1), arena);
        } catch (const Failure& rowFailure) {
          blame(rowFailure, std::optional<uint64_t>(row));
        }
      }
      blame(failure, std::optional<uint64_t>());
    }
  }

 protected:
  /** `position` counts from the start of the buffers. */
  virtual void convert(size_t position, size_t count, std::byte* values, uint8_t* valid, Arena& arena) const = 0;

 private:
  Type type_;
  size_t offset_;
  size_t length_;
  const uint8_t* validity_ = nullptr;
};

ReaderPtr makeReader(const ArraySource& source);
ReaderPtr makeFixedReader(const ArraySource& source);
ReaderPtr makeTextReader(const ArraySource& source);
ReaderPtr makeNestedReader(const ArraySource& source);
ReaderPtr makeDictionaryReader(const ArraySource& source);

[[noreturn]] void failMalformed(const std::string& problem);
/** Fails if a value would be longer than the engine allows. */
void expectValueFits(size_t bytes);

/** A load that the compiler may not repeat after the value has been checked. */
template <class T>
T loadOnce(const void* address) {
  T value = loadUnaligned<T>(address);
  asm("" : "+r"(value));
  return value;
}

/** Where each value of a text or list array lies in what it points into. */
class Offsets {
 public:
  struct Span {
    size_t begin, size;
  };

  /** `width` is that of an offset in buffer 1; or 0 where every value has `fixedSize` and there is no such buffer. */
  Offsets(const ArraySource& source, size_t width, size_t fixedSize);

  /** Fails unless the span ends at `limit` or before. */
  Span at(size_t position, size_t limit) const {
    const uint64_t begin = load(position);
    const uint64_t end = load(position + 1);
    if (begin > end || end > limit) failSpan(begin, end, limit);
    return {begin, end - begin};
  }

 private:
  uint64_t load(size_t position) const {
    if (width_ == sizeof(int32_t)) return loadOnce<int32_t>(offsets_ + position * sizeof(int32_t));
    return width_ == 0 ? position * fixedSize_ : loadOnce<int64_t>(offsets_ + position * sizeof(int64_t));
  }
  [[noreturn]] static void failSpan(uint64_t begin, uint64_t end, size_t limit);

  const char* offsets_ = nullptr;
  size_t width_;
  size_t fixedSize_;
};

}  // namespace morsel
