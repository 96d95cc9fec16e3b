// Imports an Arrow array whose type, lengths and buffers all come from the input, and follows every value that it
// gives.

#include <fuzzer/FuzzedDataProvider.h>

#include "arrow/array_reader.h"
#include "check.h"
#include "programs.h"
#include "runtime/packed.h"
#include "runtime/text/utf8.h"

using namespace morsel;
using namespace morsel::test;

namespace {

constexpr int kDeepest = 4;
constexpr size_t kMostRows = 300;
constexpr size_t kMemoryLimit = size_t{2} << 20;

struct Form {
  std::string_view format;
  const char* machine;
  int buffers = 2;
};

// clang-format off
constexpr Form kIndexes[] = {
    {"s", "i32"}, {"i", "i32"}, {"l", "i64"}, {"c", "i32"}, {"C", "i32"}, {"S", "i32"}, {"I", "i64"}, {"L", "i128"}};
constexpr Form kLeaves[] = {
    {"n", "i32", 0}, {"b", "bool"}, {"e", "f32"}, {"f", "f32"}, {"g", "f64"},
    {"d:9,2,32", "i64"}, {"d:18,2,64", "i64"}, {"d:4,0,128", "i64"}, {"d:38,2,128", "i128"}, {"d:20,2,256", "i128"},
    {"tdD", "i32"}, {"tdm", "i32"}, {"tts", "i64"}, {"ttm", "i64"}, {"ttu", "i64"}, {"ttn", "i64"},
    {"tss:", "i64"}, {"tsm:UTC", "i64"}, {"tsn:", "i64"},
    {"tDs", "i128"}, {"tDn", "i128"}, {"tiM", "i128"}, {"tiD", "i128"}, {"tin", "i128"},
    {"u", "str", 3}, {"U", "str", 3}, {"z", "str", 3}, {"Z", "str", 3}, {"vu", "str", 5}, {"vz", "str", 4},
    {"w:0", "str"}, {"w:3", "str"}, {"w:13", "str"}};
constexpr Form kLists[] = {
    {"+l", "str"}, {"+L", "str"}, {"+vl", "str", 3}, {"+vL", "str", 3}, {"+w:0", "str", 1}, {"+w:2", "str", 1}};
// clang-format on

/// A field as src/sources/arrow/schema.ts would describe it, and an array that may not fit it.
struct Column {
  Spec field;
  Owned<ArrowArray> array;
};

class ColumnMaker {
 public:
  explicit ColumnMaker(FuzzedDataProvider& input) : input_(input) {}

  Column any(int depth) {
    switch (input_.ConsumeIntegralInRange(0, depth < kDeepest ? 7 : 2)) {
      case 0:
        return make(input_.PickValueInArray(kIndexes), {});
      case 3:
        return make(input_.PickValueInArray(kLists), several(1, depth));
      case 4:
        return make({"+s", "str", 1}, several(input_.ConsumeIntegralInRange(0, 3), depth));
      case 5:
        return map(depth);
      case 6:
        return runs(depth);
      case 7:
        return make(input_.PickValueInArray(kIndexes), {}, any(depth + 1));
      default:
        return make(input_.PickValueInArray(kLeaves), {});
    }
  }

 private:
  std::vector<Column> several(int count, int depth) {
    std::vector<Column> columns;
    while (std::ssize(columns) < count) columns.push_back(any(depth + 1));
    return columns;
  }

  Column map(int depth) {
    std::vector<Column> entries;
    entries.push_back(make({"+s", "str", 1}, several(2, depth)));
    return make({"+m", "str"}, std::move(entries));
  }

  Column runs(int depth) {
    std::vector<Column> children;
    children.push_back(make(kIndexes[input_.ConsumeIntegralInRange(0, 2)], {}));
    children.push_back(any(depth + 1));
    const std::string machine = children[1].field["type"].text();
    return make({"+r", machine.c_str(), 0}, std::move(children));
  }

