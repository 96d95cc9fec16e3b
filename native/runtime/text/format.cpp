#include "runtime/numbers/print.h"
#include "runtime/text/ascii.h"
#include "runtime/text/format_pattern.h"
#include "runtime/text/runs.h"
#include "runtime/text/utf8.h"
#include "runtime/text/writer.h"

namespace morsel {
namespace {

constexpr int kAbsent = FormatField::kAbsent;

bool isOneOf(char type, std::string_view types) { return std::find(types.begin(), types.end(), type) != types.end(); }

/** Writes single values, as their fields ask. */
class FieldWriter {
 public:
  FieldWriter(TextWriter& writer, bool isPercentStyle) : writer_(writer), isPercentStyle_(isPercentStyle) {}

  void write(const FormatField& field, std::string_view text) {
    if (field.type && field.type != 's') refuse(field, "text");
    if (field.precision != kAbsent) text = text.substr(0, skipCharacters(text, 0, field.precision));
    pad(field, '<', "", text);
  }

  void write(const FormatField& field, bool value) {
    if (field.type && field.type != 's')
      write(field, int128{value});
    else
      write(field, std::string_view(value ? "true" : "false"));
  }

  void write(const FormatField& field, int128 value) {
    if (isOneOf(field.type, "eEfFgG")) return write(field, static_cast<double>(value));
    if (field.type == 'c') return writeCharacter(field, value);
    if (field.precision != kAbsent && !isPercentStyle_)
      fail(ErrorCode::input, "A format gives a precision to an integer. Add the type f, as in {:.2f}");
    const int base = isOneOf(field.type, "xX") ? 16 : isOneOf(field.type, "bB") ? 2 : field.type == 'o' ? 8 : 10;
    // C shows the two's complement of a negative number.
    if (isPercentStyle_ && base != 10 && value < 0 && value >= INT64_MIN) value = static_cast<uint64_t>(value);
    char buffer[130];
    char* const end =
        base == 10 ? printInteger(buffer, value) : std::to_chars(buffer, std::end(buffer), value, base).ptr;
    const std::string_view digits(buffer + (value < 0), end);
    digits_.assign(std::max<ptrdiff_t>(field.precision - std::ssize(digits), 0), '0').append(digits);
    std::string prefix = signOf(field, value < 0);
    if (field.alternate && base != 10 && (value != 0 || (base != 8 && !isPercentStyle_)))
      prefix += base == 8 ? "0" : std::string{'0', field.type};
    finishNumber(field, prefix, base == 10 ? digits_.size() : 0);
  }

  void write(const FormatField& field, double value) {
    if (field.type && !isOneOf(field.type, "seEfFgG")) refuse(field, "a fraction");
    const bool isPlain = !field.type || field.type == 's';
    const int precision = field.precision == kAbsent ? 6 : field.precision;
    const double magnitude = std::abs(value);
    constexpr size_t kMostWholeDigits = 320;
    if (buffer_.size() < kMostWholeDigits + precision) buffer_.resize(kMostWholeDigits + precision);
    char* const first = buffer_.data();
    const auto print = [&](std::chars_format format, int digits) {
      return std::to_chars(first, first + buffer_.size(), magnitude, format, digits).ptr;
    };
    char* end = nullptr;
    if (!std::isfinite(value) || (isPlain && field.precision == kAbsent)) {
      end = printFloat(first, magnitude);
    } else if (isOneOf(field.type, "eEfF")) {
      end = print(isOneOf(field.type, "eE") ? std::chars_format::scientific : std::chars_format::fixed, precision);
    } else if (isPlain || field.alternate) {
      // Like the general form, but it keeps trailing zeros.
      const int significant = std::max(precision, 1);
      end = print(std::chars_format::scientific, significant - 1);
      const int exponent = std::stoi(std::string(std::find(first, end, 'e') + 1, end));
      if (exponent >= -4 && exponent < significant) end = print(std::chars_format::fixed, significant - 1 - exponent);
    } else {
      end = print(std::chars_format::general, precision);
    }
    digits_.assign(first, end);
    finishNumber(field, signOf(field, std::signbit(value) && !std::isnan(value)),
                 std::find_if_not(first, end, isDigit) - first);
  }

 private:
  [[noreturn]] static void refuse(const FormatField& field, const std::string& what) {
    fail(ErrorCode::input,
         std::string("The format type '") + field.type + "' cannot write " + what + ". Use 's', or cast the value");
  }

