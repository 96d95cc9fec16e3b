#include "formats/ipc/file.h"

#include <algorithm>
#include <array>

#include "addon/addon.h"

namespace morsel::ipc {
namespace {

constexpr uint64_t kSmallestMorsel = uint64_t{32} << 10;
constexpr uint64_t kLargestMorsel = uint64_t{8} << 20;

Placement::Kind kindNamed(std::string_view name) {
  static constexpr std::array<std::string_view, 10> kNames{"null", "bits",      "fixed",     "bytes",  "views",
                                                           "list", "listViews", "fixedList", "struct", "runs"};
  const auto* const found = std::ranges::find(kNames, name);
  if (found == kNames.end()) fail(ErrorCode::internal, "No Arrow layout is called " + std::string(name));
  return static_cast<Placement::Kind>(found - kNames.begin());
}

const Export kCreateIpcFile("createIpcFile", [](const Arguments& arguments) {
  return toHandle(arguments.Env(), std::make_shared<File>(toSpec(arguments[0])));
});

}  // namespace

Placement::Placement(const Spec& spec)
    : kind(kindNamed(spec["kind"].text())), width(spec["width"].size()), before(spec["before"]) {
  if (!spec["dictionary"].isNull()) dictionary = spec["dictionary"].size();
  for (const Spec& child : spec["children"].items()) children.emplace_back(child);
}

File::File(const Spec& spec)
    : FileState(spec["origin"]),
      whole(spec["whole"]),
      firstByte(spec["firstByte"].size()),
      endsInFooter(spec["endsInFooter"].flag()) {
  for (const Spec& column : spec["columns"].items()) {
    columns.push_back(column.isNull() ? std::nullopt : std::optional<Column>(column));
  }
  for (const Spec& dictionary : spec["dictionaries"].items()) {
    dictionaryPlaces[dictionary["id"].integer()] = dictionaries.size();
    dictionaries.emplace_back(dictionary);
  }
  for (const Spec& node : spec["columnNodes"].items()) columnNodes.push_back(node.size());
  if (spec["blocks"].isNull()) return;
  const std::string& bytes = spec["blocks"].text();
  blocks.emplace(bytes.size() / sizeof(Block));
  std::ranges::copy(bytes, reinterpret_cast<char*>(blocks->data()));
}

Extent File::extent() const {
  uint64_t units = Extent::kUnbounded;
  if (blocks) {
    units = 0;
    for (const Block& block : *blocks) units += block.size;
  } else if (const std::optional<uint64_t> size = origin.size()) {
    units = *size - std::min(firstByte, *size);
  }
  return {.units = units, .minimum = kSmallestMorsel, .maximum = kLargestMorsel, .ordered = true};
}

void File::failAt(const Failure& failure, uint64_t byte, const Column* column, std::optional<uint64_t> row) const {
  if (failure.code == ErrorCode::outOfMemory || failure.detail.contains("file")) throw failure;
  Failure::Detail detail{{"file", origin.path()}, {"byte", std::to_string(byte)}};
  std::string place = "'" + origin.path() + "', message at byte " + detail["byte"];
  if (row) place += ", row " + (detail["row"] = std::to_string(*row));
  if (column) place += ", column \"" + (detail["column"] = column->field.name) + "\"";
  fail(failure.code, "In " + place + ", " + failure.message + ".", std::move(detail));
}

}  // namespace morsel::ipc
