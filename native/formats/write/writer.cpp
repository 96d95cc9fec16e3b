#include "formats/write/writer.h"

#include <algorithm>

#include "runtime/failure.h"

namespace morsel::write {
namespace {

constexpr size_t kMostFiles = 100'000;
/** A generous guess at what the books hold for a file, beside its key. */
constexpr size_t kFileOverhead = 512;
constexpr size_t kSmallestShare = size_t{64} << 10;
constexpr size_t kLargestHold = size_t{128} << 20;
constexpr size_t kLargestWindow = size_t{8} << 20;

const StateKind<Writer> kWriterState("writer");

/** What a vector costs while it waits. With many partitions, its slices weigh as much as its values. */
size_t bytesOf(const std::vector<Writer::Run>& runs) {
  return runs[0].slice.rows->bytes + runs.size() * 2 * sizeof(Slice);
}

}  // namespace

Writer::Writer(const Spec& spec, const BudgetPtr& budget)
    : budget_(budget),
      groupRows_(spec["groupRows"].size()),
      holdBytes_(std::clamp(budget->available() / 12, kSmallestShare, kLargestHold)),
      groupBytes_(std::min(spec["groupBytes"].size(), holdBytes_)),
      windowBytes_(std::clamp(budget->available() / 32, kSmallestShare, kLargestWindow)) {
  if (!spec["partitioned"].flag()) files_.emplace_back();
}

Writer::~Writer() { budget_->release(reservedBytes_); }

uint32_t Writer::fileFor(std::string_view key) {
  const std::lock_guard lock(mutex_);
  if (const auto found = fileByKey_.find(key); found != fileByKey_.end()) return found->second;
  if (files_.size() == kMostFiles) {
    fail(ErrorCode::limit, "PARTITION_BY makes more than the limit of 100,000 folders. Use columns with fewer values.");
  }
  budget_->reserve(kFileOverhead + key.size());
  reservedBytes_ += kFileOverhead + key.size();
  files_.push_back({.key = std::string(key)});
  return fileByKey_[files_.back().key] = static_cast<uint32_t>(files_.size() - 1);
}

bool Writer::admits(const Morsel& morsel) {
  const std::lock_guard lock(mutex_);
  // Only the oldest morsel can free what later ones hold, so it never waits for them.
  const size_t waiting = readyBytes_ + (morsel.begin == oldest_ ? 0 : earlyBytes_);
  const bool admitted = waiting < windowBytes_ && sealedBytes_ < holdBytes_;
  hasParkedTasks_ |= !admitted;
  return admitted;
}

void Writer::push(Execution& execution, const Morsel& morsel, std::vector<Run> runs) {
  std::unique_lock lock(mutex_);
  if (morsel.begin != oldest_) {
    earlyBytes_ += bytesOf(runs);
    early_[morsel.begin].vectors.push_back(std::move(runs));
    return;
  }
  accept(runs);
  if (nextGroup_ < sealed_.size()) announce(execution, lock);
}

void Writer::endMorsel(Execution& execution, const Morsel& morsel) {
  std::unique_lock lock(mutex_);
  if (morsel.begin != oldest_) {
    early_[morsel.begin].end = morsel.end;
    return;
  }
  oldest_ = morsel.end;
  while (!early_.empty() && early_.begin()->first == oldest_) promoteFirstEarly();
  announce(execution, lock);
}

void Writer::pipelineEnded() {
  const std::lock_guard lock(mutex_);
  while (!early_.empty()) promoteFirstEarly();
  oldest_ = 0;
}

void Writer::promoteFirstEarly() {
  const Early early = std::move(early_.begin()->second);
  early_.erase(early_.begin());
  for (const std::vector<Run>& runs : early.vectors) {
    earlyBytes_ -= bytesOf(runs);
    accept(runs);
  }
  oldest_ = early.end.value_or(oldest_);
}

void Writer::accept(const std::vector<Run>& runs) {
  const size_t rowBytes = bytesOf(runs) / runs[0].slice.rows->count + 1;
  for (const auto& [file, slice] : runs) {
    Group& group = files_[file].open;
    for (uint32_t begin = slice.begin; begin < slice.end;) {
      const auto count = static_cast<uint32_t>(std::min<size_t>(slice.end - begin, groupRows_ - group.rowCount));
      group.slices.push_back({slice.rows, begin, begin + count});
      group.rowCount += count;
      group.bytes += count * rowBytes;
      openBytes_ += count * rowBytes;
      rowCount_ += count;
      begin += count;
      if (group.rowCount == groupRows_ || group.bytes >= groupBytes_) seal(file);
    }
  }
  if (openBytes_ >= holdBytes_) sealAll();
}

void Writer::seal(uint32_t file) {
  Group& group = files_[file].open;
  if (group.rowCount == 0) return;
  // Partitions share their vectors, which are freed only once all of them are sealed.
  if (files_.size() == 1) openBytes_ = 0;
  sealedBytes_ += group.bytes;
  const size_t parts = format_->partCount();
  sealed_.push_back({file, std::exchange(group, {}), std::vector<std::unique_ptr<Part>>(parts), parts});
}

void Writer::sealAll() {
  for (uint32_t file = 0; file < files_.size(); ++file) seal(file);
  openBytes_ = 0;
}

size_t Writer::flush() {
  const std::lock_guard lock(mutex_);
  sealAll();
  return (sealed_.size() - nextGroup_) * format_->partCount() - nextPart_;
}

bool Writer::work(Execution& execution) {
  std::unique_lock lock(mutex_);
  if (nextGroup_ == sealed_.size()) return false;
  Sealed& sealed = sealed_[nextGroup_];
  const size_t index = nextPart_++;
  if (nextPart_ == sealed.parts.size()) {
    nextPart_ = 0;
    ++nextGroup_;
  }
  lock.unlock();
  std::unique_ptr<Part> part = format_->encode(sealed.group, index);
  lock.lock();
  sealed.parts[index] = std::move(part);
  if (--sealed.partsLeft > 0) return true;
  // Freed once the lock is open.
  const std::vector<Slice> spent = std::move(sealed.group.slices);
  layOutFinished();
  announce(execution, lock);
  return true;
}

FileLayout& Writer::layoutOf(size_t file, Chunks& output) {
  std::unique_ptr<FileLayout>& layout = files_[file].layout;
  if (!layout) {
    layout = format_->newFile();
    layout->begin(output);
  }
  return *layout;
}

void Writer::layOutFinished() {
  while (!sealed_.empty() && sealed_.front().partsLeft == 0) {
    // It leaves the queue first, so that no other task meets it again if the memory runs out.
    const Sealed sealed = std::move(sealed_.front());
    sealed_.pop_front();
    --nextGroup_;
    sealedBytes_ -= sealed.group.bytes;
    Chunks output;
    layoutOf(sealed.file, output).append(sealed.parts, sealed.group.rowCount, output);
    makeReady(sealed.file, output);
  }
}

size_t Writer::fileCount() {
  const std::lock_guard lock(mutex_);
  return files_.size();
}

void Writer::endFile(Execution& execution, size_t file) {
  Chunks output;
  layoutOf(file, output).end(output);
  files_[file].layout.reset();
  std::unique_lock lock(mutex_);
  makeReady(file, output);
  announce(execution, lock);
}

void Writer::makeReady(size_t file, Chunks& chunks) {
  for (Chunk& chunk : chunks) {
    if (chunk.bytes.empty()) continue;
    readyBytes_ += chunk.bytes.size();
    ready_.push_back({file, std::move(chunk)});
  }
}

void Writer::announce(Execution& execution, std::unique_lock<std::mutex>& lock) {
  const bool wakes = std::exchange(hasParkedTasks_, false);
  const bool notifies = !ready_.empty() && std::exchange(consumerWaits_, false);
  lock.unlock();
  if (wakes) execution.wake();
  if (notifies) execution.notify();
}

std::vector<Writer::Stretch> Writer::take(std::span<char> target) {
  std::vector<Stretch> stretches;
  Chunks taken;
  {
    const std::lock_guard lock(mutex_);
    size_t lastFile = SIZE_MAX;
    for (size_t room = target.size(); room > 0 && !ready_.empty();) {
      auto& [file, chunk] = ready_.front();
      const size_t size = std::min(room, chunk.bytes.size());
      if (std::exchange(lastFile, file) != file) stretches.push_back({files_[file].key, 0});
      stretches.back().size += size;
      taken.push_back({chunk.bytes.substr(0, size), chunk.owner});
      chunk.bytes.remove_prefix(size);
      if (chunk.bytes.empty()) ready_.pop_front();
      readyBytes_ -= size;
      room -= size;
    }
    consumerWaits_ = taken.empty();
  }
  char* next = target.data();
  for (const Chunk& chunk : taken) next = std::copy(chunk.bytes.begin(), chunk.bytes.end(), next);
  return stretches;
}

uint64_t Writer::rowCount() {
  const std::lock_guard lock(mutex_);
  return rowCount_;
}

}  // namespace morsel::write
