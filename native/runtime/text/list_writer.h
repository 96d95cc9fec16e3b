#pragma once

#include <string_view>

#include "memory/allocator.h"
#include "runtime/call.h"
#include "runtime/packed.h"

namespace morsel {

/** Packs one sequence of texts after another. The pieces must stay in place until `finish`. */
class TextListWriter {
 public:
  explicit TextListWriter(Call& call) : call_(call), pieces_(call.budget()) {}

  /** A piece with a null address is NULL. */
  void add(std::string_view piece) {
    pieces_.push_back(piece);
    bytes_ += piece.size();
  }

  Text finish() {
    char* const target = call_.allocateText(PackedWriter::sizeFor(pieces_.size(), Type::str, bytes_));
    PackedWriter packed(target, static_cast<uint32_t>(pieces_.size()), Type::str);
    for (const std::string_view piece : pieces_) {
      if (piece.data())
        packed.append(piece);
      else
        packed.appendNull();
    }
    pieces_.clear();
    bytes_ = 0;
    return packed.finish();
  }

 private:
  Call& call_;
  BudgetVector<std::string_view> pieces_;
  size_t bytes_ = 0;
};

}  // namespace morsel
