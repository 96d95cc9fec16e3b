#pragma once

#include "formats/input_state.h"
#include "formats/json/records.h"
#include "formats/ledger.h"

namespace morsel::json {

/// A JSON file as one run sees it. src/sources/json/format.ts describes it.
class File : public FileState {
 public:
  explicit File(const Spec& spec)
      : FileState(spec["origin"]),
        format(InputFormat::of(spec["format"])),
        rules(Rules::of(spec["rules"])),
        decoding(spec["decoding"]),
        surveySettings(spec["survey"]),
        firstByte(spec["firstByte"].size()),
        largestMorsel(spec["largestMorsel"].size()),
        leastReview(spec["leastReview"].size()) {}

  /// Whether the length of the text is known only once it has been read.
  bool isStream() const { return !origin.size() || !format.isPlain(); }
  Extent extent() const { return textExtent(isStream() ? std::nullopt : origin.size(), firstByte, largestMorsel); }

  const InputFormat format;
  const Rules rules;
  const Spec decoding;
  const Spec surveySettings;
  /// Past the byte-order mark.
  const uint64_t firstByte;
  const uint64_t largestMorsel;
  /// The bytes that are surveyed at least after a wrong guess.
  const uint64_t leastReview;
};

}  // namespace morsel::json
