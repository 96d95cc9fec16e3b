#include "jit/lower.h"

#include <algorithm>
#include <map>
#include <optional>

#include "jit/reductions.h"
#include "runtime/execution.h"
#include "runtime/task.h"

namespace morsel::jit {
namespace {

constexpr unsigned kFrameAlignment = 64;

llvm::Function* declareLoop(llvm::Module& module, const std::string& name) {
  llvm::Type* integer = llvm::Type::getInt32Ty(module.getContext());
  llvm::Type* pointer = llvm::PointerType::getUnqual(module.getContext());
  auto* type = llvm::FunctionType::get(integer, {pointer, pointer, integer}, false);
  auto* function = llvm::Function::Create(type, llvm::Function::ExternalLinkage, name, module);
  function->setDoesNotThrow();
  function->addParamAttr(0, llvm::Attribute::getWithAlignment(module.getContext(), llvm::Align(kFrameAlignment)));
  function->getArg(0)->setName("frame");
  function->getArg(1)->setName("slots");
  function->getArg(2)->setName("count");
  return function;
}

class Lowering {
 public:
  Lowering(llvm::Function& function, Loop loop, const LoopPlan& plan)
      : ir_(function.getContext()), function_(function), loop_(loop), plan_(plan), values_(loop.size()) {}

  void lower() {
    llvm::BasicBlock* entry = block("entry");
    llvm::BasicBlock* empty = block("empty");
    ir_.SetInsertPoint(empty);
    ir_.CreateRet(ir_.getInt32(0));
    llvm::BasicBlock* invariants = block("invariants");
    ir_.SetInsertPoint(entry);
    ir_.CreateCondBr(ir_.CreateICmpSGT(function_.getArg(2), ir_.getInt32(0)), invariants, empty);
    ir_.SetInsertPoint(invariants);
    lowerInvariants();
    lowerRows();
    lowerTotals();
  }

 private:
  llvm::BasicBlock* block(const char* name) { return llvm::BasicBlock::Create(ir_.getContext(), name, &function_); }
  Value operand(const Instruction& instruction, size_t index) const {
    return instruction.operands[index] < 0 ? Value{} : values_[instruction.operands[index]];
  }
  llvm::Value* fieldOf(const Instruction& instruction) {
    return ir_.offsetBy(operand(instruction, 0).word, instruction.immediates[0]);
  }

  /** First asked for before the loop, so that no row loads it again. */
  llvm::Value* slot(int32_t index) {
    llvm::Value*& address = slots_[index];
    if (!address)
      address = ir_.CreateLoad(ir_.getPtrTy(), ir_.CreateConstGEP1_32(ir_.getPtrTy(), function_.getArg(1), index));
    return address;
  }

  llvm::Value* element(llvm::Value* array, Type type, llvm::Value* index) {
    return ir_.CreateInBoundsGEP(llvm::ArrayType::get(ir_.getInt8Ty(), widthOf(type)), array, index);
  }
  llvm::Value* inFrame(int32_t offset, Type type, llvm::Value* index) {
    return element(ir_.offsetBy(function_.getArg(0), offset), type, index);
  }
  static llvm::Align frameAlignment(Type type) { return llvm::Align(std::min<size_t>(widthOf(type), 8)); }

  /** SIMD has no 128-bit lanes. Where such a value is only taken apart, LLVM cancels this joining of its halves. */
  bool isSplit(Type storage) const { return plan_.vectorize && storage == Type::i128; }
  Value loadHalves(llvm::Value* address) {
    const auto half = [&](int32_t offset) {
      return ir_.CreateZExt(ir_.load(Type::i64, Type::i64, ir_.offsetBy(address, offset)).word, ir_.getInt128Ty());
    };
    llvm::Value* low = half(0);
    return {ir_.CreateOr(low, ir_.CreateShl(half(8), 64))};
  }

