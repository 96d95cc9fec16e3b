#include "arrow/c_data.h"

#include <cerrno>

#include "runtime/failure.h"

namespace morsel {
namespace {

/** Children own themselves, so that a consumer may move one out and release its parent. */
struct SchemaHolder {
  std::string format;
  std::string name;
  std::vector<Owned<ArrowSchema>> children;
  std::vector<ArrowSchema*> childAddresses;
  Owned<ArrowSchema> dictionary;
};

struct ArrayHolder {
  ArrayParts parts;
  std::vector<const void*> bufferAddresses;
  std::vector<ArrowArray*> childAddresses;
};

struct StreamHolder {
  std::shared_ptr<const ArrowField> field;
  std::function<Owned<ArrowArray>()> next;
  std::exception_ptr lastFailure;
  const char* lastMessage = nullptr;
};

template <class Holder, class T>
void releaseHolder(T* structure) {
  delete static_cast<Holder*>(structure->private_data);
  structure->release = nullptr;
}

template <class T>
std::vector<T*> addressesOf(std::vector<Owned<T>>& structures) {
  std::vector<T*> addresses;
  addresses.reserve(structures.size());
  for (Owned<T>& structure : structures) addresses.push_back(structure.get());
  return addresses;
}

StreamHolder& holderOf(ArrowArrayStream* stream) { return *static_cast<StreamHolder*>(stream->private_data); }

/** No exception may cross the C interface. */
template <class T, class Produce>
int answer(ArrowArrayStream* stream, T* out, Produce produce) noexcept {
  StreamHolder& holder = holderOf(stream);
  try {
    *out = produce(holder).surrender();
    return 0;
  } catch (const std::exception& error) {
    holder.lastFailure = std::current_exception();
    holder.lastMessage = error.what();
    return EIO;
  }
}

void expectSuccess(ArrowArrayStream& stream, int status) {
  if (status == 0) return;
  const char* message = stream.get_last_error(&stream);
  fail(ErrorCode::io, std::string("An Arrow stream failed: ") + (message ? message : "it gave no reason"));
}

}  // namespace

ArrowField::ArrowField(const Spec& spec)
    : format(spec["format"].text()),
      name(spec["name"].text()),
      nullable(spec["nullable"].flag()),
      type(spec["type"].type()) {
  const std::vector<Spec>& items = spec["children"].items();
  children.reserve(items.size());
  for (const Spec& child : items) children.emplace_back(child);
  if (!spec["dictionary"].isNull()) dictionary = std::make_shared<ArrowField>(spec["dictionary"]);
}

Owned<ArrowSchema> exportSchema(const ArrowField& field) {
  auto holder = std::make_unique<SchemaHolder>();
  holder->format = field.format;
  holder->name = field.name;
  for (const ArrowField& child : field.children) holder->children.push_back(exportSchema(child));
  holder->childAddresses = addressesOf(holder->children);
  if (field.dictionary) holder->dictionary = exportSchema(*field.dictionary);
  Owned<ArrowSchema> schema;
  *schema.get() = {.format = holder->format.c_str(),
                   .name = holder->name.c_str(),
                   .flags = field.nullable ? ARROW_FLAG_NULLABLE : 0,
                   .n_children = static_cast<int64_t>(holder->children.size()),
                   .children = holder->childAddresses.data(),
                   .dictionary = field.dictionary ? holder->dictionary.get() : nullptr,
                   .release = releaseHolder<SchemaHolder>,
                   .private_data = holder.release()};
  return schema;
}

Owned<ArrowArray> exportArray(ArrayParts parts) {
  auto holder = std::make_unique<ArrayHolder>();
  ArrayParts& held = holder->parts = std::move(parts);
  holder->bufferAddresses.reserve(held.buffers.size());
  for (const ArrowBuffer& buffer : held.buffers) holder->bufferAddresses.push_back(buffer.data);
  holder->childAddresses = addressesOf(held.children);
  Owned<ArrowArray> array;
  *array.get() = {.length = held.length,
                  .null_count = held.nullCount,
                  .n_buffers = static_cast<int64_t>(held.buffers.size()),
                  .n_children = static_cast<int64_t>(held.children.size()),
                  .buffers = holder->bufferAddresses.data(),
                  .children = holder->childAddresses.data(),
                  .dictionary = held.dictionary ? held.dictionary.get() : nullptr,
                  .release = releaseHolder<ArrayHolder>,
                  .private_data = holder.release()};
  return array;
}

Owned<ArrowArrayStream> exportStream(std::shared_ptr<const ArrowField> field, std::function<Owned<ArrowArray>()> next) {
  Owned<ArrowArrayStream> stream;
  stream->private_data = new StreamHolder{std::move(field), std::move(next), nullptr};
  stream->release = releaseHolder<StreamHolder>;
  stream->get_schema = [](ArrowArrayStream* self, ArrowSchema* out) {
    return answer(self, out, [](StreamHolder& holder) { return exportSchema(*holder.field); });
  };
  stream->get_next = [](ArrowArrayStream* self, ArrowArray* out) {
    return answer(self, out, [](StreamHolder& holder) { return holder.next(); });
  };
  stream->get_last_error = [](ArrowArrayStream* self) { return holderOf(self).lastMessage; };
  return stream;
}

size_t bufferSize(const ArrowArray& array, size_t index) {
  if (array.release != releaseHolder<ArrayHolder, ArrowArray>) {
    fail(ErrorCode::internal, "The sizes of an Arrow array's buffers are unknown");
  }
  return static_cast<const ArrayHolder*>(array.private_data)->parts.buffers.at(index).size;
}

Owned<ArrowSchema> readSchema(ArrowArrayStream& stream) {
  Owned<ArrowSchema> schema;
  expectSuccess(stream, stream.get_schema(&stream, schema.get()));
  return schema;
}

Owned<ArrowArray> readNext(ArrowArrayStream& stream) {
  Owned<ArrowArray> array;
  expectSuccess(stream, stream.get_next(&stream, array.get()));
  return array;
}

}  // namespace morsel
