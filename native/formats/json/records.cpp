#include "formats/json/records.h"

#include "formats/csv/kernels.h"
#include "formats/excerpt.h"

namespace morsel::json {
namespace {

constexpr char kBadByte = '\x01';
/// A cut within a token is a fault at most this far before it: the longest is a pair of escapes.
constexpr ptrdiff_t kLongestToken = 12;

}  // namespace

Rules Rules::of(const Spec& spec) {
  const std::string& name = spec["framing"].text();
  Framing framing = name == "lines" ? Framing::lines : Framing::sequence;
  if (name == "array") framing = Framing::array;
  return {spec["path"].text(), framing, static_cast<uint32_t>(spec["longestRecord"].size()),
          spec["skipsBrokenRecords"].flag()};
}

void Records::begin(const Stretch& stretch) {
  stretch_ = stretch;
  at_ = stretch.text.data();
  end_ = stretch.text.data() + stretch.text.size();
  *end_ = '\0';
  record_ = firstBadByte_ = countedTo_ = nullptr;
  isBroken_ = isTooLong_ = false;
  phase_ = stretch.start.hasOpened ? Phase::afterArray : Phase::beforeArray;
  if (stretch.start.depth > 0) phase_ = Phase::inArray;
  static const auto isUtf8 = csv::Kernels::upTo("avx512").isUtf8;
  if (!stretch.isAscii && !isUtf8(at_, 0, stretch.text.size() + 1)) markBadBytes();
}

void Records::markBadBytes() {
  const std::string_view text(stretch_.text.data(), end_);
  for (size_t offset = validUtf8Prefix(text); offset < text.size(); offset += validUtf8Prefix(text.substr(offset))) {
    stretch_.text[offset] = kBadByte;
    if (!firstBadByte_) firstBadByte_ = &text[offset];
  }
}

const char* Records::next() {
  if (isBroken_) return nullptr;
  record_ = nullptr;
  at_ = skipBlanks(at_);
  if (at_ == end_ && stretch_.ending == Stretch::Ending::cut) return refuse(at_, "");
  if (rules_.framing == Framing::array) return record_ = nextElement();
  if (at_ == end_) return nullptr;
  return record_ = rules_.framing == Framing::lines ? nextLine() : at_;
}

const char* Records::nextElement() {
  if (at_ == end_ && (phase_ != Phase::inArray || stretch_.ending == Stretch::Ending::border)) return nullptr;
  if (phase_ == Phase::afterArray) {
    return refuse(at_, "text follows the array. If each array is a record, give format => 'unstructured'");
  }
  if (phase_ == Phase::beforeArray && *at_ != '[') return refuse(at_, "expected an array, as the format option says");
  at_ = phase_ == Phase::beforeArray ? skipBlanks(at_ + 1) : scanner_.nextItem(at_, ']');
  isBroken_ = at_ == nullptr;
  phase_ = Phase::inArray;
  if (isBroken_ || *at_ != ']') return at_;
  phase_ = Phase::afterArray;
  ++at_;
  return next();
}

const char* Records::nextLine() {
  lineEnd_ = std::find(stretch_.text.data() + (at_ - stretch_.text.data()), end_, '\n');
  *lineEnd_ = '\0';
  return at_;
}

bool Records::close(const char* end) {
  at_ = end;
  isBroken_ = end == nullptr;
  isTooLong_ = end && end - record_ > rules_.longestRecord;
  if (isTooLong_) refuse(record_, "");
  if (rules_.framing == Framing::array) return !isBroken_;
  if (rules_.framing == Framing::sequence) {
    const bool runsOn = !isBroken_ && (*record_ | ' ') != '{' && end != end_ && !isBlank(*end);
    if (runsOn) refuse(end, "expected a space or a line break");
    return !isBroken_;
  }

  if (!isBroken_ && skipBlanks(end) != lineEnd_) refuse(skipBlanks(end), "expected the end of the line");
  if (lineEnd_ != end_) *lineEnd_ = '\n';
  if (lineEnd_ == end_ && stretch_.ending == Stretch::Ending::cut) refuse(end_, "");
  at_ = lineEnd_;
  const bool isSound = !isBroken_;
  if (rules_.skipsBrokenRecords && !isTooLong_ && !isCutShort()) isBroken_ = false;
  return isSound;
}

std::nullptr_t Records::refuse(const char* at, const char* problem) {
  isBroken_ = true;
  return scanner_.refuse(at, problem);
}

bool Records::isCutShort() const {
  return isBroken_ && stretch_.ending == Stretch::Ending::cut && end_ - scanner_.fault.at <= kLongestToken;
}

Failure Records::failure() const {
  const auto [at, problem, isTooDeep] = scanner_.fault;
  const char* const record = record_ ? record_ : at;
  if (isTooLong_ || isCutShort()) {
    return failureAt(ErrorCode::limit, record,
                     "a record is longer than the limit of " + std::to_string(rules_.longestRecord) +
                         " bytes. Look for a bracket that is never closed, or raise maximum_object_size");
  }
  if (isTooDeep) return failureAt(ErrorCode::limit, at, problem);
  if (at == firstBadByte_) {
    return failureAt(ErrorCode::input, at, "the text is not UTF-8. Name its encoding, as in encoding => 'latin-1'");
  }
  if (at == end_ && stretch_.ending == Stretch::Ending::input) {
    return failureAt(ErrorCode::input, record, "the file is truncated: it ends within a record or an array");
  }
  const std::string advice = rules_.framing == Framing::array || rules_.skipsBrokenRecords
                                 ? ""
                                 : ". With one record on each line, ignore_errors => true skips such lines";
  if (at > record && at[-1] == '\n' && *at == *record) {
    return failureAt(ErrorCode::input, record, "malformed JSON: this record is not closed" + advice);
  }
  const std::string_view rest(at, std::find(at, std::min<const char*>(at + kPadding, end_), '\n'));
  const std::string place = rest.empty() ? "" : " at " + excerpt(rest);
  return failureAt(ErrorCode::input, at, "malformed JSON" + place + ": " + problem + advice);
}

uint64_t Records::lineAt(const char* at) const {
  if (!countedTo_ || at < countedTo_) {
    countedTo_ = stretch_.text.data();
    countedLines_ = stretch_.start.line;
  }
  countedLines_ += std::count(std::exchange(countedTo_, at), at, '\n');
  return countedLines_;
}

Failure Records::failureAt(ErrorCode code, const char* at, const std::string& problem) const {
  const std::string line = std::to_string(lineAt(at));
  return {code, "'" + rules_.path + "', line " + line + ": " + problem, {{"file", rules_.path}, {"line", line}}};
}

}  // namespace morsel::json
