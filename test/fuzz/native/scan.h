// What the fuzzers of text formats share.
#pragma once

#include <fuzzer/FuzzedDataProvider.h>

#include "programs.h"

namespace morsel::test {

/// A way to spell one type's values: a `Reading` of src/sources/csv/readings.ts.
struct Spelling {
  const char* syntax;
  const char* machine;
  int digits = 0;
  int scale = 0;
  const char* point = ".";
  const char* grouping = "";
  const char* format = "";
  const char* dayFormat = "";

  Type type() const { return Literal(machine).type(); }
  Spec spec(bool isGuessed, size_t index = 0) const;
};

inline constexpr Spelling kSpellings[] = {
    {"varchar", "str"},
    {"integer", "i64", 18},
    {"double", "f64"},
    {"date", "i32"},
    {"timestamp", "i64"},
    {"timestamptz", "i64"},
    {"time", "i64"},
    {"boolean", "bool"},
    {"integer", "i32", 2},
    {"integer", "i128", 38},
    {"decimal", "i64", 9, 2},
    {"decimal", "i128", 38, 10},
    {"float", "f32"},
    {"interval", "i128"},
    {"uuid", "i128"},
    {"integer", "i64", 18, 0, ".", ","},
    {"double", "f64", 0, 0, ",", "\u00a0"},
    {.syntax = "date", .machine = "i32", .format = "%d %b %Y"},
    {.syntax = "timestamp", .machine = "i64", .format = "%m/%d/%Y %I:%M:%S %p", .dayFormat = "%m/%d/%Y"},
    {.syntax = "timestamptz", .machine = "i64", .format = "%Y%j %H%M%S.%f%z"},
};

/// The rows that a scan gave, and the error after them, if any.
struct Outcome {
  std::string rows;
  std::string error;
};

Outcome scan(std::string_view routine, StatePtr file, const std::vector<Type>& columns);
/// Ends the process unless the two are the same.
void expectSame(const Outcome& first, const Outcome& second);

}  // namespace morsel::test
