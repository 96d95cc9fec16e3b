// Files of printed lines. Each group is compressed on its own: gzip members, and zstd frames, may follow one another.
#include "formats/write/format.h"
#include "formats/write/text_fields.h"

namespace morsel::write {
namespace {

std::string_view linesOf(const Slice& slice) {
  const size_t* starts = slice.rows->lineStarts.as<size_t>();
  return slice.rows->memory.view().substr(starts[slice.begin], starts[slice.end] - starts[slice.begin]);
}

/**
 * A file is `opening`, its groups with `between` among them, and `closing`. Each line begins with `between` too, which
 * a group drops from its first, since it cannot know whether it comes first in its file.
 */
class LinesFormat : public Format {
 public:
  LinesFormat(const Spec& spec, const BudgetPtr& budget)
      : budget_(budget),
        compressor_(spec),
        betweenSize_(spec["between"].text().size()),
        opening_(pack(spec["header"].isNull() ? spec["opening"].text() : headerOf(spec))),
        between_(pack(spec["between"].text())),
        closing_(pack(spec["closing"].text())),
        empty_(pack(spec["header"].isNull() ? spec["empty"].text() : headerOf(spec), true)) {}

  size_t partCount() const override { return 1; }

  std::unique_ptr<Part> encode(const Group& group, size_t) const override {
    auto part = std::make_unique<Part>();
    const Slice& first = group.slices[0];
    if (!compressor_ && first.count() == group.rowCount && first.count() == first.rows->count) {
      part->chunks = {{linesOf(first).substr(betweenSize_), first.rows}};
      return part;
    }
    size_t size = 0;
    for (const Slice& slice : group.slices) size += linesOf(slice).size();
    ByteBuffer lines(budget_, size);
    for (const Slice& slice : group.slices) lines.append(linesOf(slice).substr(&slice == &first ? betweenSize_ : 0));
    part->chunks = {compressor_ ? pack(lines.view()) : chunkOf(std::move(lines))};
    return part;
  }

  std::unique_ptr<FileLayout> newFile() const override { return std::make_unique<Layout>(*this); }

 private:
  class Layout : public FileLayout {
   public:
    explicit Layout(const LinesFormat& format) : format_(format) {}

    void begin(Chunks&) override {}
    void append(Parts parts, size_t, Chunks& output) override {
      output.push_back(std::exchange(hasRows_, true) ? format_.between_ : format_.opening_);
      output.push_back(parts[0]->chunks[0]);
    }
    void end(Chunks& output) override { output.push_back(hasRows_ ? format_.closing_ : format_.empty_); }

   private:
    const LinesFormat& format_;
    bool hasRows_ = false;
  };

  static std::string headerOf(const Spec& spec) {
    const CsvFields fields(spec);
    std::string line;
    for (const Spec& name : spec["header"].items()) {
      if (!line.empty()) line += spec["delimiter"].text();
      const Text text = Text::of(name.text());
      const size_t start = line.size();
      line.resize(start + CsvFields::roomFor(text) + sizeof(Bytes16));
      line.resize(fields.print(line.data() + start, text, {.isText = true, .isForced = false}) - line.data());
    }
    return line + spec["ending"].text();
  }

  /** No bytes stay no bytes, unless they are the whole file, which must still be valid in its compression. */
  Chunk pack(std::string_view text, bool isWholeFile = false) const {
    if (text.empty() && !isWholeFile) return {};
    ByteBuffer packed(budget_);
    compressor_.appendTo(packed, text);
    ByteBuffer fitted(budget_, packed.size());
    fitted.append(packed.view());
    return chunkOf(std::move(fitted));
  }

  BudgetPtr budget_;
  Compressor compressor_;
  size_t betweenSize_;
  Chunk opening_;
  Chunk between_;
  Chunk closing_;
  Chunk empty_;
};

}  // namespace

std::unique_ptr<Format> linesFormat(const Spec& spec, const BudgetPtr& budget) {
  return std::make_unique<LinesFormat>(spec, budget);
}

}  // namespace morsel::write
