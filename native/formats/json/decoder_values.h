// The decoder's loops over one record.
#pragma once

#include "formats/json/decoder.h"
#include "formats/json/numbers.h"

namespace morsel::json {

/// The count, the validity and the end offsets of a map entry's two fields.
constexpr size_t kEntryHeader = 4 + 2 + 2 * 4;

template <class Sink, class T>
[[gnu::always_inline]] inline bool put(Sink& sink, const std::optional<T>& value) {
  if (value) storeUnaligned(sink.fixed(sizeof(T)), *value);
  return value.has_value();
}

template <class Sink>
void putCopy(Sink& sink, std::string_view text) {
  sink.build(text.size(), [&](char* target) { std::ranges::copy(text, target); });
}

/// Writes a packed sequence's count, and lets `fill` write the `size` bytes after it.
template <class Sink, class Fill>
[[gnu::always_inline]] inline void putPacked(Sink& sink, uint32_t count, size_t size, Fill fill) {
  if (size > size_t{1} << 30) fail(ErrorCode::limit, "A value is longer than the limit of 1 GB");
  sink.build(count == 0 ? 0 : 4 + size, [&](char* target) {
    if (count == 0) return;
    storeUnaligned(target, count);
    fill(target + 4);
  });
}

template <class Sink>
void putItems(Sink& sink, const Node::Parts& parts) {
  putPacked(sink, parts.validity.size(), parts.validity.size() + parts.ends.size() + parts.bytes.size(), [&](char* at) {
    for (const ByteRun* run : {&parts.validity, &parts.ends, &parts.bytes}) {
      copyBytes(at, run->view());
      at += run->size();
    }
  });
}

inline void clearItems(Node::Parts& parts) {
  for (ByteRun* run : {&parts.validity, &parts.ends, &parts.bytes}) run->clear();
}

inline void closeItem(Node::Parts& parts, bool isValid, size_t width) {
  parts.validity.append(static_cast<char>(isValid));
  if (width == 0) return storeUnaligned(parts.ends.extend(4), static_cast<uint32_t>(parts.bytes.size()));
  if (!isValid) std::memset(parts.bytes.extend(width), 0, width);
}

template <class Sink>
[[gnu::always_inline]] inline const char* Decoder::readValue(Node& node, const char* at, uint32_t depth, Sink& sink) {
  using Kind = Node::Kind;
  if (isNull(at)) return at + 4;
  switch (node.kind) {
    case Kind::string: {
      if (*at != '"') break;
      const String string = scanner_.string(at);
      if (!string.hasEscapes) [[likely]] {
        sink.borrow(string.written());
      } else if (string.end) {
        putCopy(sink, string.unescaped(scratch_));
      }
      return string.end;
    }
    case Kind::integer: {
      const Number number = scanner_.number(at);
      if (put(sink, integerOf(at, number))) return number.end;
      break;
    }
    case Kind::real: {
      const Number number = scanner_.number(at);
      if (number.end && put(sink, doubleOf(at, number))) return number.end;
      break;
    }
    case Kind::boolean:
      if ((*at != 't') & (*at != 'f')) break;
      put(sink, std::optional(*at == 't'));
      return scanner_.boolean(at);
    case Kind::list:
      if (*at == '[') return readList(node, at, depth, sink);
      break;
    case Kind::map:
      if (*at == '{') return readMap(node, at, depth, sink);
      break;
    case Kind::object:
      if (*at == '{') return readStruct(node, at, depth, sink);
      break;
    default:
      break;
  }
  return readOther(node, at, depth, sink);
}

template <class Sink>
[[gnu::noinline]] const char* Decoder::readOther(Node& node, const char* at, uint32_t depth, Sink& sink) {
  using Kind = Node::Kind;
  const bool isString = *at == '"';
  const bool isScalar = *at != '{' && *at != '[';
  const String string = isString ? scanner_.string(at) : String{};
  const char* const end = isString ? string.end : scanner_.value(at, depth);
  if (!end) return nullptr;
  const std::string_view written(at, end);

  if (node.parser && (isString || (isScalar && !node.isGuessed))) {
    const std::string_view text = isString ? string.text(scratch_) : written;
    if (!text.empty() && node.parser->parse(text, {sink.fixed(node.width), node.width})) return end;
  } else if (node.kind == Kind::hugeInteger) {
    if (put(sink, hugeIntegerOf(at, scanner_.number(at)))) return end;
  } else if (node.kind == Kind::json || (node.kind == Kind::string && !node.isGuessed)) {
    if (isScalar) {
      sink.borrow(written);
    } else {
      scratch_.clear();
      appendCompact(scratch_, written);
      putCopy(sink, scratch_.view());
    }
    return end;
  }
  return refuse(Misfit::Cause::value, node, at);
}

template <class Sink>
[[gnu::noinline]] const char* Decoder::readList(Node& node, const char* at, uint32_t depth, Sink& sink) {
  Node::Parts& parts = *node.parts;
  Node& item = *parts.item;
  clearItems(parts);
  const char* const end = scanner_.elements(at, [&](const char* element) __attribute__((always_inline)) {
    PartSink part{parts.bytes};
    element = readValue(item, element, depth + 1, part);
    closeItem(parts, part.isValid, item.width);
    return element;
  });
  if (end) putItems(sink, parts);
  return end;
}

template <class Sink>
[[gnu::noinline]] const char* Decoder::readMap(Node& node, const char* at, uint32_t depth, Sink& sink) {
  Node::Parts& parts = *node.parts;
  clearItems(parts);
  const char* const end = scanner_.members(at, [&](const String& written, const char* value) {
    const size_t start = parts.bytes.size();
    const std::string_view key = written.text(scratch_);
    std::ranges::copy(key, parts.bytes.extend(kEntryHeader + key.size()) + kEntryHeader);
    PartSink part{parts.bytes};
    value = readValue(*parts.item, value, depth + 1, part);
    const size_t size = parts.bytes.size() - start;
    char* const header = parts.bytes.extend(0) - size;
    storeUnaligned(header, uint32_t{2});
    header[4] = 1;
    header[5] = static_cast<char>(part.isValid);
    storeUnaligned(header + 6, static_cast<uint32_t>(key.size()));
    storeUnaligned(header + 10, static_cast<uint32_t>(size - kEntryHeader));
    closeItem(parts, true, 0);
    return value;
  });
  if (!end || !settleRepeats(node, at)) return nullptr;
  putItems(sink, parts);
  return end;
}

template <class Sink>
[[gnu::noinline]] const char* Decoder::readStruct(Node& node, const char* at, uint32_t depth, Sink& sink) {
  Node::Parts& parts = *node.parts;
  parts.bytes.clear();
  const auto count = static_cast<uint32_t>(parts.fields.size());
  parts.validity.clear();
  char* const validity = parts.validity.extend(count);
  std::memset(validity, 0, count);
  uint32_t next = 0;
  bool isInOrder = true;
  const char* const end =
      readMembers(node, at, depth, [&](Node& field, const char* value, bool) __attribute__((always_inline)) {
        PartSink part{parts.bytes};
        field.begin = parts.bytes.size();
        value = readValue(field, value, depth + 1, part);
        field.end = parts.bytes.size();
        validity[field.position] = static_cast<char>(part.isValid);
        isInOrder &= field.position >= next;
        next = field.position + 1;
        return value;
      });
  if (!end) return nullptr;

  const auto sizeOf = [&](uint32_t position) {
    return validity[position] ? parts.fields[position]->end - parts.fields[position]->begin : 0;
  };
  size_t size = isInOrder ? parts.bytes.size() : 0;
  for (uint32_t position = 0; !isInOrder && position < count; ++position) size += sizeOf(position);
  putPacked(sink, count, size_t{count} * 5 + size, [&](char* target) {
    char* const values = target + size_t{count} * 5;
    if (isInOrder) copyBytes(values, parts.bytes.view());
    uint32_t used = 0;
    for (uint32_t position = 0; position < count; ++position) {
      const uint32_t length = sizeOf(position);
      if (!isInOrder && length > 0)
        copyBytes(values + used, parts.bytes.view().substr(parts.fields[position]->begin, length));
      target[position] = validity[position];
      storeUnaligned(target + count + size_t{position} * 4, used += length);
    }
  });
  return end;
}

/// `read(member, at, isRepeated)` reads each value that is wanted, and gives its end.
template <class Read>
[[gnu::always_inline]] inline const char* Decoder::readMembers(Node& node, const char* at, uint32_t depth, Read read) {
  const uint64_t object = ++objectCount_;
  for (Links* links = &node.parts->first;;) {
    Node* member = nullptr;
    const auto follow = [&](const Link& link) __attribute__((always_inline)) {
      if (!link.matches(at)) return false;
      at += link.length;
      member = link.member;
      return true;
    };
    if (!follow((*links)[0]) && !follow((*links)[1])) [[unlikely]] {
      Node* found = nullptr;
      at = learnLink(node, *links, at, found);
      member = found;
    }
    if (!member) return at;
    at = skipBlanks(at);
    if (member->kind == Node::Kind::unread) {
      at = skip(*member, at, depth + 1);
    } else {
      const bool isRepeated = std::exchange(member->object, object) == object;
      if (isRepeated && repeats_ != Repeats::last) [[unlikely]] {
        if (repeats_ == Repeats::refuse) return refuse(Misfit::Cause::repeatedKey, node, at, member->key);
        at = scanner_.value(at, depth + 1);
      } else {
        at = read(*member, at, isRepeated);
      }
    }
    if (!at) [[unlikely]]
      return nullptr;
    links = &member->links;
  }
}

[[gnu::always_inline]] inline const char* Decoder::skip(Node& node, const char* at, uint32_t depth) {
  return *at == '{' ? skipObject(node, at, depth) : scanner_.value(at, depth);
}

}  // namespace morsel::json
