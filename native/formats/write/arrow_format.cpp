// Arrow IPC files and streams. TypeScript brings the schema, and the two other flatbuffers have a fixed shape.
#include "arrow/array_builder.h"
#include "formats/write/format.h"
#include "memory/allocator.h"
#include "runtime/failure.h"
#include "runtime/time/calendar.h"

namespace morsel::write {
namespace {

constexpr std::string_view kMagic = "ARROW1";
constexpr size_t kAlignment = 8;
constexpr uint32_t kContinuation = 0xffffffff;
constexpr uint16_t kVersion5 = 4;
constexpr uint8_t kRecordBatchHeader = 3;

struct FieldNode {
  int64_t length;
  int64_t nullCount;
};
struct BufferPlace {
  size_t offset;
  size_t length;
};
struct BlockPlace {
  size_t offset;
  /** 32 bits, and their padding. */
  size_t metadataLength;
  size_t bodyLength;
};

/** Writes a flatbuffer from front to back. A reference is left open until what it points at begins. */
class FlatBuilder {
 public:
  explicit FlatBuilder(ByteBuffer& bytes) : bytes_(bytes) {}

  size_t reference() {
    bytes_.put(uint32_t{0});
    return bytes_.size() - sizeof(uint32_t);
  }
  void point(size_t reference, size_t target) {
    storeUnaligned(bytes_.data() + reference, static_cast<uint32_t>(target - reference));
  }
  /** Begins a table of `size` bytes whose fields, which the caller adds, lie at these offsets. 0 is an absent field. */
  void table(size_t reference, uint16_t size, std::initializer_list<uint16_t> offsets) {
    bytes_.padTo(kAlignment);
    const size_t start = bytes_.size();
    bytes_.put(static_cast<uint16_t>(4 + 2 * offsets.size()));
    bytes_.put(size);
    for (const uint16_t offset : offsets) bytes_.put(offset);
    bytes_.padTo(kAlignment);
    point(reference, bytes_.size());
    bytes_.put(static_cast<int32_t>(bytes_.size() - start));
  }
  template <class Struct>
  void vector(size_t reference, std::span<const Struct> items) {
    bytes_.padTo(kAlignment);
    bytes_.put(uint32_t{0});
    point(reference, bytes_.size());
    bytes_.put(static_cast<uint32_t>(items.size()));
    for (const Struct& item : items) bytes_.put(item);
  }

 private:
  ByteBuffer& bytes_;
};

/** One column of a record batch. Its buffers' offsets count from its own start. */
struct ColumnPart : Part {
  std::vector<FieldNode> nodes;
  std::vector<BufferPlace> buffers;
};

/** Arrow counts nanoseconds, where the engine counts microseconds. */
void convertIntervals(const ArrowArray& array) {
  auto* const intervals = static_cast<time::Interval*>(const_cast<void*>(array.buffers[1]));
  for (time::Interval& interval : std::span(intervals, array.length)) {
    if (!__builtin_mul_overflow(interval.microseconds, 1000, &interval.microseconds)) continue;
    fail(ErrorCode::conversion,
         "Arrow cannot hold an interval in nanoseconds. Cast it to VARCHAR, or express it in days.");
  }
}

class ArrowFormat : public Format {
 public:
  ArrowFormat(const Spec& spec, BudgetPtr budget)
      : budget_(std::move(budget)),
        compressor_(spec),
        batch_(spec["field"]),
        schemaMessage_(spec["schemaMessage"].text()),
        schemaTable_(spec["schemaTable"].size()),
        isFile_(spec["isFile"].flag()) {}

  size_t partCount() const override { return batch_.children.size(); }

  std::unique_ptr<Part> encode(const Group& group, size_t index) const override {
    const ArrowField& field = batch_.children[index];
    ArrayBuilder builder(field, budget_);
    for (const Slice& slice : group.slices) {
      const Rows::Column& column = slice.rows->columns[index];
      const uint8_t* valid = column.valid ? column.valid + slice.begin : nullptr;
      builder.append(column.values + slice.begin * widthOf(field.type), valid, slice.count());
    }
    ByteBuffer body(budget_, builder.bytes() + Buffer::kAlignment);
    auto part = std::make_unique<ColumnPart>();
    addArray(field, *builder.finish(), body, *part);
    part->chunks = {chunkOf(std::move(body))};
    return part;
  }

  std::unique_ptr<FileLayout> newFile() const override { return std::make_unique<Layout>(*this); }

 private:
  void addArray(const ArrowField& field, const ArrowArray& array, ByteBuffer& body, ColumnPart& part) const {
    if (field.format == "w:16") convertIntervals(array);
    part.nodes.push_back({array.length, array.null_count});
    for (int64_t index = 0; index < array.n_buffers; ++index) {
      const std::string_view bytes(static_cast<const char*>(array.buffers[index]), bufferSize(array, index));
      const size_t start = body.size();
      if (compressor_ && !bytes.empty()) {
        body.put(static_cast<int64_t>(bytes.size()));
        compressor_.appendTo(body, bytes);
      } else {
        body.append(bytes);
      }
      part.buffers.push_back({start, body.size() - start});
      body.padTo(kAlignment);
    }
    for (int64_t index = 0; index < array.n_children; ++index) {
      addArray(field.children[index], *array.children[index], body, part);
    }
  }

