#pragma once

#include "formats/csv/splitter.h"
#include "formats/csv/value_parser.h"
#include "runtime/call.h"

namespace morsel::csv {

/// Turns one column of a batch into a vector of values and a vector of validity.
class ColumnReader {
 public:
  /// Writes to the call's outputs `firstOutput` and the one after it.
  ColumnReader(const File& file, const Spec& spec, size_t firstOutput);

  /// Gives how many rows come before the first whose value does not fit. `scratch` has two entries for each row.
  uint32_t read(Call& call, const Batch& batch, uint32_t* scratch) const;
  /// The text of one value, without its quotes.
  std::string_view valueAt(const Batch& batch, uint32_t row) const;

  size_t index() const { return index_; }
  const ValueParser& parser() const { return parser_; }

 private:
  struct Span {
    uint32_t begin;
    uint32_t end;
    bool isQuoted;
  };

  /// `stripAll`, where there is nothing to strip but a pair of quotes and a carriage return.
  Fields unquoteAll(Fields fields, uint32_t* scratch, uint8_t* valid) const;
  Span strip(const Batch& batch, const Fields& fields, uint32_t row) const;
  bool isNull(const char* text, Span span) const;
  /// The values within the fields, with every NULL made empty.
  Fields stripAll(const Batch& batch, uint32_t* scratch, uint8_t* valid) const;
  void unescapeAll(Call& call, const Batch& batch, Text* values) const;
  bool seemsQuoted(const Fields& fields) const;
  uint32_t parseRest(Call& call, const Batch& batch, const Fields& fields) const;

  const Dialect& dialect_;
  const Kernels& kernels_;
  size_t index_;
  size_t firstOutput_;
  ValueParser parser_;
};

}  // namespace morsel::csv
