#include "formats/json/node.h"

namespace morsel::json {
namespace {

Node::Kind kindNamed(std::string_view name) {
  static constexpr std::string_view kNames[] = {"unread", "blank",  "boolean", "integer", "hugeInteger", "real",
                                                "parsed", "string", "json",    "list",    "map",         "object"};
  const auto* const found = std::ranges::find(kNames, name);
  if (found == std::end(kNames)) fail(ErrorCode::internal, "No JSON reading is called " + std::string(name));
  return static_cast<Node::Kind>(found - kNames);
}

}  // namespace

Node::Node(std::string_view name, const BudgetPtr& budget) : key(name, budget) {}

Node::Node(const Spec& plan, const BudgetPtr& budget)
    : kind(kindNamed(plan["kind"].text())), key(plan["key"].text(), budget), plan(&plan) {
  if (kind == Kind::unread) return;
  isGuessed = plan["isGuessed"].flag();
  position = plan["position"].size();
  if (const Type type = plan["machine"].type(); type != Type::str) width = widthOf(type);
  if (!plan["parser"].isNull()) parser = std::make_unique<csv::ValueParser>(plan["parser"]);
  if (kind < Kind::list) return;
  parts = std::make_unique<Parts>(budget);
  if (kind != Kind::object) {
    parts->item = std::make_unique<Node>(plan["item"], budget);
    return;
  }
  for (const Spec& member : plan["members"].items()) {
    Node& node = parts->members.add(member, budget);
    if (node.kind != Kind::unread) parts->fields.push_back(&node);
  }
}

}  // namespace morsel::json
