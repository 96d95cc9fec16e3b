#pragma once

#include <memory>
#include <span>
#include <vector>

#include "formats/write/bytes.h"
#include "runtime/text.h"

namespace morsel::write {

/** One vector of rows that has left its pipeline: as columns of machine values, or already printed as lines. */
struct Rows {
  struct Column {
    const std::byte* values = nullptr;
    /** Null where no row is NULL. */
    const uint8_t* valid = nullptr;
    /** Where the source has a dictionary: equal texts have equal codes, among all rows with the same `coding`. */
    const int32_t* codes = nullptr;
    uint32_t coding = 0;
    /** Above every code. */
    uint32_t capacity = 0;
  };

  explicit Rows(ByteBuffer memory) : memory(std::move(memory)) {}

  /** Holds the columns, or is the lines. */
  ByteBuffer memory;
  std::vector<Column> columns;
  /** Where each line begins, and then where the last one ends. */
  Buffer lineStarts;
  uint32_t count = 0;
  /** Its memory, and that of the texts that it points at. */
  size_t bytes = 0;
};

struct Slice {
  std::shared_ptr<const Rows> rows;
  uint32_t begin;
  uint32_t end;

  uint32_t count() const { return end - begin; }
};

/** Rows of one file that are encoded together: a row group, a record batch or a block of lines. */
struct Group {
  std::vector<Slice> slices;
  size_t rowCount = 0;
  size_t bytes = 0;
};

/** What one job made of a group. A format adds what its metadata needs. */
struct Part {
  virtual ~Part() = default;
  Chunks chunks;
};
using Parts = std::span<const std::unique_ptr<Part>>;

/** Lays out one file. Its methods are called in the file's order, one at a time, and add its next bytes to `output`. */
class FileLayout {
 public:
  virtual ~FileLayout() = default;

  virtual void begin(Chunks& output) = 0;
  virtual void append(Parts parts, size_t rowCount, Chunks& output) = 0;
  virtual void end(Chunks& output) = 0;
};

/** A file format, with the columns and the options of one statement. */
class Format {
 public:
  virtual ~Format() = default;

  /** The jobs that a group is encoded by. */
  virtual size_t partCount() const = 0;
  /** Runs on many threads at once. */
  virtual std::unique_ptr<Part> encode(const Group& group, size_t part) const = 0;
  virtual std::unique_ptr<FileLayout> newFile() const = 0;
};

std::unique_ptr<Format> linesFormat(const Spec& spec, const BudgetPtr& budget);
std::unique_ptr<Format> parquetFormat(const Spec& spec, const BudgetPtr& budget);
std::unique_ptr<Format> arrowFormat(const Spec& spec, const BudgetPtr& budget);

}  // namespace morsel::write
