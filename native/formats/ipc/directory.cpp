#include "formats/ipc/directory.h"

#include <array>

#include "runtime/execution.h"

namespace morsel::ipc {
namespace {

constexpr uint32_t kContinuation = UINT32_MAX;
constexpr uint32_t kLargestMetadata = uint32_t{64} << 20;

[[noreturn]] void failCutOff() { fail(ErrorCode::input, "the data is cut off"); }

}  // namespace

uint64_t Batch::rowAt(uint64_t unit) const {
  if (unit <= begin) return 0;
  if (unit >= end || message.codec() != Message::Codec::none) return message.rowCount();
  const auto row = static_cast<uint64_t>(uint128{unit - begin} * message.rowCount() / (end - begin));
  return row - row % kVectorSize;
}

Directory::Directory(File& file, Execution& execution)
    : file_(file),
      execution_(execution),
      input_(file.origin.open(execution)),
      dictionaries_(std::make_shared<Dictionaries>(file.dictionaries.size())),
      stores_(file.dictionaries.size()) {}

std::optional<std::shared_ptr<const Batch>> Directory::batchAt(uint64_t unit) {
  const std::lock_guard lock(mutex_);
  while (batchesEnd_ <= unit && !hasEnded_) {
    if (failure_) std::rethrow_exception(failure_);
    try {
      try {
        if (!advance()) return std::nullopt;
      } catch (const Failure& failure) {
        file_.failAt(failure, position());
      }
    } catch (...) {
      failure_ = std::current_exception();
    }
  }
  const auto found = batches_.upper_bound(unit);
  return found == batches_.end() ? nullptr : found->second.batch;
}

void Directory::release(const Batch& batch, uint64_t units) {
  const std::lock_guard lock(mutex_);
  uint64_t& unitsLeft = batches_.at(batch.end).unitsLeft;
  unitsLeft -= units;
  if (unitsLeft > 0) return;
  batches_.erase(batch.end);
  if (file_.blocks) return;
  input_->discardBefore(batches_.empty() ? position() - 1 : batches_.begin()->second.batch->message.start() - 1);
}

uint64_t Directory::position() const {
  return file_.blocks && number_ < file_.blocks->size() ? (*file_.blocks)[number_].offset : file_.firstByte + unit_;
}

uint64_t Directory::unitsAfterMessage() const {
  return file_.blocks ? unit_ + (*file_.blocks)[number_].size : message_->end() - file_.firstByte;
}

bool Directory::advance() {
  if (!message_ && !metadata_.data() && !readPrefix()) return false;
  if (hasEnded_) {
    file_.endAt(execution_, unit_);
    return true;
  }
  if (!message_ && !readMetadata()) return false;
  const uint64_t next = unitsAfterMessage();
  if (const std::optional<int64_t> id = message_->dictionaryId()) {
    const auto needed = file_.dictionaryPlaces.find(*id);
    if (needed != file_.dictionaryPlaces.end() && !addDictionary(needed->second)) return false;
  } else {
    addBatch();
  }
  message_.reset();
  unit_ = next;
  ++number_;
  return true;
}

/// A message begins with a marker, which writers before Arrow 0.15 left out, and the size of its metadata.
bool Directory::readPrefix() {
  if (file_.blocks && number_ == file_.blocks->size()) return hasEnded_ = true;
  // The byte before shows whether a pipe held the whole of the last message, which may not have been read.
  std::array<char, 9> bytes{};
  const std::optional<size_t> count = input_->read(position() - 1, bytes);
  if (!count) return false;
  if (*count == 1 && !file_.endsInFooter) return hasEnded_ = true;
  const size_t prefixSize = loadUnaligned<uint32_t>(&bytes[1]) == kContinuation ? 8 : 4;
  if (*count < 1 + prefixSize) failCutOff();
  const auto size = loadUnaligned<uint32_t>(&bytes[prefixSize - 3]);
  metadataOffset_ = position() + prefixSize;
  if (size == 0) return readEnd(metadataOffset_);
  if (metadataOffset_ + size > file_.origin.size().value_or(UINT64_MAX)) failCutOff();
  if (size > kLargestMetadata) fail(ErrorCode::limit, "the metadata is larger than the limit of 64 MB");
  metadata_ = Buffer(execution_.budget(), size);
  return true;
}

bool Directory::readEnd(uint64_t offset) {
  if (file_.blocks) failMalformed("the footer lists a message that is not there");
  char next = 0;
  const std::optional<size_t> count = input_->read(offset, {&next, 1});
  if (!count) return false;
  if (*count == 0 && file_.endsInFooter) failCutOff();
  if (*count > 0 && !file_.endsInFooter) {
    fail(ErrorCode::input, "the stream ends, but more data follows. Keep each stream in a file of its own");
  }
  return hasEnded_ = true;
}

bool Directory::readMetadata() {
  const size_t size = metadata_.size();
  const std::optional<size_t> count = input_->read(metadataOffset_, {metadata_.as<char>(), size});
  if (!count) return false;
  if (*count < size) failCutOff();
  const Message& message = message_.emplace(std::exchange(metadata_, {}), position(), metadataOffset_ + size);
  if (message.end() > file_.origin.size().value_or(UINT64_MAX)) failCutOff();
  if (file_.blocks && message.end() - message.start() > (*file_.blocks)[number_].size) {
    failMalformed("the message is longer than the footer says");
  }
  return true;
}

void Directory::addBatch() {
  const Message& message = *message_;
  const Tally& whole = file_.whole;
  if (message.nodeCount() != whole.nodes ||
      message.bufferCount() != whole.buffers + message.dataBuffersOf(whole.views)) {
    failMalformed("the batch has other arrays than the schema");
  }
  for (const size_t node : file_.columnNodes) {
    if (message.node(node).length != message.rowCount()) failMalformed("a column differs in length from its batch");
  }
  std::vector<const Column*> columns;
  for (const std::optional<Column>& column : file_.columns) {
    if (column) columns.push_back(&*column);
  }
  prefetch(columns);
  const uint64_t end = unitsAfterMessage();
  auto batch = std::make_shared<const Batch>(Batch{std::move(*message_), dictionaries_, batchesEnd_, end, rowCount_});
  rowCount_ += batch->message.rowCount();
  batches_[end] = {std::move(batch), end - std::exchange(batchesEnd_, end)};
}

void Directory::prefetch(std::span<const Column* const> columns) {
  std::vector<ByteRange> ranges;
  for (const Column* column : columns) Slice::listRanges(column->placement, *message_, ranges);
  input_->prefetch(ranges);
}

bool Directory::addDictionary(size_t place) {
  const Column* const column = &file_.dictionaries[place];
  std::shared_ptr<Store>& store = stores_[place];
  const size_t added = message_->rowCount();
  try {
    if (!entries_) {
      if (store && !message_->isDelta() && file_.blocks) failMalformed("a file holds the same dictionary twice");
      if (!store || !message_->isDelta()) store = std::make_shared<Store>(execution_.budget());
      prefetch({&column, 1});
      entries_.emplace(*column, *message_, 0, added, store->arena);
    }
    if (!entries_->load(*input_, *dictionaries_, execution_.budget())) return false;
    const size_t width = widthOf(column->field.type);
    if (store->count + added > store->capacity) {
      store->capacity = std::max(store->count + added, 2 * store->capacity);
      std::byte* const values = store->arena.allocate(store->capacity * (width + 1), alignof(Text));
      auto* const valid = reinterpret_cast<uint8_t*>(values + store->capacity * width);
      std::copy_n(std::exchange(store->values, values), store->count * width, values);
      std::copy_n(std::exchange(store->valid, valid), store->count, valid);
    }
    std::fill_n(store->valid + store->count, added, 1);
    entries_->reader().read(0, added, store->values + store->count * width, store->valid + store->count, store->arena);
  } catch (const Failure& failure) {
    file_.failAt(failure, position(), column);
  }
  store->count += added;
  entries_.reset();
  auto dictionaries = std::make_shared<Dictionaries>(*dictionaries_);
  (*dictionaries)[place] = {store->values, store->valid, store->count, store};
  dictionaries_ = std::move(dictionaries);
  return true;
}

}  // namespace morsel::ipc
