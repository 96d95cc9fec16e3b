#include "formats/input_origin.h"

#include <algorithm>

#include "formats/input_stream.h"
#include "runtime/execution.h"
#include "runtime/failure.h"

namespace morsel {
namespace {

class MemoryInput final : public Input {
 public:
  MemoryInput(std::shared_ptr<const std::string> bytes, std::weak_ptr<Execution> execution)
      : bytes_(std::move(bytes)), execution_(std::move(execution)) {}

  std::optional<size_t> read(uint64_t offset, std::span<char> target) override {
    const size_t count = bytes_->copy(target.data(), target.size(), std::min<uint64_t>(offset, bytes_->size()));
    if (const auto execution = execution_.lock()) execution->countBytesRead(count);
    return count;
  }

 private:
  std::shared_ptr<const std::string> bytes_;
  std::weak_ptr<Execution> execution_;
};

}  // namespace

Origin::Origin(const Spec& spec) : path_(spec["path"].text()), isCopy_(spec["isCopy"].flag()) {
  if (!spec["channel"].isNull()) {
    remote_ = {spec["channel"].size(), static_cast<uint32_t>(spec["file"].size())};
    size_ = spec["size"].size();
    return;
  }
  if (!spec["version"].isNull()) {
    version_ = FileVersion::of(spec["version"]);
    location_ = spec["location"].text();
    size_ = version_->size;
    return;
  }
  head_ = std::make_shared<std::string>(spec["head"].text());
  if (spec["pipe"].isNull()) {
    size_ = head_->size();
  } else {
    pipe_ = Descriptor::duplicate(static_cast<int>(spec["pipe"].integer()), path_);
  }
}

std::unique_ptr<Input> Origin::open(Execution& execution) {
  const std::weak_ptr<Execution> counter = isCopy_ ? std::weak_ptr<Execution>() : execution.weak_from_this();
  if (version_) return std::make_unique<FileInput>(path_, location_, *version_, counter);
  if (size_ && remote_) return openRemote(*remote_, *size_, execution);
  if (size_) return std::make_unique<MemoryInput>(head_, counter);
  return openInOrder(execution, {.path = path_, .compression = "none"});
}

std::unique_ptr<Input> Origin::openLocal() const {
  return std::make_unique<FileInput>(path_, location_, version_.value(), std::weak_ptr<Execution>());
}

std::unique_ptr<Input> Origin::openInOrder(Execution& execution, const InputFormat& format) {
  if (!size_) {
    if (isSpent_.exchange(true)) {
      fail(ErrorCode::io, "'" + path_ + "' can be read only once. Load it with CREATE TABLE ... AS SELECT first",
           {{"file", path_}});
    }
    return std::make_unique<StreamInput>(StreamOrigin{.head = *head_, .pipe = std::move(pipe_)}, format, execution);
  }
  std::unique_ptr<Input> stored = open(execution);
  const ByteRange whole{0, *size_};
  stored->prefetch({&whole, 1});
  if (format.isPlain()) return stored;
  return std::make_unique<StreamInput>(StreamOrigin{.file = std::move(stored)}, format, execution);
}

}  // namespace morsel
