// Reads every column of a Parquet file: whole, and then with a filter and with gaps.

#include <array>

#include "formats/instructions.h"
#include "formats/parquet/column_reader.h"
#include "formats/parquet/group_plan.h"
#include "formats/parquet/survey.h"

namespace morsel::parquet {
namespace {

constexpr uint64_t kMostRows = 4 * kVectorSize;
constexpr int kDeepest = 64;

volatile char touched;

class BytesInput final : public Input {
 public:
  explicit BytesInput(std::string_view bytes) : bytes_(bytes) {}

  std::optional<size_t> read(uint64_t offset, std::span<char> target) override {
    return bytes_.copy(target.data(), target.size(), std::min<uint64_t>(offset, bytes_.size()));
  }

 private:
  std::string_view bytes_;
};

/// Stands in for src/sources/parquet/leaf-types.ts, and goes by less of an annotation.
std::pair<Conversion, Type> readingOf(const SchemaElement& element) {
  constexpr int64_t kUtf8 = 0, kInterval = 21, kMillis = 1, kNanos = 3;
  const auto physical = static_cast<PhysicalType>(element.type);
  const Type decimal = element.precision > 18 ? Type::i128 : Type::i64;
  const bool isFixed = physical == PhysicalType::fixedByteArray;
  if (physical == PhysicalType::boolean) return {Conversion::same, Type::boolean};
  if (physical == PhysicalType::int96) return {Conversion::int96, Type::i64};
  if (physical == PhysicalType::float32) return {Conversion::same, Type::f32};
  if (physical == PhysicalType::float64) return {Conversion::same, Type::f64};
  if (physical < PhysicalType::byteArray) {
    const bool isWide = physical == PhysicalType::int64;
    if (element.precision > 0) return {Conversion::same, decimal};
    if (element.unit == kMillis) return {Conversion::millis, Type::i64};
    if (element.unit == kNanos && isWide) return {Conversion::nanos, Type::i64};
    if (element.bitWidth > 0 && !element.flag) return {Conversion::unsignedInteger, isWide ? Type::i128 : Type::i64};
    return {Conversion::same, isWide ? Type::i64 : Type::i32};
  }
  if (element.precision > 0) return {Conversion::bigEndian, decimal};
  if (element.convertedType == kUtf8) return {Conversion::text, Type::str};
  if (isFixed && element.typeLength == 2) return {Conversion::float16, Type::f32};
  if (isFixed && element.typeLength == 16) return {Conversion::uuid, Type::i128};
  if (isFixed && element.typeLength == 12 && element.convertedType == kInterval)
    return {Conversion::interval, Type::i128};
  return {Conversion::bytes, Type::str};
}

/// Stands in for src/sources/parquet/schema.ts: groups are structs, and repeated fields are lists.
class FieldMaker {
 public:
  explicit FieldMaker(const Footer& footer) : schema_(footer.schema) {}

  bool isDone() const { return next_ == schema_.size(); }

  Field take(uint8_t definition, uint8_t repetition, int depth) {
    if (isDone() || depth > kDeepest) corrupt("a broken schema");
    const SchemaElement& element = schema_[next_++];
    const bool isRepeated = element.repetition == static_cast<int64_t>(Repetition::repeated);
    definition += element.repetition > 0 ? 1 : 0;
    repetition += isRepeated ? 1 : 0;
    Field field{.kind = element.children > 0 ? Field::Kind::structure : Field::Kind::leaf, .definition = definition};
    while (std::ssize(field.children) < element.children)
      field.children.push_back(take(definition, repetition, depth + 1));
    if (field.kind == Field::Kind::leaf) field.leaf = leafOf(element, definition, repetition);
    if (!isRepeated) return field;
    return {.kind = Field::Kind::list, .definition = static_cast<uint8_t>(definition - 1), .children = {field}};
  }

 private:
  Leaf leafOf(const SchemaElement& element, uint8_t definition, uint8_t repetition) {
    if (element.type < 0 || element.type > static_cast<int64_t>(PhysicalType::fixedByteArray)) corrupt("a broken leaf");
    const auto [conversion, type] = readingOf(element);
    return {.index = leaves_++,
            .physical = static_cast<PhysicalType>(element.type),
            .typeLength = static_cast<uint32_t>(std::clamp<int64_t>(element.typeLength, 1, INT32_MAX)),
            .definition = definition,
            .repetition = repetition,
            .conversion = conversion,
            .type = type,
            .isLimited = element.precision > 0 && type == Type::i64,
            .least = -999'999'999'999,
            .greatest = 999'999'999'999,
            .cutsNanoseconds = true,
            .isOrdered = conversion != Conversion::int96 && conversion != Conversion::interval};
  }

  const std::vector<SchemaElement>& schema_;
  size_t next_ = 1;
  size_t leaves_ = 0;
};

/// Leaves out every other vector where it `skips`.
void readRows(ColumnReader& reader, const GroupPlan& plan, Type type, bool skips, const BudgetPtr& budget) {
  const Buffer values(budget, kVectorSize * widthOf(type));
  std::array<uint8_t, kVectorSize + Buffer::kSlack> valid;
  const uint64_t step = skips ? 97 : kVectorSize;
  reader.open([&](const Leaf& leaf) { return plan.chunkPlan(leaf.index); });
  for (const RowRange range : plan.rows()) {
    for (uint64_t first = range.begin; first < std::min(range.end, kMostRows); first += skips ? 2 * step : step) {
      const uint32_t count = std::min(range.end - first, step);
      Decoded decoded;
      reader.begin(first, count);
      if (!reader.load(decoded)) continue;
      decoded.copy(widthOf(type), nullptr, count, values.data(), valid.data());
      for (const Text& text : std::span(values.as<Text>(), type == Type::str ? count : 0))
        if (text.size() > 0) touched = text.view().back();
    }
  }
}

void readField(const Footer& footer, const Field& field, Input& input, bool skips) {
  const auto budget = std::make_shared<Budget>(size_t{64} << 20);
  Request request{footer};
  if (skips && field.kind == Field::Kind::leaf) {
    request.leaves = {field.leaf.index};
    request.tests = {{&field.leaf,
                      Test::Operator::in,
                      {field.type() == Type::str ? Scalar{.text = "Hello"} : Scalar{.integer = 1}}}};
  }
  const auto reader = ColumnReader::of(field, nullptr, input, footer.dataEnd, budget);
  for (size_t group = 0; group < footer.groupCount(); ++group) {
    GroupPlan plan(request, group, budget);
    if (request.mayPass(group) && plan.make(input)) readRows(*reader, plan, field.type(), skips, budget);
    if (skips && group == 0 && field.kind == Field::Kind::leaf) countDistinct(footer, field, group, input, budget);
  }
}

void readFile(std::string_view file) {
  if (file.size() < 8) return;
  const size_t length = loadUnaligned<uint32_t>(&file[file.size() - 8]);
  if (length > file.size() - 8) return;
  const size_t start = file.size() - 8 - length;
  const Footer footer(std::string(file.substr(start, length)), start, "input");
  BytesInput input(file);
  instructionsInUse = file.size() % 2 == 0 ? widestInstructions() : Instructions::portable;
  for (FieldMaker maker(footer); !maker.isDone();) {
    const Field field = maker.take(0, 0, 1);
    for (const bool skips : {false, true}) readField(footer, field, input, skips);
  }
}

}  // namespace
}  // namespace morsel::parquet

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    morsel::parquet::readFile({reinterpret_cast<const char*>(data), size});
  } catch (const morsel::Failure& failure) {
    if (failure.code == morsel::ErrorCode::internal) throw;
  }
  return 0;
}
