#include "formats/csv/file.h"

#include <algorithm>

#include "runtime/failure.h"

namespace morsel::csv {
namespace {

/// Below this, the system calls cost more than the parsing.
constexpr uint64_t kSmallestMorsel = uint64_t{32} << 10;

}  // namespace

File::File(const Spec& spec)
    : source(spec["source"].text()),
      format(InputFormat::of(spec["format"])),
      dialect(Dialect::of(spec["dialect"])),
      kernels(Kernels::upTo(spec["instructions"].text())),
      firstByte(spec["firstByte"].size()),
      firstLine(spec["firstLine"].size()),
      largestMorsel_(spec["largestMorsel"].size()) {
  for (const Spec& name : spec["names"].items()) columnNames.push_back(name.text());
  const Spec& origin = spec["origin"];
  if (!origin["version"].isNull()) {
    version_ = FileVersion::of(origin["version"]);
    location_ = origin["location"].text();
  }
  if (!origin["head"].isNull()) head_ = origin["head"].text();
  if (!origin["pipe"].isNull()) pipe_ = Descriptor::duplicate(static_cast<int>(origin["pipe"].integer()), format.path);
}

Extent File::extent() const {
  const uint64_t size = version_.value_or(FileVersion{}).size;
  return {
      .units = isStream() ? Extent::kUnbounded : size - std::min(firstByte, size),
      .minimum = std::min(kSmallestMorsel, largestMorsel_),
      .maximum = largestMorsel_,
      .bytesPerUnit = 1,
      .ordered = true,
  };
}

std::shared_ptr<Pass> File::join(Execution& execution) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Pass> pass = pass_.lock();
  if (pass) return pass;
  pass = std::make_shared<Pass>();
  pass->input = open(execution);
  pass_ = pass;
  return pass;
}

std::unique_ptr<Input> File::open(Execution& execution) {
  if (isSpent_) {
    fail(ErrorCode::io, "'" + format.path + "' can be read only once. Load it with CREATE TABLE ... AS SELECT first",
         {{"file", format.path}});
  }
  isSpent_ = pipe_.isOpen();
  StreamOrigin origin{.head = head_, .pipe = std::move(pipe_)};
  if (version_) origin.file = std::make_unique<FileInput>(location_, *version_);
  if (!isStream()) return std::move(origin.file);
  return std::make_unique<StreamInput>(std::move(origin), format, execution);
}

}  // namespace morsel::csv
