// Reads a Parquet file that lies in memory, with no Node.js. docs/parquet.md says how to build it with libFuzzer.

#include <array>

#include "formats/parquet/column_reader.h"
#include "formats/parquet/group_plan.h"

namespace morsel::parquet {
namespace {

constexpr uint64_t kMostRows = 4 * kVectorSize;
constexpr int kDeepest = 64;

class BytesInput final : public Input {
 public:
  explicit BytesInput(std::string_view bytes) : bytes_(bytes) {}

  std::optional<size_t> read(uint64_t offset, std::span<char> target) override {
    return bytes_.copy(target.data(), target.size(), std::min<uint64_t>(offset, bytes_.size()));
  }

 private:
  std::string_view bytes_;
};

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
    while (std::ssize(field.children) < element.children) field.children.push_back(take(definition, repetition, depth + 1));
    if (field.kind == Field::Kind::leaf) field.leaf = leafOf(element, definition, repetition);
    if (!isRepeated) return field;
    return {.kind = Field::Kind::list, .definition = static_cast<uint8_t>(definition - 1), .children = {field}};
  }

 private:
  Leaf leafOf(const SchemaElement& element, uint8_t definition, uint8_t repetition) {
    constexpr Type kTypes[] = {Type::boolean, Type::i32, Type::i64, Type::i64, Type::f32, Type::f64, Type::str, Type::str};
    if (element.type < 0 || element.type >= std::ssize(kTypes)) corrupt("a broken leaf");
    Leaf leaf{.index = leaves_++,
              .physical = static_cast<PhysicalType>(element.type),
              .typeLength = static_cast<uint32_t>(std::clamp<int64_t>(element.typeLength, 1, INT32_MAX)),
              .definition = definition,
              .repetition = repetition,
              .type = kTypes[element.type],
              .cutsNanoseconds = true,
              .isOrdered = true};
    if (leaf.physical == PhysicalType::int96) leaf.conversion = Conversion::int96;
    if (leaf.type != Type::str) return leaf;
    leaf.conversion = element.precision > 0 ? Conversion::bigEndian : element.convertedType == 0 ? Conversion::text : Conversion::bytes;
    if (leaf.conversion == Conversion::bigEndian) leaf.type = element.precision > 18 ? Type::i128 : Type::i64;
    return leaf;
  }

  const std::vector<SchemaElement>& schema_;
  size_t next_ = 1;
  size_t leaves_ = 0;
};

/// Leaves out every other vector where it `skips`.
void readRows(ColumnReader& reader, const GroupPlan& plan, size_t width, bool skips, const BudgetPtr& budget) {
  const Buffer values(budget, kVectorSize * width);
  std::array<uint8_t, kVectorSize + Buffer::kSlack> valid;
  const uint64_t step = skips ? 97 : kVectorSize;
  reader.open([&](const Leaf& leaf) { return plan.chunkPlan(leaf.index); });
  for (const RowRange range : plan.rows()) {
    for (uint64_t first = range.begin; first < std::min(range.end, kMostRows); first += skips ? 2 * step : step) {
      const uint32_t count = std::min(range.end - first, step);
      Decoded decoded;
      reader.begin(first, count);
      if (reader.load(decoded)) decoded.copy(width, nullptr, count, values.data(), valid.data());
    }
  }
}

void readField(const Footer& footer, const Field& field, Input& input, bool skips) {
  const auto budget = std::make_shared<Budget>(size_t{64} << 20);
  Request request{footer};
  if (skips && field.kind == Field::Kind::leaf) {
    request.leaves = {field.leaf.index};
    request.tests = {{&field.leaf, Test::Operator::in, {field.type() == Type::str ? Scalar{.text = "Hello"} : Scalar{.integer = 1}}}};
  }
  const auto reader = ColumnReader::of(field, nullptr, input, footer.dataEnd, budget);
  for (size_t group = 0; group < footer.groupCount(); ++group) {
    GroupPlan plan(request, group, budget);
    if (request.mayPass(group) && plan.make(input)) readRows(*reader, plan, widthOf(field.type()), skips, budget);
  }
}

void readFile(std::string_view file) {
  if (file.size() < 8) return;
  const size_t length = loadUnaligned<uint32_t>(&file[file.size() - 8]);
  if (length > file.size() - 8) return;
  const size_t start = file.size() - 8 - length;
  const Footer footer(std::string(file.substr(start, length)), start, "input");
  BytesInput input(file);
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
