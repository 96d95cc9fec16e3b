#include "formats/excerpt.h"
#include "formats/json/decoder_values.h"

namespace morsel::json {
namespace {

/// Rows are cleared this many at a time, just before they are written.
constexpr uint32_t kClearedRows = 64;
/// Deeper objects that are not read are checked without links.
constexpr uint32_t kDeepestLinked = 16;

void clearRows(std::span<const Column> columns, uint32_t first, uint32_t count) {
  for (const Column& column : columns) {
    std::memset(column.values + first * column.width, 0, count * column.width);
    std::memset(column.valid + first, 0, count);
  }
}

}  // namespace

Decoder::Decoder(const Rules& rules, const Spec& decoding, RowLog& skipped, const BudgetPtr& budget)
    : rules_(rules),
      skipped_(skipped),
      budget_(budget),
      root_(decoding["root"], budget),
      hasRecords_(decoding["hasRecords"].flag()),
      repeats_(static_cast<Repeats>(decoding["repeats"].integer())),
      records_(rules, scanner_),
      scratch_(budget),
      entries_(budget) {}

void Decoder::begin(const Stretch& stretch) {
  records_.begin(stretch);
  misfit_.reset();
  isDone_ = false;
}

uint32_t Decoder::read(std::span<const Column> columns, Arena& arena) {
  uint32_t row = 0;
  while (row < kVectorSize && !isDone_) {
    const char* const record = records_.next();
    isDone_ = record == nullptr;
    if (isDone_) break;
    if (row % kClearedRows == 0) clearRows(columns, row, kClearedRows);
    const char* const end = readRecord(record, columns, row, arena);
    const bool isSound = records_.close(misfit_ ? scanner_.value(record, 0) : end);
    if (isSound && !misfit_) [[likely]] {
      ++row;
      continue;
    }
    clearRows(columns, row, 1);
    skipIfAllowed(record, isSound);
    isDone_ = misfit_.has_value();
  }
  return row;
}

[[gnu::noinline]] void Decoder::skipIfAllowed(const char* record, bool isSound) {
  if (!isSound) misfit_.reset();
  // A wrong guess is the engine's fault and not the record's, so it is never a reason to skip one.
  if (!rules_.skipsBrokenRecords || records_.isBroken() || hasWrongGuess()) return;
  skipped_.add(records_.lineAt(record), misfit_ ? misfit_->problem() : "the text is not valid JSON in UTF-8");
  misfit_.reset();
}

const char* Decoder::readRecord(const char* at, std::span<const Column> columns, uint32_t row, Arena& arena) {
  if (!hasRecords_) {
    if (root_.kind == Node::Kind::unread) return skip(root_, at, 0);
    RowSink sink{columns[root_.position], row, arena};
    return readValue(root_, at, 0, sink);
  }
  if (*at != '{') return isNull(at) ? at + 4 : refuse(Misfit::Cause::notRecord, root_, at);
  return readMembers(root_, at, 0,
                     [&](Node& member, const char* value, bool isRepeated) __attribute__((always_inline)) {
                       RowSink sink{columns[member.position], row, arena};
                       if (isRepeated) [[unlikely]]
                         sink.clear();
                       return readValue(member, value, 1, sink);
                     });
}

[[gnu::noinline]] const char* Decoder::skipObject(Node& node, const char* at, uint32_t depth) {
  if (!node.parts) {
    if (spareNodes_ == 0 || depth > kDeepestLinked) return scanner_.value(at, depth);
    --spareNodes_;
    node.parts = std::make_unique<Node::Parts>(budget_);
  }
  // Once it has more keys than there is room for, it is a map, whose keys do not repeat.
  if (node.parts->item) return scanner_.value(at, depth);
  return readMembers(node, at, depth, [](Node&, const char* value, bool) { return value; });
}

[[gnu::noinline]] const char* Decoder::learnLink(Node& node, Links& links, const char* at, Node*& member) {
  Node::Parts& parts = *node.parts;
  const char* const item = &links == &parts.first ? skipBlanks(at + 1) : scanner_.nextItem(at, '}');
  if (!item) return nullptr;
  String written{};
  const char* const end = *item == '}' ? item + 1 : scanner_.member(item, written);
  if (!end) return nullptr;
  if (*item != '}') {
    const std::string_view key = written.text(scratch_);
    member = parts.members.find(key);
    if (!member && node.isGuessed) return refuse(Misfit::Cause::newKey, node, item, key);
    if (!member && spareNodes_ > 0) {
      --spareNodes_;
      member = &parts.members.add(key, budget_);
    }
    if (!member && !parts.item) parts.item = std::make_unique<Node>("", budget_);
    if (!member) member = parts.item.get();
  }
  if (const size_t length = end - at; length <= Link::kLongest) {
    Link& link = links[links[0].length > 0];
    link.member = member;
    link.length = length;
    link.ignored = length < simd::kWidth ? 0xFFFF >> length << length : 0;
    std::memcpy(link.bytes, at, Link::kLongest);
  }
  return end;
}

bool Decoder::settleRepeats(Node& node, const char* at) {
  Node::Parts& parts = *node.parts;
  if (parts.validity.size() < 2) return true;
  entries_.clear();
  for (size_t index = 0, begin = 0; index < parts.validity.size(); ++index) {
    const size_t end = loadUnaligned<uint32_t>(parts.ends.view().data() + index * 4);
    const std::string_view packed = parts.bytes.view().substr(begin, end - begin);
    entries_.push_back({Packed(packed).element(0, Type::str), packed});
    begin = end;
  }
  const auto placeOf = [](const Entry& entry) { return entry.packed.data(); };
  std::ranges::sort(entries_, [&](const Entry& left, const Entry& right) {
    const auto order = left.key <=> right.key;
    if (order != 0) return order < 0;
    return repeats_ == Repeats::last ? placeOf(left) > placeOf(right) : placeOf(left) < placeOf(right);
  });
  const auto repeated = std::ranges::adjacent_find(entries_, {}, &Entry::key);
  if (repeated == entries_.end()) return true;
  if (repeats_ == Repeats::refuse) {
    refuse(Misfit::Cause::repeatedKey, node, at, repeated->key);
    return false;
  }

  entries_.erase(std::ranges::unique(entries_, {}, &Entry::key).begin(), entries_.end());
  std::ranges::sort(entries_, {}, placeOf);
  const ByteRun old = std::exchange(parts.bytes, ByteRun(budget_));
  clearItems(parts);
  for (const Entry& entry : entries_) {
    parts.bytes.append(entry.packed);
    closeItem(parts, true, 0);
  }
  return true;
}

[[gnu::noinline]] std::nullptr_t Decoder::refuse(Misfit::Cause cause, const Node& node, const char* at,
                                                 std::string_view key) {
  misfit_ = {cause, &node, at, excerpt(key)};
  return nullptr;
}

std::string Decoder::Misfit::value() const { return excerpt({at, Scanner().value(at, 0)}); }

std::string Decoder::Misfit::problem() const {
  const Spec& plan = *node->plan;
  const std::string within = plan["path"].text().empty() ? "" : " in " + plan["path"].text();
  if (cause == Cause::newKey) return "the key \"" + key + "\"" + within + " was not in the sample";
  if (cause == Cause::repeatedKey) return "the key \"" + key + "\" is repeated" + within;
  if (cause == Cause::notRecord) return value() + within + " is not an object";
  if (!node->isGuessed) return value() + within + " cannot be read as " + plan["typeName"].text() + " unchanged";
  return value() + within + " does not fit " + plan["typeName"].text() + ", the type that a sample suggested";
}

std::string Decoder::Misfit::advice() const {
  if (cause == Cause::repeatedKey) return "Choose with duplicate_keys => 'first' or 'last'";
  if (cause == Cause::notRecord) return "Read each record as one value with records => false";
  if (!isWrongGuess()) return "Change the types or columns option";
  const std::string& column = (*node->plan)["column"].text();
  return column.empty() ? "Name the columns that you need with the columns option"
                        : "Name the type, as in types => {'" + column + "': 'JSON'}";
}

std::optional<Failure> Decoder::failure() const {
  if (!misfit_) return records_.isBroken() ? std::optional(records_.failure()) : std::nullopt;
  const std::string& column = (*misfit_->node->plan)["column"].text();
  Failure failure =
      records_.failureAt(ErrorCode::conversion, misfit_->at, misfit_->problem() + ". " + misfit_->advice());
  failure.detail.insert({{"column", column.empty() ? misfit_->key : column}, {"value", misfit_->value()}});
  return failure;
}

}  // namespace morsel::json
