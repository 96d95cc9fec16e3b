#include "spill/medium.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <system_error>

#include "memory/tripwire.h"
#include "runtime/failure.h"
#include "scheduler/pool.h"

namespace morsel {
namespace {

/** Dropping more of the page cache than this would hold up the event loop. */
constexpr uint64_t kLargestClosedInPlace = uint64_t{4} << 20;

int openNameless(const std::string& directory) {
#ifdef O_TMPFILE
  const int nameless = open(directory.c_str(), O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (nameless >= 0) return nameless;
#endif
  // Network and overlay file systems may lack O_TMPFILE.
  std::string path = directory + "/morselvm-XXXXXX";
  const int named = mkostemp(path.data(), O_CLOEXEC);
  if (named >= 0) unlink(path.c_str());
  return named;
}

struct Closing : Job {
  explicit Closing(int descriptor) : descriptor(descriptor) {}
  Step step(int, const WorkerContext&) noexcept override { return Step::done; }
  void finished() noexcept override { close(descriptor); }

  int descriptor;
};

}  // namespace

MemoryMedium::MemoryMedium(const BudgetPtr& budget, const std::byte* source, size_t bytes) : bytes_(budget, bytes) {
  std::memcpy(bytes_.data(), source, bytes);
}

void MemoryMedium::read(uint64_t offset, size_t bytes, std::byte* target) const {
  std::memcpy(target, bytes_.data() + offset, bytes);
}

TemporaryFile::TemporaryFile(std::string directory)
    : directory_(std::move(directory)), descriptor_(openNameless(directory_)) {
  if (descriptor_ < 0) failTo("create", errno);
}

TemporaryFile::~TemporaryFile() {
  try {
    if (size_ > kLargestClosedInPlace) {
      Pool::shared().submit(std::make_shared<Closing>(descriptor_), 1);
      return;
    }
  } catch (...) {  // NOLINT(bugprone-empty-catch): without a worker, this thread closes the file.
  }
  close(descriptor_);
}

uint64_t TemporaryFile::append(const std::byte* source, size_t bytes) {
  if (spillTripwire.trips()) failTo("write", ENOSPC);
  const uint64_t offset = size_.fetch_add(bytes);
  for (size_t done = 0; done < bytes;) {
    const ssize_t written = pwrite(descriptor_, source + done, bytes - done, static_cast<off_t>(offset + done));
    if (written < 0 && errno != EINTR) failTo("write", errno);
    if (written > 0) done += written;
  }
  return offset;
}

void TemporaryFile::read(uint64_t offset, size_t bytes, std::byte* target) const {
  for (size_t done = 0; done < bytes;) {
    const ssize_t count = pread(descriptor_, target + done, bytes - done, static_cast<off_t>(offset + done));
    if (count == 0) failTo("read", EIO);
    if (count < 0 && errno != EINTR) failTo("read", errno);
    if (count > 0) done += count;
  }
}

void TemporaryFile::failTo(const char* action, int error) const {
  fail(ErrorCode::io, std::string("The query does not fit in memory, and could not ") + action +
                          " a temporary file in '" + directory_ + "': " + std::generic_category().message(error) +
                          ". Set tempDirectory to a folder with room, or raise memoryLimit.");
}

}  // namespace morsel
