#pragma once

#include <functional>

#include "jit/operations.h"

namespace morsel::jit {

/** Folds the values of a loop's rows in registers, in forms that the vectoriser recognises. */
class Reductions {
 public:
  struct Total {
    llvm::Value* value;
    /** False if combining a field with the total would change nothing, as when no guard held. */
    llvm::Value* matters;
  };
  /** Builds the total, after the loop. */
  using Finish = std::function<Total()>;

  Reductions(Operations& ir, llvm::BasicBlock* preheader, llvm::BasicBlock* header, llvm::Value* row)
      : ir_(ir), preheader_(preheader), header_(header), row_(row) {}

  /** Whether the condition held in any row so far. */
  llvm::Value* any(llvm::Value* condition) { return fold(Opcode::bitOr, Type::boolean, condition, ir_.getTrue()); }

  Finish reduce(Opcode combiner, Type type, llvm::Value* value, llvm::Value* guard) {
    if (combiner == Opcode::add && !isFloat(type)) return integerSum(type, value, guard);
    if (combiner != Opcode::add && isFloat(type)) return floatExtreme(combiner, type, value, guard);
    llvm::Value* total = fold(combiner, type, value, guard);
    return [=, this] { return Total{total, differs(total, identityOf(combiner, type))}; };
  }

  /** Carries every running value round the loop, whose last block is `latch`. */
  void close(llvm::BasicBlock* latch) {
    for (const auto& [running, next] : carried_) running->addIncoming(next, latch);
  }

 private:
  llvm::Constant* identityOf(Opcode combiner, Type type) {
    llvm::Type* irType = ir_.typeOf(type);
    if (isFloat(type)) return llvm::ConstantFP::getNegativeZero(irType);
    const unsigned bits = irType->getIntegerBitWidth();
    if (combiner == Opcode::min) return bits == 1 ? ir_.getTrue() : ir_.getInt(llvm::APInt::getSignedMaxValue(bits));
    if (combiner == Opcode::max) return bits == 1 ? ir_.getFalse() : ir_.getInt(llvm::APInt::getSignedMinValue(bits));
    return llvm::ConstantInt::getSigned(irType, combiner == Opcode::bitAnd ? -1 : 0);
  }

  llvm::Value* differs(llvm::Value* left, llvm::Value* right) {
    llvm::Type* bits = ir_.getIntNTy(left->getType()->getScalarSizeInBits());
    return ir_.CreateICmpNE(ir_.CreateBitCast(left, bits), ir_.CreateBitCast(right, bits));
  }

  /** The combination of the value in this row and all before it, where the guard held. */
  llvm::Value* fold(Opcode combiner, Type type, llvm::Value* value, llvm::Value* guard) {
    llvm::Constant* identity = identityOf(combiner, type);
    auto* running = llvm::PHINode::Create(value->getType(), 2, "running", header_->begin());
    running->addIncoming(identity, preheader_);
    if (guard != ir_.getTrue()) value = ir_.CreateSelect(guard, value, identity);
    llvm::Value* next = ir_.combine(combiner, type, {running}, {value}).word;
    if (isFloat(type)) llvm::cast<llvm::Instruction>(next)->setHasAllowReassoc(true);
    carried_.emplace_back(running, next);
    return next;
  }

  /** A vector has so few rows that its sum fits in lanes narrower than the field, and SIMD has none of 128 bits. */
  Finish integerSum(Type type, llvm::Value* value, llvm::Value* guard) {
    llvm::Type* field = ir_.typeOf(type);
    const auto total = [this](llvm::Value* sum) { return Total{sum, ir_.CreateIsNotNull(sum)}; };
    if (llvm::isa<llvm::Constant>(value)) {
      llvm::Value* rows = fold(Opcode::add, Type::i32, ir_.getInt32(1), guard);
      return [=, this] { return total(ir_.CreateMul(ir_.CreateZExt(rows, field), value)); };
    }
    while (auto* widened = llvm::dyn_cast<llvm::SExtInst>(value)) value = widened->getOperand(0);
    const auto* flag = llvm::dyn_cast<llvm::ZExtInst>(value);
    const bool isFlag = flag && flag->getSrcTy()->isIntegerTy(1);
    const unsigned bits = isFlag ? 1 : value->getType()->getIntegerBitWidth();
    if (bits == 64 && type == Type::i128) {
      llvm::Value* wrapped = fold(Opcode::add, Type::i64, value, guard);
      llvm::Value* highHalves = fold(Opcode::add, Type::i64, ir_.CreateAShr(value, 32), guard);
      return [=, this] {
        llvm::Value* lowHalves = ir_.CreateSub(wrapped, ir_.CreateShl(highHalves, 32));
        return total(
            ir_.CreateAdd(ir_.CreateShl(ir_.CreateSExt(highHalves, field), 32), ir_.CreateZExt(lowHalves, field)));
      };
    }
    static_assert(kVectorSize <= 1 << 16);
    const Type lanes = std::min(type, bits <= 16 ? Type::i32 : bits <= 32 ? Type::i64 : Type::i128);
    llvm::Value* sum = fold(Opcode::add, lanes, ir_.CreateSExtOrTrunc(value, ir_.typeOf(lanes)), guard);
    return [=, this] { return total(ir_.CreateSExt(sum, field)); };
  }

  /** Folds integers that are ordered as the floats are. Of two zeros the first wins, so its sign is found apart. */
  Finish floatExtreme(Opcode combiner, Type type, llvm::Value* value, llvm::Value* guard) {
    const Type keyType = type == Type::f32 ? Type::i32 : Type::i64;
    llvm::Type* key = ir_.typeOf(keyType);
    llvm::Type* floating = value->getType();
    const unsigned signBit = key->getIntegerBitWidth() - 1;
    const auto flipNegatives = [=, this](llvm::Value* bits) {
      return ir_.CreateXor(bits, ir_.CreateLShr(ir_.CreateAShr(bits, signBit), 1));
    };
    llvm::Value* bits = ir_.CreateBitCast(value, key);
    llvm::Value* notANumber = ir_.CreateBitCast(llvm::ConstantFP::getQNaN(floating), key);
    llvm::Value* best =
        fold(combiner, keyType, ir_.CreateSelect(ir_.isNaN(value), notANumber, flipNegatives(bits)), guard);

    llvm::Value* zero = llvm::ConstantFP::getZero(floating);
    llvm::Value* rowAndSign = ir_.CreateOr(ir_.CreateShl(ir_.CreateTrunc(row_, key), 1), ir_.CreateLShr(bits, signBit));
    llvm::Value* firstZero =
        fold(Opcode::min, keyType, rowAndSign, ir_.CreateAnd(guard, ir_.CreateFCmpOEQ(value, zero)));
    return [=, this] {
      llvm::Value* extreme = ir_.CreateBitCast(flipNegatives(best), floating);
      llvm::Value* signedZero = ir_.CreateBitCast(ir_.CreateShl(firstZero, signBit), floating);
      return Total{ir_.CreateSelect(ir_.CreateFCmpOEQ(extreme, zero), signedZero, extreme),
                   differs(best, identityOf(combiner, keyType))};
    };
  }

  Operations& ir_;
  llvm::BasicBlock* preheader_;
  llvm::BasicBlock* header_;
  llvm::Value* row_;
  std::vector<std::pair<llvm::PHINode*, llvm::Value*>> carried_;
};

}  // namespace morsel::jit