  static std::string signOf(const FormatField& field, bool negative) {
    return negative ? "-" : std::string(field.sign ? 1 : 0, field.sign);
  }

  void writeCharacter(const FormatField& field, int128 code) {
    if (code < 0 || code > INT32_MAX || !utf8proc_codepoint_valid(static_cast<int32_t>(code)))
      refuse(field, "a number that is no Unicode character");
    char bytes[4];
    pad(field, '<', "", {bytes, putCodePoint(bytes, static_cast<int32_t>(code))});
  }

  void finishNumber(const FormatField& field, std::string_view prefix, size_t wholeDigits) {
    if (isOneOf(field.type, "XEFG")) {
      for (char& digit : digits_) digit -= digit >= 'a' ? 'a' - 'A' : 0;
    }
    if (field.thousands == '.') std::replace(digits_.begin(), digits_.end(), '.', ',');
    for (; field.thousands && wholeDigits > 3; wholeDigits -= 3) digits_.insert(wholeDigits - 3, 1, field.thousands);
    pad(field, '>', prefix, digits_);
  }

  void pad(const FormatField& field, char defaultAlign, std::string_view prefix, std::string_view body) {
    const size_t length = field.width == 0 ? 0 : prefix.size() + countCharacters(body);
    const size_t padding = std::max<size_t>(field.width, length) - length;
    const char align = field.align ? field.align : defaultAlign;
    const size_t before = align == '<' ? 0 : align == '^' ? padding / 2 : padding;
    if (align == '=') writer_.append(prefix);
    writer_.repeat(field.fill, before);
    if (align != '=') writer_.append(prefix);
    writer_.append(body);
    writer_.repeat(field.fill, padding - before);
  }

  TextWriter& writer_;
  bool isPercentStyle_;
  std::string buffer_;
  std::string digits_;
};

/** Inputs: the pattern, then its arguments, each a `bool`, `i128`, `f64` or `str`. */
template <bool IsPercentStyle>
class Format : public Routine {
 public:
  Flow run(Call& call) override {
    TextWriter writer(call);
    FieldWriter fields(writer, IsPercentStyle);
    forEachRun<Text>(call, 0, 0, [&](const Run& run) {
      prepare(call.input<Text>(0)[run.begin].view(), call.inputCount() - 1);
      run.fill(call.output<Text>(0), [&](uint32_t row) {
        for (size_t index = 0; index < parsed_.fields.size(); ++index) {
          const FormatField& field = parsed_.fields[index];
          writer.append(parsed_.literals[index]);
          if (field.widthArgument == kAbsent && field.precisionArgument == kAbsent)
            write(call, row, field, fields);
          else
            write(call, row, withSizes(call, row, field), fields);
        }
        writer.append(parsed_.literals.back());
        return writer.finish();
      });
    });
    return Flow::next;
  }

 private:
  void prepare(std::string_view pattern, size_t argumentCount) {
    if (pattern == pattern_) return;
    parsed_ = (IsPercentStyle ? parsePercentPattern : parseBracePattern)(pattern, argumentCount);
    pattern_ = pattern;
  }

  static void write(const Call& call, uint32_t row, const FormatField& field, FieldWriter& fields) {
    const size_t input = field.argument + 1;
    switch (call.inputType(input)) {
      case Type::boolean:
        return fields.write(field, call.input<bool>(input)[row]);
      case Type::i128:
        return fields.write(field, call.input<int128>(input)[row]);
      case Type::f64:
        return fields.write(field, call.input<double>(input)[row]);
      default:
        return fields.write(field, call.input<Text>(input)[row].view());
    }
  }

  static FormatField withSizes(const Call& call, uint32_t row, FormatField field) {
    const auto sizeFrom = [&](int argument) {
      const int128 size = call.inputType(argument + 1) == Type::i128 ? call.input<int128>(argument + 1)[row] : -1;
      if (size < 0 || size > FormatField::kLargest)
        fail(ErrorCode::input, "A * in a format needs an integer from 0 to " + std::to_string(FormatField::kLargest));
      return static_cast<int>(size);
    };
    if (field.widthArgument != kAbsent) field.width = sizeFrom(field.widthArgument);
    if (field.precisionArgument != kAbsent) field.precision = sizeFrom(field.precisionArgument);
    return field;
  }

  std::string pattern_;
  FormatPattern parsed_;
};

const RoutineKind<Format<false>> braces("text.format_braces");
const RoutineKind<Format<true>> percents("text.format_percents");

}  // namespace
}  // namespace morsel
