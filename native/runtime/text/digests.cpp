#include "runtime/text/hex.h"
#include "runtime/text/md5.h"
#include "runtime/text/openssl.h"

namespace morsel {
namespace {

/** The digest that the option `algorithm` names, in hexadecimal. */
class Digest : public Routine {
 public:
  explicit Digest(Call& call) {
    const std::string& name = call.options()["algorithm"].text();
    isMd5_ = name == "MD5";
    algorithm_.reset(EVP_MD_fetch(nullptr, name.c_str(), nullptr));
    if (!algorithm_ || !context_) fail(ErrorCode::unsupported, "The OpenSSL of this Node.js does not offer " + name);
  }

  Flow run(Call& call) override {
    TextWriter writer(call);
    const Text* const texts = call.input<Text>(0);
    const uint8_t* const guard = call.guard();
    Text* const output = call.output<Text>(0);
    std::array<std::string_view, kMd5Lanes> messages;
    std::array<uint32_t, kMd5Lanes> rows{};
    for (uint32_t row = 0; row < call.count;) {
      size_t lanes = 0;
      for (; row < call.count && lanes < kMd5Lanes; ++row) {
        if (!guard || guard[row]) call.spend(2 * size_t{texts[row].size()});
        if (guard && !guard[row])
          output[row] = {};
        else if (isMd5_ && texts[row].size() <= kLongestMd5InLane)
          messages[lanes] = texts[row].view(), rows[lanes++] = row;
        else
          output[row] = digestOf(writer, texts[row].view());
      }
      const auto digests = md5InLanes({messages.data(), lanes});
      for (size_t lane = 0; lane < lanes; ++lane)
        output[rows[lane]] = writeHex(writer, {digests[lane].data(), digests[lane].size()}, kLowerDigits);
    }
    return Flow::next;
  }

 private:
  Text digestOf(TextWriter& writer, std::string_view bytes) {
    char digest[64];
    unsigned length = 0;
    const bool succeeded = EVP_DigestInit_ex(context_.get(), algorithm_.get(), nullptr) &&
                           EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) &&
                           EVP_DigestFinal_ex(context_.get(), digest, &length);
    if (!succeeded) fail(ErrorCode::internal, "OpenSSL could not compute a digest");
    return writeHex(writer, {digest, length}, kLowerDigits);
  }

  bool isMd5_;
  std::unique_ptr<EVP_MD, void (*)(EVP_MD*)> algorithm_{nullptr, EVP_MD_free};
  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

const RoutineKind<Digest> digest("bytes.digest");

}  // namespace
}  // namespace morsel
