#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include <cmath>

#include "jit/compiler.h"
#include "runtime/failure.h"
#include "runtime/text.h"

namespace morsel::jit {

/** A value in one row. Text is its two words, which every instruction selector handles well. */
struct Value {
  llvm::Value* word = nullptr;
  llvm::Value* tail = nullptr;
};

/** Builds the IR of what opcodes do to single values. None of it is poison or undefined, whatever the operands. */
class Operations : public llvm::IRBuilder<> {
 public:
  using IRBuilder::IRBuilder;

  /** For text, the type of each word. */
  llvm::Type* typeOf(Type type) {
    switch (type) {
      case Type::boolean:
        return getInt1Ty();
      case Type::f32:
        return getFloatTy();
      case Type::f64:
        return getDoubleTy();
      case Type::str:
        return getInt64Ty();
      case Type::ptr:
        return getPtrTy();
      default:
        return getIntNTy(widthOf(type) * 8);
    }
  }

  Value zero(Type type) {
    llvm::Value* word = llvm::Constant::getNullValue(typeOf(type));
    return {word, type == Type::str ? word : nullptr};
  }

  llvm::Value* constant(Type type, const std::byte* bytes) {
    const std::array words{loadUnaligned<uint64_t>(bytes), loadUnaligned<uint64_t>(bytes + 8)};
    const llvm::APInt bits = llvm::APInt(128, words).trunc(typeOf(type)->getScalarSizeInBits());
    return CreateBitCast(getInt(bits), typeOf(type));
  }

  llvm::Value* offsetBy(llvm::Value* address, int64_t bytes) {
    return bytes == 0 ? address : CreatePtrAdd(address, getInt64(bytes));
  }

  Value load(Type type, Type storage, llvm::Value* address, llvm::Align align = {}) {
    if (type == Type::boolean) return {CreateIsNotNull(CreateAlignedLoad(getInt8Ty(), address, align))};
    llvm::Value* word = CreateAlignedLoad(typeOf(storage), address, align);
    if (type != Type::str) return {storage == type ? word : CreateSExt(word, typeOf(type))};
    return {word, CreateAlignedLoad(getInt64Ty(), offsetBy(address, 8), align)};
  }

  void store(Value value, Type storage, llvm::Value* address, llvm::Align align = {}) {
    llvm::Type* stored = storage == Type::boolean ? getInt8Ty() : typeOf(storage);
    CreateAlignedStore(stored->isIntegerTy() ? CreateZExtOrTrunc(value.word, stored) : value.word, address, align);
    if (value.tail) CreateAlignedStore(value.tail, offsetBy(address, 8), align);
  }

  Value select(llvm::Value* condition, Value whenTrue, Value whenFalse) {
    return {CreateSelect(condition, whenTrue.word, whenFalse.word),
            whenTrue.tail ? CreateSelect(condition, whenTrue.tail, whenFalse.tail) : nullptr};
  }

  /** Runs `build` only where the condition holds. Gives the blocks that lead on: first that of the other rows. */
  template <class Build>
  std::array<llvm::BasicBlock*, 2> when(llvm::Value* condition, bool rare, Build build) {
    llvm::BasicBlock* before = GetInsertBlock();
    auto* then = llvm::BasicBlock::Create(Context, "then", before->getParent());
    auto* join = llvm::BasicBlock::Create(Context, "join");
    CreateCondBr(condition, then, join, rare ? llvm::MDBuilder(Context).createUnlikelyBranchWeights() : nullptr);
    SetInsertPoint(then);
    build();
    llvm::BasicBlock* last = GetInsertBlock();
    CreateBr(join);
    join->insertInto(before->getParent());
    SetInsertPoint(join);
    return {before, last};
  }

  /** The value that came by either of the blocks that `when` gave. */
  Value merge(std::array<llvm::BasicBlock*, 2> blocks, Value skipped, Value taken) {
    const auto phi = [&](llvm::Value* first, llvm::Value* second) {
      llvm::PHINode* node = CreatePHI(first->getType(), 2);
      node->addIncoming(first, blocks[0]);
      node->addIncoming(second, blocks[1]);
      return node;
    };
    return {phi(skipped.word, taken.word), skipped.tail ? phi(skipped.tail, taken.tail) : nullptr};
  }

