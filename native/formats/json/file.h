#pragma once

#include "formats/json/records.h"
#include "formats/ledger.h"
#include "formats/text_file_state.h"

namespace morsel::json {

/// A JSON file as one run sees it. src/sources/json/format.ts describes it.
class File : public TextFileState {
 public:
  explicit File(const Spec& spec)
      : TextFileState(spec["origin"], spec["format"]),
        rules(Rules::of(spec["rules"])),
        decoding(spec["decoding"]),
        surveySettings(spec["survey"]),
        firstByte(spec["firstByte"].size()),
        largestMorsel(spec["largestMorsel"].size()),
        leastReview(spec["leastReview"].size()) {}

  Extent extent() const { return textExtent(isStream() ? std::nullopt : origin.size(), firstByte, largestMorsel); }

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
