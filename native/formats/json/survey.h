#pragma once

#include <memory>
#include <vector>

#include "formats/csv/value_parser.h"
#include "formats/json/records.h"

namespace morsel::json {

/// Notes what records hold at each path, for src/sources/json/shape.ts to choose types by. It needs only bytes.
class Survey {
 public:
  /// Takes `SurveySettings` of src/sources/json/sample.ts.
  Survey(const Rules& rules, const Spec& settings, BudgetPtr budget);
  Survey(const Survey&) = delete;
  Survey& operator=(const Survey&) = delete;
  ~Survey();

  /// Goes on to the end of the stretch, its first fault, or until it has seen `mostRecords` in all.
  const Records& add(const Stretch& stretch, uint64_t mostRecords = UINT64_MAX);
  uint64_t recordCount() const { return recordCount_; }
  /// The bytes of those records.
  uint64_t recordBytes() const { return recordBytes_; }
  /// The `Shape` of the records, as JSON.
  std::string describe() const;

 private:
  struct Shape;
  struct Member;

  const char* absorb(Shape& shape, const char* at, uint32_t depth);
  const char* absorbString(Shape& shape, const char* at);
  const char* absorbNumber(Shape& shape, const char* at);
  const char* absorbObject(Shape& shape, const char* at, uint32_t depth);
  Member* memberOf(Shape& shape, std::string_view key);
  Shape& made(std::unique_ptr<Shape>& shape);
  static void print(ByteRun& output, const Shape& shape);

  const Rules& rules_;
  BudgetPtr budget_;
  /// The ways in which a string may spell a date or a time.
  std::vector<csv::ValueParser> spellings_;
  size_t mostKeys_;
  uint32_t deepest_;
  Scanner scanner_;
  Records records_;
  ByteRun scratch_;
  std::unique_ptr<Shape> root_;
  size_t shapeCount_ = 0;
  uint64_t recordCount_ = 0;
  uint64_t recordBytes_ = 0;
};

}  // namespace morsel::json