  class Layout : public FileLayout {
   public:
    explicit Layout(const ArrowFormat& format) : format_(format), blocks_(format.budget_) {}

    void begin(Chunks& output) override {
      ByteBuffer bytes(format_.budget_);
      if (format_.isFile_) bytes.append(kMagic);
      bytes.padTo(kAlignment);
      addMessage(bytes, [&] { bytes.append(format_.schemaMessage_); });
      size_ = bytes.size();
      output.push_back(chunkOf(std::move(bytes)));
    }

    void append(Parts parts, size_t rowCount, Chunks& output) override {
      ColumnPart batch;
      size_t bodySize = 0;
      for (const std::unique_ptr<Part>& part : parts) {
        const auto& column = static_cast<const ColumnPart&>(*part);
        batch.nodes.insert(batch.nodes.end(), column.nodes.begin(), column.nodes.end());
        for (const auto [offset, length] : column.buffers) batch.buffers.push_back({bodySize + offset, length});
        bodySize += sizeOf(column.chunks);
      }
      ByteBuffer bytes(format_.budget_);
      addMessage(bytes, [&] { addBatchMetadata(bytes, batch, rowCount, bodySize); });
      if (format_.isFile_) blocks_.push_back({size_, bytes.size(), bodySize});
      size_ += bytes.size() + bodySize;
      output.push_back(chunkOf(std::move(bytes)));
      for (const std::unique_ptr<Part>& part : parts) output.push_back(part->chunks[0]);
    }

    void end(Chunks& output) override {
      ByteBuffer bytes(format_.budget_);
      addMessage(bytes, [] {});
      if (format_.isFile_) {
        const size_t start = bytes.size();
        addFooter(bytes);
        bytes.put(static_cast<uint32_t>(bytes.size() - start));
        bytes.append(kMagic);
      }
      output.push_back(chunkOf(std::move(bytes)));
    }

   private:
    template <class AddMetadata>
    static void addMessage(ByteBuffer& bytes, AddMetadata addMetadata) {
      bytes.put(kContinuation);
      bytes.put(uint32_t{0});
      const size_t start = bytes.size();
      addMetadata();
      bytes.padTo(kAlignment);
      storeUnaligned(bytes.data() + start - sizeof(uint32_t), static_cast<uint32_t>(bytes.size() - start));
    }

    void addBatchMetadata(ByteBuffer& bytes, const ColumnPart& batch, size_t rowCount, size_t bodySize) const {
      FlatBuilder flat(bytes);
      // Message: version, header type, header, body length.
      flat.table(flat.reference(), 19, {16, 18, 4, 8});
      const size_t header = flat.reference();
      bytes.put(bodySize);
      bytes.put(kVersion5);
      bytes.put(kRecordBatchHeader);
      // RecordBatch: length, nodes, buffers, compression.
      flat.table(header, 24, {8, 4, 16, static_cast<uint16_t>(format_.compressor_ ? 20 : 0)});
      const size_t nodes = flat.reference();
      bytes.put(rowCount);
      const size_t buffers = flat.reference();
      const size_t compression = flat.reference();
      flat.vector<FieldNode>(nodes, batch.nodes);
      flat.vector<BufferPlace>(buffers, batch.buffers);
      if (!format_.compressor_) return;
      // BodyCompression: codec, where 0 is LZ4 and 1 is zstd.
      flat.table(compression, 5, {4});
      bytes.put<uint8_t>(format_.compressor_.codec == BlockCodec::zstd);
    }

    /** References are relative, so the footer can point at the schema within a copy of its whole message. */
    void addFooter(ByteBuffer& bytes) const {
      FlatBuilder flat(bytes);
      // Footer: version, schema, dictionaries, record batches.
      flat.table(flat.reference(), 18, {16, 4, 8, 12});
      const size_t schema = flat.reference();
      const size_t dictionaries = flat.reference();
      const size_t batches = flat.reference();
      bytes.put(kVersion5);
      flat.vector<BlockPlace>(dictionaries, {});
      flat.vector<BlockPlace>(batches, blocks_);
      flat.point(schema, bytes.size() + format_.schemaTable_);
      bytes.append(format_.schemaMessage_);
    }

    const ArrowFormat& format_;
    BudgetVector<BlockPlace> blocks_;
    size_t size_ = 0;
  };

  BudgetPtr budget_;
  Compressor compressor_;
  ArrowField batch_;
  std::string schemaMessage_;
  /** Where the schema lies in its message. */
  size_t schemaTable_;
  bool isFile_;
};

}  // namespace

std::unique_ptr<Format> arrowFormat(const Spec& spec, const BudgetPtr& budget) {
  return std::make_unique<ArrowFormat>(spec, budget);
}

}  // namespace morsel::write
