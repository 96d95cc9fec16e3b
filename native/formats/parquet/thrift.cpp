#include "formats/parquet/thrift.h"

namespace morsel::parquet {

void ThriftReader::skip() {
  switch (pending_) {
    case ThriftType::booleanTrue:
    case ThriftType::booleanFalse:
      break;
    case ThriftType::i8:
    case ThriftType::i16:
    case ThriftType::i32:
    case ThriftType::i64:
      integer();
      break;
    case ThriftType::float64:
      bytes_.take(8);
      break;
    case ThriftType::uuid:
      bytes_.take(16);
      break;
    case ThriftType::binary:
      binary();
      break;
    case ThriftType::list:
    case ThriftType::set:
      elements([] {});
      break;
    case ThriftType::structure:
      fields([](int) {});
      break;
    case ThriftType::map: {
      descend();
      uint64_t left = bytes_.varint();
      for (const uint8_t types = left > 0 ? bytes_.byte() : 0; left > 0; --left) {
        for (const uint8_t type : {types >> 4, types & 15}) {
          beginElement(type);
          skip();
        }
      }
      --depth_;
      break;
    }
    default:
      corrupt("its metadata has a field of an unknown type");
  }
  pending_ = ThriftType::stop;
}

}  // namespace morsel::parquet