  llvm::Value* isNaN(llvm::Value* value) { return CreateFCmpUNO(value, value); }

  llvm::Value* less(Type type, Value left, Value right) {
    if (type == Type::str) return textLess(left, right);
    if (type == Type::boolean) return CreateAnd(CreateNot(left.word), right.word);
    if (!isFloat(type)) return CreateICmpSLT(left.word, right.word);
    return CreateAnd(CreateFCmpULT(left.word, right.word), CreateFCmpORD(left.word, left.word));
  }

  /** Whether `min` or `max` gives its right operand. */
  llvm::Value* prefersRight(Opcode opcode, Type type, Value left, Value right) {
    return opcode == Opcode::min ? less(type, right, left) : less(type, left, right);
  }

  /** An opcode of two operands that gives their type. */
  Value combine(Opcode opcode, Type type, Value leftValue, Value rightValue) {
    llvm::Value* left = leftValue.word;
    llvm::Value* right = rightValue.word;
    const bool floating = isFloat(type);
    switch (opcode) {
      case Opcode::add:
        return {floating ? CreateFAdd(left, right) : CreateAdd(left, right)};
      case Opcode::subtract:
        return {floating ? CreateFSub(left, right) : CreateSub(left, right)};
      case Opcode::multiply:
        return {floating ? CreateFMul(left, right) : CreateMul(left, right)};
      case Opcode::divide:
        return {floating ? CreateFDiv(left, right) : divide(left, right)};
      case Opcode::remainder:
        return {floating ? CreateFRem(left, right) : CreateSRem(left, safeDivisor(right))};
      case Opcode::bitAnd:
        return {CreateAnd(left, right)};
      case Opcode::bitOr:
        return {CreateOr(left, right)};
      case Opcode::bitXor:
        return {CreateXor(left, right)};
      case Opcode::min:
      case Opcode::max:
        return select(prefersRight(opcode, type, leftValue, rightValue), rightValue, leftValue);
      default:
        fail(ErrorCode::internal, "The compiler does not know an opcode");
    }
  }

  /** Any opcode that depends on its operands and immediates alone. */
  Value compute(const Instruction& instruction, const std::array<Value, 3>& operands) {
    const Type type = instruction.type();
    llvm::Value* first = operands[0].word;
    llvm::Value* second = operands[1].word;
    const auto intrinsic = [&](llvm::Intrinsic::ID id) { return CreateUnaryIntrinsic(id, first); };
    // clang-format off
    switch (instruction.opcode) {
      case Opcode::constant: return {constant(type, instruction.constant.data())};
      case Opcode::address:
        return {CreatePtrAdd(first, CreateMul(CreateSExt(second, getInt64Ty()), getInt64(instruction.immediates[0])))};
      case Opcode::addOverflows: return {addOverflows(first, second)};
      case Opcode::subtractOverflows: return {subtractOverflows(first, second)};
      case Opcode::multiplyOverflows: return {multiplyOverflows(type, first, second)};
      case Opcode::negate: return {CreateFNeg(first)};
      case Opcode::absolute: return {intrinsic(llvm::Intrinsic::fabs)};
      case Opcode::squareRoot: return {intrinsic(llvm::Intrinsic::sqrt)};
      case Opcode::floor: return {intrinsic(llvm::Intrinsic::floor)};
      case Opcode::ceiling: return {intrinsic(llvm::Intrinsic::ceil)};
      case Opcode::truncate: return {intrinsic(llvm::Intrinsic::trunc)};
      case Opcode::roundEven: return {intrinsic(llvm::Intrinsic::roundeven)};
      case Opcode::roundAway: return {intrinsic(llvm::Intrinsic::round)};
      case Opcode::bitNot: return {CreateNot(first)};
      case Opcode::shiftLeft: return {CreateShl(first, shiftDistance(type, second))};
      case Opcode::shiftRight: return {CreateAShr(first, shiftDistance(type, second))};
      case Opcode::shiftRightUnsigned: return {CreateLShr(first, shiftDistance(type, second))};
      case Opcode::countOnes: return {CreateTrunc(intrinsic(llvm::Intrinsic::ctpop), getInt32Ty())};
      case Opcode::equal: return {equal(type, operands[0], operands[1])};
      case Opcode::less: return {less(type, operands[0], operands[1])};
      case Opcode::select: return select(first, operands[1], operands[2]);
      case Opcode::convert: return {convert(first, typeOf(type))};
      case Opcode::reinterpret: return {CreateBitCast(first, typeOf(type))};
      case Opcode::textLength: return {textLength(operands[0])};
      default: return combine(instruction.opcode, type, operands[0], operands[1]);
    }
    // clang-format on
  }