  Column make(Form form, std::vector<Column> children, Column dictionary = {}) {
    const bool isWild = input_.ConsumeIntegral<uint8_t>() == UINT8_MAX;
    ArrayParts parts{.length = isWild ? input_.ConsumeIntegral<int64_t>() : input_.ConsumeIntegralInRange(0, 20),
                     .nullCount = input_.ConsumeIntegralInRange(0, 2) % 2,
                     .dictionary = std::move(dictionary.array)};
    while (std::ssize(parts.buffers) < form.buffers) parts.buffers.push_back(buffer());
    std::vector<Spec> fields;
    for (Column& child : children) {
      fields.push_back(child.field);
      parts.children.push_back(std::move(child.array));
    }
    return {record({{"format", form.format},
                    {"name", "name"},
                    {"type", dictionary.field.isNull() ? Literal(form.machine) : Literal(dictionary.field["type"])},
                    {"children", Spec::ofList(std::move(fields))},
                    {"dictionary", dictionary.field}}),
            exportArray(std::move(parts))};
  }

  /// Of its exact size. Widening each byte makes offsets and indexes that are often sound.
  ArrowBuffer buffer() {
    const size_t width = size_t{1} << input_.ConsumeIntegralInRange(0, 3);
    const std::vector<uint8_t> values = input_.ConsumeBytes<uint8_t>(input_.ConsumeIntegralInRange(0, 80));
    if (values.empty()) return {};
    const auto bytes = std::make_shared<std::vector<uint8_t>>(values.size() * width);
    for (size_t index = 0; index < values.size(); ++index) (*bytes)[index * width] = values[index];
    return {bytes->data(), bytes->size(), bytes};
  }

  FuzzedDataProvider& input_;
};

/// Checks a value as thoroughly as later operators trust it.
void follow(const ArrowField& field, std::string_view bytes) {
  if (field.dictionary) return follow(*field.dictionary, bytes);
  if (field.format == "+r") return follow(field.children[1], bytes);
  // A copy of the exact size shows reads past the value.
  const std::vector<char> copy(bytes.begin(), bytes.end());
  if (field.format.find_first_of("uU") == field.format.size() - 1 && field.type == Type::str) CHECK(isUtf8(bytes));
  if (!field.format.starts_with('+')) return;
  const Packed packed({copy.data(), copy.size()});
  const bool isStruct = field.format == "+s";
  if (isStruct) CHECK(packed.count() == field.children.size());
  for (uint32_t index = 0; index < std::min<size_t>(packed.count(), kMostRows); ++index) {
    const ArrowField& child = field.children[isStruct ? index : 0];
    if (packed.valid(index)) follow(child, packed.element(index, isStruct ? Type::str : child.type));
  }
}

void importAny(FuzzedDataProvider& input) {
  ImportContext context{std::make_shared<Budget>(kMemoryLimit), input.ConsumeBool(), input.ConsumeBool()};
  const Column column = ColumnMaker(input).any(0);
  const ArrowField field(column.field);
  const Owned<ArrowSchema> schema = exportSchema(field);
  const ReaderPtr reader = makeReader({*schema, *column.array, field, context});
  const size_t first = input.ConsumeIntegralInRange<size_t>(0, reader->length());
  const size_t count = std::min(reader->length() - first, kMostRows);
  if (count == 0) return;

  Arena arena(context.budget);
  std::vector<std::byte> values(count * widthOf(field.type));
  std::vector<uint8_t> valid(count);
  reader->readOrBlame(first, count, values.data(), valid.data(), arena,
                      [](const Failure& failure, auto) { throw failure; });
  for (size_t row = 0; row < count && field.type == Type::str; ++row) {
    const Text& text = reinterpret_cast<const Text*>(values.data())[row];
    if (valid[row])
      follow(field, text.view());
    else
      CHECK(text.size() == 0);
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  FuzzedDataProvider input(data, size);
  try {
    importAny(input);
  } catch (const Failure& failure) {
    if (failure.code == ErrorCode::internal) throw;
  }
  return 0;
}
