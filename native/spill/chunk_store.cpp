#include "spill/chunk_store.h"

#include "runtime/execution.h"

namespace morsel {
namespace {

/** What is held cannot be given back early, so this many times as much must stay free. */
constexpr size_t kFreeForHeld = 6;

}  // namespace

SpillStore::SpillStore(std::string directory, bool alwaysOnDisk, const BudgetPtr& budget)
    : directory_(std::move(directory)),
      alwaysOnDisk_(alwaysOnDisk),
      held_(std::make_shared<Budget>(SIZE_MAX, budget)) {}

SpillStore::Place SpillStore::put(const std::byte* source, size_t bytes, size_t task, Execution& execution) {
  if (!alwaysOnDisk_ && held_->used() + bytes < held_->available() / kFreeForHeld)
    return {std::make_shared<MemoryMedium>(held_, source, bytes), 0};
  const std::shared_ptr<TemporaryFile> file = fileFor(task);
  const uint64_t offset = file->append(source, bytes);
  execution.countBytesSpilled(bytes);
  return {file, offset};
}

std::shared_ptr<TemporaryFile> SpillStore::fileFor(size_t task) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<TemporaryFile>& file = files_[task % kFiles];
  if (!file) file = std::make_shared<TemporaryFile>(directory_);
  return file;
}

}  // namespace morsel
