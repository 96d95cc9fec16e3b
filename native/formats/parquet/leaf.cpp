#include "formats/parquet/leaf.h"

#include "runtime/text.h"

namespace morsel::parquet {

Leaf Leaf::of(const Spec& spec) {
  Leaf leaf{
      .index = spec["index"].size(),
      .physical = static_cast<PhysicalType>(spec["physical"].size()),
      .typeLength = static_cast<uint32_t>(spec["typeLength"].size()),
      .definition = static_cast<uint8_t>(spec["definition"].size()),
      .repetition = static_cast<uint8_t>(spec["repetition"].size()),
      .conversion = static_cast<Conversion>(spec["conversion"].size()),
      .type = spec["machine"].type(),
      .isLimited = !spec["range"].isNull(),
      .cutsNanoseconds = spec["cutsNanoseconds"].flag(),
      .isOrdered = spec["isOrdered"].flag(),
  };
  if (leaf.isLimited) {
    leaf.least = spec["range"]["min"].wide();
    leaf.greatest = spec["range"]["max"].wide();
  }
  return leaf;
}

size_t Leaf::storedWidth() const {
  constexpr size_t kWidths[] = {1, 4, 8, 12, 4, 8, sizeof(Text)};
  return physical == PhysicalType::fixedByteArray ? typeLength : kWidths[static_cast<size_t>(physical)];
}

Field Field::of(const Spec& spec) {
  Field field{.definition = static_cast<uint8_t>(spec["definition"].size())};
  const std::string& kind = spec["kind"].text();
  if (kind == "leaf") {
    field.leaf = Leaf::of(spec);
    return field;
  }
  field.kind = kind == "list" ? Kind::list : Kind::structure;
  for (const Spec& child : spec["children"].items()) field.children.push_back(of(child));
  return field;
}

}  // namespace morsel::parquet
