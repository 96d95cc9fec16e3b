#include "formats/input.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "runtime/execution.h"
#include "runtime/failure.h"

namespace morsel {

void failToRead(const std::string& path) {
  const std::string cause = std::generic_category().message(errno);
  fail(ErrorCode::io, "Cannot read '" + path + "': " + cause, {{"file", path}});
}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(number_, other.number_);
  return *this;
}

Descriptor::~Descriptor() {
  if (isOpen()) close(number_);
}

Descriptor Descriptor::open(const std::string& path) {
  // Without O_NONBLOCK, a file that was swapped for a named pipe would hold the thread until a writer came.
  const int number = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (number < 0) failToRead(path);
  return Descriptor(number);
}

Descriptor Descriptor::duplicate(int number, const std::string& path) {
  const int copy = fcntl(number, F_DUPFD_CLOEXEC, 0);
  if (copy < 0) failToRead(path);
  return Descriptor(copy);
}

FileVersion FileVersion::of(const Spec& spec) {
  return {spec["inode"].size(), spec["size"].size(), spec["modified"].integer()};
}

FileInput::FileInput(std::string path, const std::string& location, FileVersion version,
                     std::weak_ptr<Execution> execution)
    : path_(std::move(path)),
      version_(version),
      descriptor_(Descriptor::open(location)),
      execution_(std::move(execution)) {}

std::optional<size_t> FileInput::read(uint64_t offset, std::span<char> target) {
  const size_t wanted = std::min<uint64_t>(target.size(), version_.size - std::min(offset, version_.size));
  size_t filled = 0;
  while (filled < wanted) {
    const ssize_t count =
        pread(descriptor_.number(), target.data() + filled, wanted - filled, static_cast<off_t>(offset + filled));
    if (count == 0) break;
    if (count > 0) filled += count;
    if (count < 0 && errno != EINTR) failToRead(path_);
  }
  if (filled < wanted || currentVersion() != version_) {
    fail(ErrorCode::io, "'" + path_ + "' changed while it was being read. Run the query again once it is written",
         {{"file", path_}});
  }
  if (const auto execution = execution_.lock()) execution->countBytesRead(filled);
  return filled;
}

FileVersion FileInput::currentVersion() const {
  struct stat status{};
  if (fstat(descriptor_.number(), &status) != 0) failToRead(path_);
#ifdef __APPLE__
  const timespec modified = status.st_mtimespec;
#else
  const timespec modified = status.st_mtim;
#endif
  return {status.st_ino, static_cast<uint64_t>(status.st_size), modified.tv_sec * 1'000'000'000 + modified.tv_nsec};
}

}  // namespace morsel
