// Loads object files through ORC. JITLink fills pages while they are writable, and only then makes them executable.

#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#include <llvm/ExecutionEngine/Orc/Core.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#include <llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h>

#include <cmath>
#include <mutex>

#include "jit/compiler.h"
#include "jit/expected.h"
#include "runtime/text.h"

namespace morsel::jit {
namespace {

namespace orc = llvm::orc;

int32_t compareText(uint64_t leftHead, uint64_t leftTail, uint64_t rightHead, uint64_t rightTail) {
  return compare(Text{leftHead, leftTail}, Text{rightHead, rightTail});
}

int128 multiplyChecked(int128 left, int128 right, int* overflowed) {
  *overflowed = __builtin_mul_overflow(left, right, &left) ? 1 : 0;
  return left;
}

template <class To, class From>
To cast(From value) {
  return static_cast<To>(value);
}

/** A saturating conversion calls it for every value, and then discards the result for those out of range. */
template <class To, class From>
To truncate(From value) {
  constexpr bool kIsSigned = To(-1) < To(0);
  const bool fits = kIsSigned ? value >= -0x1p127 && value < 0x1p127 : value >= 0 && value < 0x1p128;
  return fits ? static_cast<To>(value) : 0;
}

template <class T, template <class> class Operator>
T apply(T left, T right) {
  return Operator<T>()(left, right);
}

template <class Signature>
orc::ExecutorAddr addressOf(Signature* function) {
  return orc::ExecutorAddr::fromPtr(function);
}

/** All that compiled code can call: our helper, and whatever LLVM may turn the IR of an opcode into. */
std::vector<std::pair<const char*, orc::ExecutorAddr>> libraryFunctions() {
  return {
      {kCompareText, addressOf(compareText)},
      {"__divti3", addressOf(apply<int128, std::divides>)},
      {"__modti3", addressOf(apply<int128, std::modulus>)},
      {"__udivti3", addressOf(apply<uint128, std::divides>)},
      {"__umodti3", addressOf(apply<uint128, std::modulus>)},
      {"__multi3", addressOf(apply<uint128, std::multiplies>)},
      {"__muloti4", addressOf(multiplyChecked)},
      {"__floattidf", addressOf(cast<double, int128>)},
      {"__floattisf", addressOf(cast<float, int128>)},
      {"__floatuntidf", addressOf(cast<double, uint128>)},
      {"__floatuntisf", addressOf(cast<float, uint128>)},
      {"__fixdfti", addressOf(truncate<int128, double>)},
      {"__fixsfti", addressOf(truncate<int128, float>)},
      {"__fixunsdfti", addressOf(truncate<uint128, double>)},
      {"__fixunssfti", addressOf(truncate<uint128, float>)},
      {"fmod", addressOf<double(double, double)>(::fmod)},
      {"fmodf", addressOf(::fmodf)},
      {"round", addressOf<double(double)>(::round)},
      {"roundf", addressOf(::roundf)},
      {"memcpy", addressOf(::memcpy)},
      {"memmove", addressOf(::memmove)},
      {"memset", addressOf(::memset)},
  };
}

/** The process's one ORC session, with a library for each compilation. It is never destroyed. */
class Linker {
 public:
  static Linker& shared() {
    static auto* const linker = new Linker;
    return *linker;
  }

  orc::JITDylib& createLibrary() {
    const std::lock_guard lock(mutex_);
    orc::JITDylib& library = session_.createBareJITDylib(std::to_string(++libraryCount_));
    library.addToLinkOrder(runtime_);
    return library;
  }

  std::vector<LoopFunction> load(orc::JITDylib& library, const std::string& object, size_t loopCount) {
    const std::lock_guard lock(mutex_);
    check(layer_.add(library, llvm::MemoryBuffer::getMemBufferCopy(object)));
    std::vector<LoopFunction> loops;
    loops.reserve(loopCount);
    for (size_t index = 0; index < loopCount; ++index)
      loops.push_back(valueOf(session_.lookup({&library}, symbol(loopName(index)))).getAddress().toPtr<LoopFunction>());
    return loops;
  }

  void removeLibrary(orc::JITDylib& library) {
    const std::lock_guard lock(mutex_);
    llvm::consumeError(session_.removeJITDylib(library));
    session_.getSymbolStringPool()->clearDeadEntries();
  }

 private:
  Linker()
      : session_(
            valueOf(orc::SelfExecutorProcessControl::Create(nullptr, std::make_unique<orc::InPlaceTaskDispatcher>()))),
        layer_(session_),
        runtime_(session_.createBareJITDylib("runtime")) {
    orc::SymbolMap symbols;
    for (const auto& [name, address] : libraryFunctions())
      symbols[symbol(name)] = {address, llvm::JITSymbolFlags::Exported | llvm::JITSymbolFlags::Callable};
    check(runtime_.define(orc::absoluteSymbols(std::move(symbols))));
  }

  orc::SymbolStringPtr symbol(const std::string& name) {
    return session_.intern(session_.getTargetTriple().isOSBinFormatMachO() ? "_" + name : name);
  }

  /** Linking is brief, and one at a time it cannot race with the removal of a library. */
  std::mutex mutex_;
  orc::ExecutionSession session_;
  orc::ObjectLinkingLayer layer_;
  orc::JITDylib& runtime_;
  uint64_t libraryCount_ = 0;
};

struct LinkedCode final : Code {
  ~LinkedCode() override { linker.removeLibrary(library); }

  Linker& linker = Linker::shared();
  orc::JITDylib& library = linker.createLibrary();
};

}  // namespace

std::shared_ptr<Code> link(const std::string& object, size_t loopCount) {
  const auto code = std::make_shared<LinkedCode>();
  code->loops = Linker::shared().load(code->library, object, loopCount);
  return code;
}

}  // namespace morsel::jit