 private:
  static llvm::Value* like(llvm::Value* model, int64_t value) {
    return llvm::ConstantInt::getSigned(model->getType(), value);
  }

  llvm::Value* shiftDistance(Type type, llvm::Value* distance) {
    return CreateZExt(CreateAnd(distance, widthOf(type) * 8 - 1), typeOf(type));
  }

  /** 1 in place of 0 and -1, the divisors that can trap. */
  llvm::Value* safeDivisor(llvm::Value* divisor) {
    llvm::Value* one = like(divisor, 1);
    return CreateSelect(CreateICmpULE(CreateAdd(divisor, one), one), one, divisor);
  }

  llvm::Value* divide(llvm::Value* left, llvm::Value* right) {
    llvm::Value* divisor = safeDivisor(right);
    // Dividing by 0 or -1 gives what multiplying by it does.
    return CreateSelect(CreateICmpEQ(divisor, right), CreateSDiv(left, divisor), CreateMul(left, right));
  }

  // The overflow intrinsics would stop the vectoriser.

  llvm::Value* addOverflows(llvm::Value* left, llvm::Value* right) {
    llvm::Value* sum = CreateAdd(left, right);
    return CreateIsNeg(CreateAnd(CreateXor(left, sum), CreateXor(right, sum)));
  }

  llvm::Value* subtractOverflows(llvm::Value* left, llvm::Value* right) {
    return CreateIsNeg(CreateAnd(CreateXor(left, right), CreateXor(left, CreateSub(left, right))));
  }

  llvm::Value* multiplyOverflows(Type type, llvm::Value* left, llvm::Value* right) {
    if (type != Type::i32)
      return CreateExtractValue(CreateBinaryIntrinsic(llvm::Intrinsic::smul_with_overflow, left, right), 1);
    llvm::Value* product = CreateMul(CreateSExt(left, getInt64Ty()), CreateSExt(right, getInt64Ty()));
    return CreateICmpNE(product, CreateSExt(CreateTrunc(product, getInt32Ty()), getInt64Ty()));
  }

  llvm::Value* convert(llvm::Value* value, llvm::Type* to) {
    if (value->getType()->isIntegerTy(1)) value = CreateZExt(value, getInt32Ty());
    if (value->getType()->isIntegerTy())
      return to->isIntegerTy() ? CreateSExtOrTrunc(value, to) : CreateSIToFP(value, to);
    if (!to->isIntegerTy()) return CreateFPCast(value, to);
    // Unlike the saturating intrinsic, this vectorises. The conversion is poison only where it is not selected.
    const unsigned bits = to->getIntegerBitWidth();
    const double limit = std::ldexp(1.0, static_cast<int>(bits) - 1);
    llvm::Value* result = CreateFPToSI(value, to);
    llvm::Value* tooLarge = CreateFCmpOGE(value, llvm::ConstantFP::get(value->getType(), limit));
    llvm::Value* tooSmall = CreateFCmpOLE(value, llvm::ConstantFP::get(value->getType(), -limit));
    result = CreateSelect(tooLarge, getInt(llvm::APInt::getSignedMaxValue(bits)), result);
    result = CreateSelect(tooSmall, getInt(llvm::APInt::getSignedMinValue(bits)), result);
    return CreateSelect(isNaN(value), getIntN(bits, 0), result);
  }

