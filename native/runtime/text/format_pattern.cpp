#include "runtime/text/format_pattern.h"

#include "runtime/text/conversion.h"
#include "runtime/text/runs.h"
#include "runtime/text/utf8.h"

namespace morsel {
namespace {

constexpr int kAbsent = FormatField::kAbsent;

class PatternParser {
 public:
  PatternParser(std::string_view pattern, size_t argumentCount)
      : pattern_(pattern), rest_(pattern), argumentCount_(argumentCount) {
    checkPatternSize(pattern);
  }

  /** Each of the `marks` stands for itself when doubled, and the first of them opens a field. */
  FormatPattern parse(std::string_view marks, FormatField (PatternParser::*parseField)()) {
    FormatPattern result;
    while (!rest_.empty()) {
      const char byte = rest_.front();
      rest_.remove_prefix(1);
      if (marks.find(byte) == std::string_view::npos || take({&byte, 1})) {
        result.literals.back() += byte;
        continue;
      }
      if (byte != marks.front()) refuse(std::string("has a lone ") + byte);
      result.fields.push_back((this->*parseField)());
      result.literals.emplace_back();
    }
    return result;
  }

  FormatField braceField() {
    FormatField field;
    field.argument = argument(takeNumber());
    if (take(":")) {
      takeAlignment(field);
      if (const char sign = take("+- "); sign != '-') field.sign = sign;
      field.alternate = take("#");
      if (take("0")) padWithZeros(field);
      field.width = std::max(takeNumber(), 0);
      field.thousands = take(",_'");
      if (take("t") && !rest_.empty() && static_cast<uint8_t>(rest_.front()) < 0x80)
        field.thousands = take(rest_.substr(0, 1));
      if (take(".")) {
        field.precision = takeNumber();
        if (field.precision == kAbsent) refuse("has a point with no precision");
      }
      field.type = take("sdcbBoxXeEfFgG");
    }
    if (!take("}")) refuse("has a field that is malformed or not closed");
    return field;
  }

  FormatField percentField() {
    FormatField field;
    field.align = '>';
    const std::string_view start = rest_;
    const int place = takeNumber();
    const bool isNumbered = place > 0 && take("$");
    if (!isNumbered) rest_ = start;
    takeFlags(field);
    if (take("*"))
      field.widthArgument = argument(kAbsent);
    else
      field.width = std::max(takeNumber(), 0);
    if (take(".")) {
      if (take("*"))
        field.precisionArgument = argument(kAbsent);
      else
        field.precision = std::max(takeNumber(), 0);
    }
    while (take("hlLjzt")) {
    }
    field.type = take("sdiucbBoxXeEfFgG");
    if (!field.type) refuse("has a % with no known conversion after it");
    if (field.type == 'i' || field.type == 'u') field.type = 'd';
    field.argument = argument(isNumbered ? place - 1 : kAbsent);
    return field;
  }

 private:
  [[noreturn]] void refuse(const std::string& problem) const {
    fail(ErrorCode::input, "The format " + quoteValue(pattern_) + " " + problem);
  }

  /** Takes the next byte if it is one of these, and otherwise gives zero. */
  char take(std::string_view choices) {
    if (rest_.empty() || choices.find(rest_.front()) == std::string_view::npos) return 0;
    return std::exchange(rest_, rest_.substr(1)).front();
  }

  int takeNumber() {
    int number = kAbsent;
    while (const char digit = take("0123456789")) {
      number = std::max(number, 0) * 10 + (digit - '0');
      if (number > FormatField::kLargest) refuse("has a number above " + std::to_string(FormatField::kLargest));
    }
    return number;
  }

  void takeAlignment(FormatField& field) {
    const size_t fillBytes = rest_.empty() ? 0 : nextCharacter(rest_, 0);
    if (!rest_.starts_with('}') && rest_.substr(fillBytes, 1).find_first_of("<>^=") == 0) {
      field.fill = rest_.substr(0, fillBytes);
      rest_.remove_prefix(fillBytes);
    }
    field.align = take("<>^=");
  }

  void takeFlags(FormatField& field) {
    bool zeros = false;
    while (const char flag = take("-+ #0,_'")) {
      if (flag == '-')
        field.align = '<';
      else if (flag == '+' || flag == ' ')
        field.sign = std::max(field.sign, flag);
      else if (flag == '#')
        field.alternate = true;
      else if (flag == '0')
        zeros = true;
      else
        field.thousands = flag;
    }
    if (zeros && field.align != '<') padWithZeros(field);
  }

  static void padWithZeros(FormatField& field) {
    field.fill = "0";
    field.align = '=';
  }

  /** The argument with that index or, where it is absent, the next one. */
  int argument(int index) {
    if (index == kAbsent) index = nextArgument_++;
    if (static_cast<size_t>(index) >= argumentCount_)
      refuse("needs more than the " + std::to_string(argumentCount_) + " values that it was given");
    return index;
  }

  std::string_view pattern_;
  std::string_view rest_;
  size_t argumentCount_;
  int nextArgument_ = 0;
};

}  // namespace

FormatPattern parseBracePattern(std::string_view pattern, size_t argumentCount) {
  return PatternParser(pattern, argumentCount).parse("{}", &PatternParser::braceField);
}

FormatPattern parsePercentPattern(std::string_view pattern, size_t argumentCount) {
  return PatternParser(pattern, argumentCount).parse("%", &PatternParser::percentField);
}

}  // namespace morsel
