#include "formats/csv/file.h"

namespace morsel::csv {

File::File(const Spec& originSpec, const Spec& spec)
    : FileState(originSpec),
      format{origin.path(), spec["format"]["compression"].text(), spec["format"]["encoding"].text()},
      dialect(Dialect::of(spec["dialect"])),
      kernels(Kernels::upTo(spec["instructions"].text())),
      firstByte(spec["firstByte"].size()),
      firstLine(spec["firstLine"].size()),
      readings(spec["readings"]),
      largestMorsel_(spec["largestMorsel"].size()) {
  for (const Spec& name : spec["names"].items()) columnNames.push_back(name.text());
}

Extent File::extent() const { return textExtent(isStream() ? std::nullopt : origin.size(), firstByte, largestMorsel_); }

std::shared_ptr<Pass> File::joinPass(Execution& execution) {
  return join<Pass>([&] {
    // A recursive query meets the same rows in each pass.
    repairs->skipped.take();
    repairs->padded.take();
    auto pass = std::make_shared<Pass>();
    pass->input = origin.openInOrder(execution, format);
    return pass;
  });
}

}  // namespace morsel::csv
