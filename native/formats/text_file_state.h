#pragma once

#include <memory>

#include "formats/input_state.h"
#include "formats/repairs.h"

namespace morsel {

/// A file of text, which may be compressed or in another encoding, and whose broken rows an option may pass over.
class TextFileState : public FileState {
 public:
  TextFileState(const Spec& originSpec, const Spec& formatSpec)
      : FileState(originSpec), format{origin.path(), formatSpec["compression"].text(), formatSpec["encoding"].text()} {}

  /// Whether the length of the text is known only once it has been read.
  bool isStream() const { return !origin.size() || !format.isPlain(); }

  /// The `TextPass` that is under way, or a new one.
  template <class Pass>
  std::shared_ptr<Pass> joinPass(Execution& execution) {
    return join<Pass>([&] {
      // A recursive query meets the same rows in each pass.
      repairs->skipped.take();
      repairs->padded.take();
      auto pass = std::make_shared<Pass>();
      pass->input = origin.openInOrder(execution, format);
      return pass;
    });
  }

  const InputFormat format;
  const std::shared_ptr<Repairs> repairs = std::make_shared<Repairs>();
};

}  // namespace morsel
