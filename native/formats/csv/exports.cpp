// What src/sources/csv needs of the addon. Each function is documented where it is used.

#include <array>

#include "addon/addon.h"
#include "formats/csv/file.h"
#include "formats/csv/value_parser.h"
#include "formats/input_stream.h"

namespace morsel::csv {
namespace {

/// Whether the parser takes every line of `values`, and there is one that is not blank.
bool takesAll(const ValueParser& parser, std::string_view values) {
  std::array<std::byte, sizeof(int128)> ignored{};
  bool hasValue = false;
  while (!values.empty()) {
    const size_t length = std::min(values.find('\n'), values.size());
    const std::string_view value = trimSpaces(values.substr(0, length));
    if (!value.empty() && !parser.parse(value, ignored)) return false;
    hasValue |= !value.empty();
    values.remove_prefix(std::min(length + 1, values.size()));
  }
  return hasValue;
}

const Export createCsvFile("createCsvFile", [](const Arguments& arguments) {
  return toHandle(arguments.Env(), std::make_shared<File>(toSpec(arguments[0]), toSpec(arguments[1])));
});

const Export fittingCsvReadings("fittingCsvReadings", [](const Arguments& arguments) -> Napi::Value {
  const Spec readings = toSpec(arguments[0]);
  const std::vector<ValueParser> parsers(readings.items().begin(), readings.items().end());
  const Spec columns = toSpec(arguments[1]);
  Napi::Array result = Napi::Array::New(arguments.Env());
  for (const Spec& column : columns.items()) {
    Napi::Array fitting = Napi::Array::New(arguments.Env());
    for (uint32_t position = 0; position < parsers.size(); ++position) {
      if (takesAll(parsers[position], column.text())) fitting.Set(fitting.Length(), position);
    }
    result.Set(result.Length(), fitting);
  }
  return result;
});

const Export decodeHeadExport("decodeHead", [](const Arguments& arguments) -> Napi::Value {
  const std::string text = decodeHead(toSpec(arguments[0]).text(), InputFormat::of(toSpec(arguments[1])),
                                      toSpec(arguments[2]).size(), toSpec(arguments[3]).flag());
  return Napi::Buffer<char>::Copy(arguments.Env(), text.data(), text.size());
});

}  // namespace
}  // namespace morsel::csv
