#include "formats/csv/file.h"

namespace morsel::csv {

File::File(const Spec& originSpec, const Spec& spec)
    : TextFileState(originSpec, spec["format"]),
      dialect(Dialect::of(spec["dialect"])),
      kernels(Kernels::upTo(spec["instructions"].text())),
      firstByte(spec["firstByte"].size()),
      firstLine(spec["firstLine"].size()),
      readings(spec["readings"]),
      largestMorsel_(spec["largestMorsel"].size()) {
  for (const Spec& name : spec["names"].items()) columnNames.push_back(name.text());
}

Extent File::extent() const { return textExtent(isStream() ? std::nullopt : origin.size(), firstByte, largestMorsel_); }

}  // namespace morsel::csv
