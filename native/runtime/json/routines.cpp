#include "runtime/json/path.h"

namespace morsel {
namespace {

using Kind = JsonNode::Kind;

/** Describes a value as the machine bytes of a result. False stands for NULL. */
using Describe = bool (*)(const JsonNode&, ByteRun&);

bool asJson(const JsonNode& node, ByteRun& output) {
  printJson(output, node);
  return true;
}

bool asText(const JsonNode& node, ByteRun& output) {
  if (node.kind == Kind::string)
    output.append(node.text);
  else
    printJson(output, node);
  return node.kind != Kind::null;
}

bool asType(const JsonNode& node, ByteRun& output) {
  constexpr std::string_view kNames[] = {"NULL", "BOOLEAN", "", "VARCHAR", "ARRAY", "OBJECT"};
  output.append(node.kind == Kind::number ? jsonNumberType(node.text) : kNames[static_cast<size_t>(node.kind)]);
  return true;
}

bool asLength(const JsonNode& node, ByteRun& output) {
  storeUnaligned(output.extend(sizeof(int128)), int128{arrayLength(node)});
  return true;
}

bool asKeys(const JsonNode& node, ByteRun& output) {
  if (node.kind != Kind::object) return true;
  uint32_t count = 0;
  size_t bytes = 0;
  for (const JsonNode* key = node.begin(); key != node.end(); key = key[1].end(), ++count) bytes += key->text.size();
  PackedWriter keys(output.extend(PackedWriter::sizeFor(count, Type::str, bytes)), count, Type::str);
  for (const JsonNode* key = node.begin(); key != node.end(); key = key[1].end()) keys.append(key->text);
  return true;
}

Describe describerOf(std::string_view name) {
  if (name == "json") return asJson;
  if (name == "text") return asText;
  if (name == "type") return asType;
  return name == "length" ? asLength : asKeys;
}

/**
 * From a document and a path to a description of what lies there, and its validity. With the option `all`, the result
 * is a list with an element of the given `type` for each match.
 */
class Query : public Routine {
 public:
  explicit Query(Call& call)
      : describe_(describerOf(call.options()["result"].text())),
        all_(call.options()["all"].flag()),
        document_(call.budget()),
        matches_(call.budget()),
        bytes_(call.budget()),
        list_(call, call.options()["type"].type()) {}

  Flow run(Call& call) override {
    const ElementOutput output(call, 0, call.count);
    auto* valid = call.output<uint8_t>(1);
    std::fill_n(valid, call.count, 0);
    forEachRow(call, [&](uint32_t row) {
      usePath(inputBytes(call, 1, row));
      path_.find(document_.parse(inputBytes(call, 0, row)), matches_);
      if (all_) {
        for (const JsonNode* match : matches_) describe(*match) ? list_.add(bytes_.view()) : list_.addNull();
        output.set(row, list_.finishBytes());
      } else if (!matches_.empty() && describe(*matches_[0])) {
        output.set(row, output.type() == Type::str ? call.copyText(bytes_.view()).view() : bytes_.view());
      } else {
        return;
      }
      valid[row] = 1;
    });
    return Flow::next;
  }

 private:
  void usePath(std::string_view text) {
    if (text == path_.text()) return;
    path_ = JsonPath(text);
    if (!all_ && path_.hasWildcard())
      fail(ErrorCode::input, "A JSON path with a wildcard must be a single constant, because its result is a list");
  }

  bool describe(const JsonNode& node) {
    bytes_.clear();
    return describe_(node, bytes_);
  }

  Describe describe_;
  bool all_;
  JsonDocument document_;
  JsonPath path_;
  BudgetVector<const JsonNode*> matches_;
  ByteRun bytes_;
  ListBuilder list_;
};
const RoutineKind<Query> query("json.query");

const VectorFunction valid("json.valid", [](Call& call) {
  JsonDocument document(call.budget());
  mapRows<uint8_t, Text>(call, [&](const Text& text) { return document.tryParse(text.view()) != nullptr; });
});

template <class In, class Print>
void printRows(Call& call, Print print) {
  ByteRun output(call.budget());
  mapRows<Text, In>(call, [&](const In& value) {
    output.clear();
    print(output, value);
    return call.copyText(output.view());
  });
}

const VectorFunction printString("json.print_string", [](Call& call) {
  printRows<Text>(call, [](ByteRun& output, const Text& text) { printJsonString(output, text.view()); });
});

const VectorFunction printFloat("json.print_float", [](Call& call) { printRows<double>(call, printJsonFloat); });

}  // namespace
}  // namespace morsel