  Value evaluate(const Instruction& instruction) {
    const Type type = instruction.type();
    const int32_t immediate = instruction.immediates[0];
    switch (instruction.opcode) {
      case Opcode::argument:
        return ir_.load(type, type, ir_.offsetBy(slot(Task::kArgumentSlot), immediate * Execution::kArgumentWidth));
      case Opcode::base:
        return {slot(immediate)};
      case Opcode::position:
        return {ir_.CreateTrunc(row_, ir_.getInt32Ty())};
      case Opcode::read:
        if (isSplit(type)) return loadHalves(inFrame(instruction.offset, type, row_));
        return ir_.load(type, type, inFrame(instruction.offset, type, row_), frameAlignment(type));
      case Opcode::pick: {
        llvm::Value* index = ir_.CreateSExt(operand(instruction, 0).word, ir_.getInt64Ty());
        return ir_.load(type, type, inFrame(immediate, type, index), frameAlignment(type));
      }
      case Opcode::column:
        if (isSplit(instruction.storage())) return loadHalves(element(slot(immediate), type, row_));
        return ir_.load(type, instruction.storage(), element(slot(immediate), instruction.storage(), row_));
      case Opcode::load:
      case Opcode::peek:
        return ir_.load(type, instruction.storage(), fieldOf(instruction));
      default:
        return ir_.compute(instruction, {operand(instruction, 0), operand(instruction, 1), operand(instruction, 2)});
    }
  }

  void lowerInvariants() {
    for (size_t position = 0; position < loop_.size(); ++position) {
      const Instruction& instruction = loop_[position];
      if (instruction.opcode == Opcode::column) slot(instruction.immediates[0]);
      if (plan_.placements[position] == Placement::invariant) values_[position] = evaluate(instruction);
    }
  }

  void lowerRows() {
    llvm::Value* count = ir_.CreateZExt(function_.getArg(2), ir_.getInt64Ty());
    llvm::BasicBlock* preheader = ir_.GetInsertBlock();
    llvm::BasicBlock* header = block("rows");
    ir_.CreateBr(header);
    ir_.SetInsertPoint(header);
    row_ = ir_.CreatePHI(ir_.getInt64Ty(), 2, "row");
    row_->addIncoming(ir_.getInt64(0), preheader);
    reductions_.emplace(ir_, preheader, header, row_);

    for (size_t position = 0; position < loop_.size(); ++position) lowerInRow(position);
    flushEffects();

    llvm::Value* next = ir_.CreateAdd(row_, ir_.getInt64(1), "next", true, true);
    llvm::BasicBlock* latch = ir_.GetInsertBlock();
    row_->addIncoming(next, latch);
    reductions_->close(latch);
    llvm::BasicBlock* totals = block("totals");
    llvm::BranchInst* backEdge = ir_.CreateCondBr(ir_.CreateICmpNE(next, count), header, totals);
    if (plan_.vectorize) markParallel(*header, *backEdge);
    ir_.SetInsertPoint(totals);
  }

  void lowerInRow(size_t position) {
    const Instruction& instruction = loop_[position];
    const auto isWaiting = [&](int32_t operand) { return operand >= 0 && !values_[operand].word; };
    if (instruction.opcode == Opcode::peek || std::ranges::any_of(instruction.operands, isWaiting)) flushEffects();
    switch (plan_.placements[position]) {
      case Placement::row:
        values_[position] = evaluate(instruction);
        [[fallthrough]];
      case Placement::invariant:
        return keep(position);
      case Placement::guarded:
        return queueEffect(position);
      case Placement::reduced:
        return reduce(instruction);
    }
  }

  void keep(size_t position) {
    const Instruction& instruction = loop_[position];
    const Type type = instruction.resultType();
    if (instruction.kept)
      ir_.store(values_[position], type, inFrame(instruction.offset, type, row_), frameAlignment(type));
  }

  void reduce(const Instruction& instruction) {
    if (instruction.opcode == Opcode::fail) {
      checks_.emplace(instruction.immediates[0], reductions_->any(operand(instruction, 0).word));
      return;
    }
    totals_.emplace_back(&instruction, reductions_->reduce(combinerOf(instruction.opcode), instruction.type(),
                                                           operand(instruction, 1).word, operand(instruction, 2).word));
  }