  llvm::Value* equal(Type type, Value left, Value right) {
    if (type == Type::str) return textEqual(left, right);
    if (!isFloat(type)) return CreateICmpEQ(left.word, right.word);
    return CreateOr(CreateFCmpOEQ(left.word, right.word), CreateAnd(isNaN(left.word), isNaN(right.word)));
  }

  llvm::Value* textLength(Value text) { return CreateTrunc(text.word, getInt32Ty()); }
  llvm::Value* isLong(Value text) { return CreateICmpUGT(textLength(text), getInt32(Text::kInlineCapacity)); }
  llvm::Value* inByteOrder(llvm::Value* word) { return CreateUnaryIntrinsic(llvm::Intrinsic::bswap, word); }

  llvm::Value* textEqual(Value left, Value right) {
    llvm::Value* sameHead = CreateICmpEQ(left.word, right.word);
    llvm::Value* sameTail = CreateICmpEQ(left.tail, right.tail);
    llvm::Value* undecided = CreateAnd(CreateAnd(sameHead, isLong(right)), CreateNot(sameTail));
    return compareBytesIf(undecided, CreateAnd(sameHead, sameTail), llvm::CmpInst::ICMP_EQ, left, right);
  }

  llvm::Value* textLess(Value left, Value right) {
    const auto prefix = [&](Value text) { return inByteOrder(CreateTrunc(CreateLShr(text.word, 32), getInt32Ty())); };
    llvm::Value* leftPrefix = prefix(left);
    llvm::Value* rightPrefix = prefix(right);
    llvm::Value* samePrefix = CreateICmpEQ(leftPrefix, rightPrefix);
    // Short values are padded with zeros, so where their bytes tie, the shorter comes first.
    llvm::Value* byRest =
        CreateSelect(CreateICmpEQ(left.tail, right.tail), CreateICmpULT(textLength(left), textLength(right)),
                     CreateICmpULT(inByteOrder(left.tail), inByteOrder(right.tail)));
    llvm::Value* byViews = CreateSelect(samePrefix, byRest, CreateICmpULT(leftPrefix, rightPrefix));
    llvm::Value* undecided = CreateAnd(samePrefix, CreateOr(isLong(left), isLong(right)));
    return compareBytesIf(undecided, byViews, llvm::CmpInst::ICMP_SLT, left, right);
  }

  llvm::Value* compareBytesIf(llvm::Value* undecided, llvm::Value* otherwise, llvm::CmpInst::Predicate predicate,
                              Value left, Value right) {
    llvm::Type* word = getInt64Ty();
    const llvm::FunctionCallee helper =
        GetInsertBlock()->getModule()->getOrInsertFunction(kCompareText, getInt32Ty(), word, word, word, word);
    llvm::Value* byBytes = nullptr;
    const auto blocks = when(undecided, true, [&] {
      byBytes = CreateICmp(predicate, CreateCall(helper, {left.word, left.tail, right.word, right.tail}), getInt32(0));
    });
    return merge(blocks, {otherwise}, {byBytes}).word;
  }
};

/** The opcode by which an update combines its field with the value. */
inline Opcode combinerOf(Opcode update) {
  // clang-format off
  switch (update) {
    case Opcode::updateAdd: return Opcode::add;
    case Opcode::updateMultiply: return Opcode::multiply;
    case Opcode::updateMin: return Opcode::min;
    case Opcode::updateMax: return Opcode::max;
    case Opcode::updateAnd: return Opcode::bitAnd;
    case Opcode::updateOr: return Opcode::bitOr;
    case Opcode::updateXor: return Opcode::bitXor;
    default: fail(ErrorCode::internal, "The compiler does not know an update");
  }
  // clang-format on
}

}  // namespace morsel::jit
