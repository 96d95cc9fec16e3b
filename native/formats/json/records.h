#pragma once

#include <span>
#include <string>

#include "formats/json/nesting.h"
#include "runtime/json/scanner.h"

namespace morsel::json {

/// What every reader of one file goes by: `Rules` in src/sources/json/sample.ts.
struct Rules {
  static Rules of(const Spec& spec);

  /// For messages.
  std::string path;
  Framing framing = Framing::sequence;
  uint32_t longestRecord = 0;
  bool skipsBrokenRecords = false;
};

/// Text between two borders, with `kPadding` on each side. Its reader may change it, and the byte after it.
struct Stretch {
  enum class Ending : uint8_t {
    border,
    input,
    /// Reading stopped in the middle of something.
    cut,
  };

  std::span<char> text;
  Place start;
  Ending ending = Ending::input;
  bool isAscii = false;
};

/// Walks the records of a stretch, and checks all that lies between them. It needs only bytes.
class Records {
 public:
  Records(const Rules& rules, Scanner& scanner) : rules_(rules), scanner_(scanner) {}

  void begin(const Stretch& stretch);

  /// The first byte of the next record. Null at the end of the stretch, and from the first fault on.
  const char* next();
  /// Takes the end of that record, or null if the scanner refused it. Gives whether the record is sound.
  bool close(const char* end);

  bool isBroken() const { return isBroken_; }
  /// Whether all that is wrong is that the stretch was cut within a record.
  bool isCutShort() const;
  /// Says what is broken.
  Failure failure() const;
  /// The number of the line with the byte `at`. It counts on from the last place that it was asked for.
  uint64_t lineAt(const char* at) const;
  /// An error about the byte `at`.
  Failure failureAt(ErrorCode code, const char* at, const std::string& problem) const;

 private:
  enum class Phase : uint8_t { beforeArray, inArray, afterArray };

  const char* nextElement();
  const char* nextLine();
  std::nullptr_t refuse(const char* at, const char* problem);
  /// Overwrites what is not UTF-8 with a byte that the scanner refuses, so that faults are found in order.
  void markBadBytes();

  const Rules& rules_;
  Scanner& scanner_;
  Stretch stretch_;
  char* end_ = nullptr;
  const char* at_ = nullptr;
  const char* record_ = nullptr;
  /// With lines, the end of the record's, which is a zero byte until `close`.
  char* lineEnd_ = nullptr;
  const char* firstBadByte_ = nullptr;
  mutable const char* countedTo_ = nullptr;
  mutable uint64_t countedLines_ = 0;
  Phase phase_ = Phase::beforeArray;
  bool isBroken_ = false;
  bool isTooLong_ = false;
};

}  // namespace morsel::json
