#pragma once

#include <span>

#include "formats/json/node.h"
#include "formats/json/records.h"
#include "formats/json/sinks.h"
#include "formats/repairs.h"

namespace morsel::json {

/// Reads records straight into vectors, in one pass that also checks what it does not convert. It needs only bytes.
class Decoder {
 public:
  /// Takes `Decoding` of src/sources/json/plan.ts, which must outlive it, as must the log of skipped records.
  Decoder(const Rules& rules, const Spec& decoding, RowLog& skipped, const BudgetPtr& budget);

  void begin(const Stretch& stretch);
  /// Fills up to `kVectorSize` rows, and gives their count. Long values lie in the stretch or in `arena`.
  uint32_t read(std::span<const Column> columns, Arena& arena);

  /// Whether it has come to the end of the stretch, or to a fault.
  bool isDone() const { return isDone_; }
  std::optional<Failure> failure() const;
  /// Whether the fault is a value that other guesses would have taken.
  bool hasWrongGuess() const { return misfit_ && misfit_->isWrongGuess(); }

 private:
  enum class Repeats : uint8_t { refuse, first, last };

  /// Well-formed JSON that the plan has no place for.
  struct Misfit {
    enum class Cause : uint8_t { value, newKey, repeatedKey, notRecord };

    bool isWrongGuess() const { return cause == Cause::newKey || (cause == Cause::value && node->isGuessed); }

    /// What is wrong, and what would mend it.
    std::string problem() const;
    std::string advice() const;
    std::string value() const;

    Cause cause;
    const Node* node;
    const char* at;
    /// The key, for those causes.
    std::string key;
  };

  /// A map's entry in its node's `bytes`.
  struct Entry {
    std::string_view key;
    std::string_view packed;
  };

  const char* readRecord(const char* at, std::span<const Column> columns, uint32_t row, Arena& arena);
  /// Passes over a record that is malformed or does not fit, where the rules allow that.
  void skipIfAllowed(const char* record, bool isSound);
  std::nullptr_t refuse(Misfit::Cause cause, const Node& node, const char* at, std::string_view key = {});

  template <class Sink>
  const char* readValue(Node& node, const char* at, uint32_t depth, Sink& sink);
  template <class Sink>
  const char* readOther(Node& node, const char* at, uint32_t depth, Sink& sink);
  template <class Sink>
  const char* readList(Node& node, const char* at, uint32_t depth, Sink& sink);
  template <class Sink>
  const char* readMap(Node& node, const char* at, uint32_t depth, Sink& sink);
  template <class Sink>
  const char* readStruct(Node& node, const char* at, uint32_t depth, Sink& sink);
  template <class Read>
  const char* readMembers(Node& node, const char* at, uint32_t depth, Read read);
  /// Reads on from `at` by the grammar, and remembers the way in `links`.
  const char* learnLink(Node& node, Links& links, const char* at, Node*& member);
  const char* skip(Node& node, const char* at, uint32_t depth);
  const char* skipObject(Node& node, const char* at, uint32_t depth);
  /// Leaves one entry for each key in a map's parts. Gives false if it must refuse instead.
  bool settleRepeats(Node& node, const char* at);

  const Rules& rules_;
  RowLog& skipped_;
  BudgetPtr budget_;
  Node root_;
  /// Whether the root's members are the columns, and not the root itself.
  bool hasRecords_;
  Repeats repeats_;
  Scanner scanner_;
  Records records_;
  ByteRun scratch_;
  BudgetVector<Entry> entries_;
  /// How many more unread keys are worth a node.
  uint32_t spareNodes_ = 4096;
  uint64_t objectCount_ = 0;
  std::optional<Misfit> misfit_;
  bool isDone_ = true;
};

}  // namespace morsel::json
