#include "formats/parquet/text_codes.h"

#include <array>
#include <span>

#include "runtime/call.h"

namespace morsel::parquet {

TextCodes::TextCodes(uint32_t capacity, const BudgetPtr& budget) : table_(budget, capacity), heap_(budget) {
  std::fill_n(const_cast<Text*>(table_.entries()), capacity, Text{});
}

bool TextCodes::add(const Text* texts, size_t count) {
  const std::lock_guard lock(mutex_);
  for (const Text& text : std::span(texts, count)) {
    if (table_.find(text) != storage::EntryTable::kMissing) continue;
    if (table_.size() == table_.capacity()) return false;
    table_.add(copyInto(heap_, text));
  }
  return true;
}

const void* TextCodes::encode(const Text* texts, uint32_t count, void* codes) const {
  std::array<uint16_t, kVectorSize> missing;
  if (count > 0 && (size() == 0 || table_.findAll(texts, count, static_cast<int32_t*>(codes), missing.data()) > 0))
    failPromise("a text is not in the dictionary, though the footer says that all are");
  return codes;
}

void failPromise(const std::string& problem) { fail(ErrorCode::conversion, problem, {{"promise", "broken"}}); }

}  // namespace morsel::parquet
