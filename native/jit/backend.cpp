// Takes loops through LLVM's passes and code generator.

#include <llvm/ADT/SmallString.h>
#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/BlockFrequencyInfo.h>
#include <llvm/Analysis/BranchProbabilityInfo.h>
#include <llvm/Analysis/DemandedBits.h>
#include <llvm/Analysis/LastRunTrackingAnalysis.h>
#include <llvm/Analysis/LoopAccessAnalysis.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ProfileSummaryInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h>
#include <llvm/IR/DiagnosticHandler.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/InstCombine/InstCombine.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Vectorize/LoopVectorize.h>

#include <mutex>

#include "jit/compiler.h"
#include "jit/expected.h"
#include "jit/lower.h"

namespace morsel::jit {
namespace {

/** LLVM is linked privately, so its options reach no other user of it in the process. */
void tuneLlvm() {
  constexpr std::pair<const char*, const char*> kOptions[] = {
      // Each of these costs a tenth to a third of the compile time, and gains nothing on such plain loops.
      {"enable-epilogue-vectorization", "false"},
      {"force-vector-interleave", "1"},
      {"disable-lsr", "true"},
      // Conditions on data are unpredictable, so selects and conjunctions must not become branches.
      {"x86-cmov-converter", "false"},
      {"disable-cgp-select2branch", "true"},
      {"jump-is-expensive", "true"},
  };
  for (const auto& [name, value] : kOptions)
    if (llvm::cl::Option* option = llvm::cl::getRegisteredOptions().lookup(name)) option->addOccurrence(0, name, value);
}

/** LLVM would print its remarks on loops that it cannot vectorise, and end the process on an error. */
struct Diagnostics final : llvm::DiagnosticHandler {
  bool handleDiagnostics(const llvm::DiagnosticInfo& /*diagnostic*/) override { return true; }
};

const llvm::orc::JITTargetMachineBuilder& host() {
  static const auto* const builder = [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    tuneLlvm();
    auto* detected = new llvm::orc::JITTargetMachineBuilder(valueOf(llvm::orc::JITTargetMachineBuilder::detectHost()));
    detected->setRelocationModel(llvm::Reloc::PIC_).setCodeModel(llvm::CodeModel::Small);
    // A fused multiply-add would round differently from the interpreter.
    detected->getOptions().AllowFPOpFusion = llvm::FPOpFusion::Strict;
    return detected;
  }();
  return *builder;
}

/** The chosen passes, with only the analyses that they ask for. A PassBuilder would link all of LLVM's passes in. */
class Optimizer {
 public:
  explicit Optimizer(const llvm::TargetMachine& machine) {
    functions_.registerPass([&] { return machine.getTargetIRAnalysis(); });
    functions_.registerPass([&] { return llvm::ModuleAnalysisManagerFunctionProxy(modules_); });
    provide<llvm::AAManager, llvm::AssumptionAnalysis, llvm::BlockFrequencyAnalysis, llvm::BranchProbabilityAnalysis,
            llvm::DemandedBitsAnalysis, llvm::DominatorTreeAnalysis, llvm::LastRunTrackingAnalysis,
            llvm::LoopAccessAnalysis, llvm::LoopAnalysis, llvm::OptimizationRemarkEmitterAnalysis,
            llvm::PassInstrumentationAnalysis, llvm::PostDominatorTreeAnalysis, llvm::ScalarEvolutionAnalysis,
            llvm::ShouldRunExtraVectorPasses, llvm::TargetLibraryAnalysis>();
    modules_.registerPass([] { return llvm::ProfileSummaryAnalysis(); });

    scalarPasses_.addPass(llvm::EarlyCSEPass());
    scalarPasses_.addPass(llvm::InstCombinePass());
    vectorPasses_.addPass(llvm::LoopVectorizePass());
    vectorPasses_.addPass(llvm::InstCombinePass());
  }

  void run(llvm::Function& function, bool vectorize) {
    scalarPasses_.run(function, functions_);
    if (vectorize) {
      chooseWidth(function);
      vectorPasses_.run(function, functions_);
    }
    functions_.clear();
  }

