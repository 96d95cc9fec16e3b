#include "formats/csv/dialect.h"

namespace morsel::csv {
namespace {

char characterOf(const Spec& spec) { return spec.text().empty() ? Dialect::kNone : spec.text()[0]; }

}  // namespace

Dialect Dialect::of(const Spec& spec) {
  Dialect dialect{
      .delimiter = characterOf(spec["delimiter"]),
      .quote = characterOf(spec["quote"]),
      .escape = characterOf(spec["escape"]),
      .skipsSpaces = spec["skipsSpaces"].flag(),
      .columnCount = static_cast<uint32_t>(spec["columnCount"].size()),
      .longestRow = static_cast<uint32_t>(spec["longestRow"].size()),
      .padsShortRows = spec["padsShortRows"].flag(),
      .skipsBrokenRows = spec["skipsBrokenRows"].flag(),
      .keepsEmptyRows = spec["keepsEmptyRows"].flag(),
      .allowsQuotedNulls = spec["allowsQuotedNulls"].flag(),
  };
  for (const Spec& text : spec["nullTexts"].items()) dialect.nullTexts.push_back(text.text());
  return dialect;
}

}  // namespace morsel::csv