  /** Effects wait for as long as nothing needs them, so that those with one guard share one branch. */
  void queueEffect(size_t position) {
    llvm::Value* guard = operand(loop_[position], 2).word;
    if (guard != waitingGuard_) flushEffects();
    if (guard == ir_.getTrue()) {
      values_[position] = applyEffect(loop_[position]);
      return keep(position);
    }
    waitingGuard_ = guard;
    waiting_.push_back(position);
  }

  void flushEffects() {
    if (waiting_.empty()) return;
    const auto blocks = ir_.when(waitingGuard_, false, [&] {
      for (const size_t position : waiting_) values_[position] = applyEffect(loop_[position]);
    });
    for (const size_t position : waiting_)
      if (loop_[position].offset >= 0)
        values_[position] = ir_.merge(blocks, ir_.zero(loop_[position].type()), values_[position]);
    for (const size_t position : waiting_) keep(position);
    waiting_.clear();
  }

  Value applyEffect(const Instruction& instruction) {
    if (instruction.isUpdate()) return update(instruction, operand(instruction, 1));
    ir_.store(operand(instruction, 1), instruction.storage(), fieldOf(instruction));
    return {};
  }

  /** Gives the field as it was. */
  Value update(const Instruction& instruction, Value value) {
    const Type type = instruction.type();
    const Opcode combiner = combinerOf(instruction.opcode);
    llvm::Value* field = fieldOf(instruction);
    const Value before = ir_.load(type, type, field);
    // An extreme seldom changes in a group of many rows, where skipping the store saves 0.4 ns a row. In groups of a
    // few rows, the mispredicted branches would cost 4 ns.
    if ((combiner == Opcode::min || combiner == Opcode::max) && plan_.recurs[instruction.operands[0]]) {
      ir_.when(ir_.prefersRight(combiner, type, before, value), true, [&] { ir_.store(value, type, field); });
    } else {
      ir_.store(ir_.combine(combiner, type, before, value), type, field);
    }
    return before;
  }

  void lowerTotals() {
    for (const auto& entry : totals_) {
      const Reductions::Total total = entry.second();
      ir_.when(total.matters, false, [&] { update(*entry.first, {total.value}); });
    }
    llvm::Value* failed = ir_.getInt32(0);
    for (const auto& [check, held] : checks_) failed = ir_.CreateSelect(held, ir_.getInt32(check), failed);
    ir_.CreateRet(failed);
  }

  /** A loop never writes what it reads. Saying so spares the vectoriser its dependence analysis and overlap checks. */
  void markParallel(llvm::BasicBlock& body, llvm::BranchInst& backEdge) {
    llvm::LLVMContext& context = ir_.getContext();
    llvm::MDNode* accesses = llvm::MDNode::getDistinct(context, {});
    for (llvm::Instruction& instruction : body)
      if (instruction.mayReadOrWriteMemory()) instruction.setMetadata(llvm::LLVMContext::MD_access_group, accesses);
    llvm::MDNode* parallel =
        llvm::MDNode::get(context, {llvm::MDString::get(context, "llvm.loop.parallel_accesses"), accesses});
    llvm::MDNode* identity = llvm::MDNode::getDistinct(context, {nullptr, parallel});
    identity->replaceOperandWith(0, identity);
    backEdge.setMetadata(llvm::LLVMContext::MD_loop, identity);
  }

  Operations ir_;
  llvm::Function& function_;
  Loop loop_;
  const LoopPlan& plan_;
  std::vector<Value> values_;
  std::map<int32_t, llvm::Value*> slots_;
  llvm::PHINode* row_ = nullptr;
  std::optional<Reductions> reductions_;
  std::vector<std::pair<const Instruction*, Reductions::Finish>> totals_;
  /** Whether each check failed, the highest first. */
  std::multimap<int32_t, llvm::Value*, std::greater<>> checks_;
  std::vector<size_t> waiting_;
  llvm::Value* waitingGuard_ = nullptr;
};

}  // namespace

llvm::Function& lowerLoop(llvm::Module& module, const std::string& name, Loop loop, const LoopPlan& plan) {
  llvm::Function& function = *declareLoop(module, name);
  Lowering(function, loop, plan).lower();
  return function;
}

}  // namespace morsel::jit
