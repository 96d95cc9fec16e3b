#include "formats/csv/file.h"

#include <algorithm>

namespace morsel::csv {
namespace {

/// Below this, the system calls cost more than the parsing.
constexpr uint64_t kSmallestMorsel = uint64_t{32} << 10;

}  // namespace

File::File(const Spec& spec)
    : FileState(spec["origin"]),
      format(InputFormat::of(spec["format"])),
      dialect(Dialect::of(spec["dialect"])),
      kernels(Kernels::upTo(spec["instructions"].text())),
      firstByte(spec["firstByte"].size()),
      firstLine(spec["firstLine"].size()),
      readings(spec["readings"]),
      largestMorsel_(spec["largestMorsel"].size()) {
  for (const Spec& name : spec["names"].items()) columnNames.push_back(name.text());
}

Extent File::extent() const {
  const uint64_t size = origin.size().value_or(0);
  return {
      .units = isStream() ? Extent::kUnbounded : size - std::min(firstByte, size),
      .minimum = std::min(kSmallestMorsel, largestMorsel_),
      .maximum = largestMorsel_,
      .bytesPerUnit = 1,
      .ordered = true,
  };
}

std::shared_ptr<Pass> File::joinPass(Execution& execution) {
  return join<Pass>([&] {
    auto pass = std::make_shared<Pass>();
    pass->input = origin.openInOrder(execution, format);
    return pass;
  });
}

}  // namespace morsel::csv
