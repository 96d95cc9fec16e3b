#include "formats/parquet/file.h"

#include <algorithm>

#include "formats/parquet/fault.h"
#include "runtime/execution.h"

namespace morsel::parquet {
namespace {

constexpr size_t kGroupsPlannedAhead = 16;

void addLeaves(const Field& field, std::vector<size_t>& leaves) {
  if (field.kind == Field::Kind::leaf) leaves.push_back(field.leaf.index);
  for (const Field& child : field.children) addLeaves(child, leaves);
}

}  // namespace

File::File(std::shared_ptr<const Footer> fileFooter, const Spec& spec)
    : FileState(spec["origin"]),
      footer(std::move(fileFooter)),
      isRemote(spec["isRemote"].flag()),
      firstGroup(spec["firstGroup"].size()),
      endGroup(spec["endGroup"].size()) {
  for (const Spec& column : spec["columns"].items()) {
    fields.push_back(column.isNull() ? std::nullopt : std::optional(Field::of(column["field"])));
    if (fields.back()) fields.back()->name = column["name"].text();
  }
  if (!spec["sample"].isNull()) {
    for (const Spec& part : spec["sample"].items()) sample_.push_back({part["group"].size(), {0, part["rows"].size()}});
    pieceCount_ = sample_.size();
    return;
  }
  for (size_t group = firstGroup; group < endGroup; ++group) {
    firstPieces_.push_back(pieceCount_);
    pieceCount_ += piecesIn(group);
  }
  if (pieceCount_ == endGroup - firstGroup) firstPieces_ = {};
}

uint64_t File::piecesIn(size_t group) const {
  return isRemote ? 1 : std::max<uint64_t>((footer->groupRows[group] + kPieceUnits - 1) / kPieceUnits, 1);
}

Extent File::extent() const { return {.units = pieceCount_ * kPieceUnits, .granule = kPieceUnits}; }

Piece File::pieceAt(uint64_t unit) const {
  const uint64_t piece = unit / kPieceUnits;
  if (!sample_.empty()) return sample_[piece];
  if (firstPieces_.empty()) return {firstGroup + piece, {0, footer->groupRows[firstGroup + piece]}};
  const size_t place = std::ranges::upper_bound(firstPieces_, piece) - firstPieces_.begin() - 1;
  const size_t group = firstGroup + place;
  const uint64_t rows = footer->groupRows[group];
  const uint64_t begin = (piece - firstPieces_[place]) * kPieceUnits;
  return {group, {begin, std::min(begin + kPieceUnits, rows)}};
}

Pass::Pass(File& file, Execution& execution, const Spec& options)
    : file_(file), budget_(execution.budget()), request_{*file.footer}, nextAhead_(file.firstGroup) {
  for (const std::optional<Field>& field : file.fields) {
    if (field) addLeaves(*field, request_.leaves);
  }
  for (const Spec& spec : options["tests"].items()) {
    const std::optional<Field>& field = file.fields[spec["column"].size()];
    if (!field || field->kind != Field::Kind::leaf) continue;
    Test& test = request_.tests.emplace_back(Test{&field->leaf, static_cast<Test::Operator>(spec["operator"].size())});
    for (const Spec& value : spec["values"].items()) {
      const std::byte* argument = execution.arguments() + value["argument"].size() * Execution::kArgumentWidth;
      test.values.push_back(Scalar::of(value["type"].type(), argument));
    }
  }
  if (!request_.leaves.empty()) input_ = file.origin.open(execution);
}

bool Pass::make(GroupPlan& plan) {
  try {
    return !input_ || plan.make(*input_);
  } catch (const Failure& failure) {
    const std::string group = std::to_string(plan.group());
    throw placed(failure, file_.origin.path(), "the indexes of row group " + group, {{"rowGroup", group}});
  }
}

std::shared_ptr<const GroupPlan> Pass::plan(size_t group) {
  if (!file_.isRemote) {
    auto plan = std::make_shared<GroupPlan>(request_, group, budget_);
    return make(*plan) ? plan : nullptr;
  }
  const std::lock_guard lock(mutex_);
  // Only a pass that starts again comes to a row group that it has left.
  if (group < nextAhead_) ahead_.try_emplace(group, std::make_shared<GroupPlan>(request_, group, budget_));
  for (; nextAhead_ < file_.endGroup && (nextAhead_ <= group || ahead_.size() < kGroupsPlannedAhead); ++nextAhead_) {
    if (mayPass(nextAhead_)) ahead_.emplace(nextAhead_, std::make_shared<GroupPlan>(request_, nextAhead_, budget_));
  }
  bool isMade = false;
  for (const auto& [index, plan] : ahead_) isMade |= make(*plan) && index == group;
  return isMade ? std::move(ahead_.extract(group).mapped()) : nullptr;
}

}  // namespace morsel::parquet