 private:
  /** Left alone, LLVM fills a register with the widest type, so a 64-bit sum would halve the filter before it. */
  void chooseWidth(llvm::Function& function) {
    const auto& target = functions_.getResult<llvm::TargetIRAnalysis>(function);
    const auto bits = target.getRegisterBitWidth(llvm::TargetTransformInfo::RGK_FixedWidthVector).getFixedValue();
    for (llvm::Loop* loop : functions_.getResult<llvm::LoopAnalysis>(function))
      llvm::addStringMetadataToLoop(loop, "llvm.loop.vectorize.width", std::max<unsigned>(bits / 32, 8));
  }

  template <class... Analyses>
  void provide() {
    (functions_.registerPass([] { return Analyses(); }), ...);
  }

  llvm::ModuleAnalysisManager modules_;
  llvm::FunctionAnalysisManager functions_;
  llvm::FunctionPassManager scalarPasses_;
  llvm::FunctionPassManager vectorPasses_;
};

/** A target machine and its passes. Making one costs more than a small compilation, and it serves one at a time. */
class Backend {
 public:
  Backend(bool optimize, Form form) : form_(form), stream_(output_) {
    auto builder = host();
    builder.setCodeGenOptLevel(optimize ? llvm::CodeGenOptLevel::Default : llvm::CodeGenOptLevel::None);
    machine_ = valueOf(builder.createTargetMachine());
    if (optimize) optimizer_.emplace(*machine_);
    const auto fileType =
        form == Form::object ? llvm::CodeGenFileType::ObjectFile : llvm::CodeGenFileType::AssemblyFile;
    if (form != Form::ir && machine_->addPassesToEmitFile(codeGenerator_, stream_, nullptr, fileType))
      fail(ErrorCode::unsupported, "LLVM cannot generate code for this CPU");
  }

  std::string translate(const Request& request) {
    // A context never frees its constants and types, so each module has its own.
    llvm::LLVMContext context;
    context.setDiscardValueNames(form_ == Form::object);
    context.setDiagnosticHandler(std::make_unique<Diagnostics>());
    llvm::Module module("pipeline", context);
    module.setTargetTriple(machine_->getTargetTriple());
    module.setDataLayout(machine_->createDataLayout());
    for (size_t index = 0; index < request.loops.size(); ++index) {
      const LoopPlan plan = planLoop(request.loops[index], request.optimize);
      llvm::Function& function = lowerLoop(module, loopName(index), request.loops[index], plan);
      if (optimizer_) optimizer_->run(function, plan.vectorize);
    }
    if (form_ == Form::ir)
      module.print(stream_, nullptr);
    else
      codeGenerator_.run(module);
    if (context.getDiagHandlerPtr()->HasErrors) fail(ErrorCode::internal, "LLVM could not compile a loop");
    std::string result(output_.str());
    output_.clear();
    return result;
  }

 private:
  Form form_;
  llvm::SmallString<0> output_;
  llvm::raw_svector_ostream stream_;
  std::unique_ptr<llvm::TargetMachine> machine_;
  std::optional<Optimizer> optimizer_;
  llvm::legacy::PassManager codeGenerator_;
};

/** Idle backends of one tier. There are never more than there were compilations at one moment. */
class BackendPool {
 public:
  std::unique_ptr<Backend> take() {
    const std::lock_guard lock(mutex_);
    return idle_.empty() ? nullptr : idle_.pop_back_val();
  }

  void giveBack(std::unique_ptr<Backend> backend) {
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(backend));
  }

 private:
  std::mutex mutex_;
  llvm::SmallVector<std::unique_ptr<Backend>> idle_;
};

}  // namespace

std::string translate(const Request& request, Form form) {
  if (form != Form::object) return Backend(request.optimize, form).translate(request);
  static auto* const pools = new std::array<BackendPool, 2>;
  BackendPool& pool = (*pools)[request.optimize ? 1 : 0];
  std::unique_ptr<Backend> backend = pool.take();
  if (!backend) backend = std::make_unique<Backend>(request.optimize, form);
  std::string object = backend->translate(request);
  pool.giveBack(std::move(backend));
  return object;
}

}  // namespace morsel::jit
