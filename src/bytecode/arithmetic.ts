import { type ErrorCode, internal, type Span } from '../errors.ts';
import { Emitter } from './emitter.ts';
import type { Register } from './graph.ts';
import { contains, FULL_RANGE, isFloat, type Machine, type Range, type Scalar } from './machine.ts';
import type { Opcode } from './opcodes.ts';
import type { ArgumentDeclaration } from './program.ts';
import { unwrappedRange } from './ranges.ts';

/** A plain number takes the type of the register beside it. */
export type Operand = Register | Scalar;

const isRegister = (operand: Operand): operand is Register => typeof operand === 'object';

/** Operations on one value at a time, and the guard that says in which rows they may fail. */
export class Arithmetic extends Emitter {
  readonly true = this.constant('bool', true);
  readonly false = this.constant('bool', false);
  /** The rows that count: those not filtered out, not NULL and not in an untaken CASE arm. */
  guard: Register = this.true;
  /** The SQL being lowered, for errors to point at. */
  span: Span | undefined;

  /** Runs `generate` with the guard narrowed to the rows where `condition` holds. */
  under<T>(condition: Register, generate: () => T): T {
    const outer = this.guard;
    this.guard = this.and(outer, condition);
    try {
      return generate();
    } finally {
      this.guard = outer;
    }
  }

  /** Fails the query if the condition holds in a row that counts. */
  fail(condition: Register, code: ErrorCode, message: string): void {
    const failing = this.and(this.guard, condition);
    if (failing.constant !== 0n)
      this.emit('fail', 'bool', [failing], [this.program.check({ code, message, span: this.span })]);
  }

  /** A constant `str`. */
  text(value: string | Uint8Array): Register {
    const key = typeof value === 'string' ? `text ${value}` : `bytes ${Buffer.from(value).toString('latin1')}`;
    return this.argument('str', () => value, key);
  }

  /** A value that is the same in all rows, and is asked for as each run starts. */
  argument(type: Machine, value: ArgumentDeclaration['value'], key?: string): Register {
    return this.emit('argument', type, [], [this.program.argument({ type, value }, key)]);
  }

  /** Zero, false or the empty text. */
  zero(type: Machine): Register {
    return type === 'str' ? this.text('') : this.constant(type, 0);
  }

  unary(opcode: Opcode, value: Register): Register {
    return this.emit(opcode, value.type, [value]);
  }

  binary(opcode: Opcode, left: Operand, right: Operand): Register {
    const operands = this.alike(left, right);
    return this.emit(opcode, operands[0].type, operands);
  }

  add(left: Operand, right: Operand): Register {
    return this.binary('add', left, right);
  }
  subtract(left: Operand, right: Operand): Register {
    return this.binary('subtract', left, right);
  }
  multiply(left: Operand, right: Operand): Register {
    return this.binary('multiply', left, right);
  }
  divide(left: Operand, right: Operand): Register {
    return this.binary('divide', left, right);
  }
  remainder(left: Operand, right: Operand): Register {
    return this.binary('remainder', left, right);
  }
  min(left: Operand, right: Operand): Register {
    return this.binary('min', left, right);
  }
  max(left: Operand, right: Operand): Register {
    return this.binary('max', left, right);
  }

  /** Integer arithmetic that gives the result, and whether it left `range` (by default, that of the machine type). */
  tryArithmetic(
    opcode: 'add' | 'subtract' | 'multiply',
    left: Operand,
    right: Operand,
    range?: Range,
  ): { value: Register; overflows: Register } {
    const operands = this.alike(left, right);
    const { type } = operands[0];
    const result = this.emit(opcode, type, operands);
    const wraps = this.emit(`${opcode}_overflows`, type, operands);
    const exact = this.assume(result, unwrappedRange({ opcode, type, operands, immediates: [] }) ?? FULL_RANGE[type]);
    if (!range) return { value: exact, overflows: wraps };
    return { value: this.assume(exact, range), overflows: this.or(wraps, this.outside(exact, range)) };
  }

  /** Integer arithmetic that fails with OVERFLOW where it leaves `range`. */
  checked(
    opcode: 'add' | 'subtract' | 'multiply',
    left: Operand,
    right: Operand,
    message: string,
    range?: Range,
  ): Register {
    const { value, overflows } = this.tryArithmetic(opcode, left, right, range);
    const { node } = this.program;
    if (node && overflows.constant === 0n && value.constant === undefined) node.savings.droppedChecks++;
    this.fail(overflows, 'OVERFLOW', message);
    return value;
  }

  outside(value: Register, range: Range): Register {
    if (contains(range, value.range)) return this.false;
    const below = range.min > value.range.min ? this.less(value, range.min) : this.false;
    return this.or(below, range.max < value.range.max ? this.greater(value, range.max) : this.false);
  }

  and(left: Operand, right: Operand): Register {
    // Most guards and validities are plain true, and are combined very often.
    if (left === this.true && isRegister(right)) return right;
    return right === this.true && isRegister(left) ? left : this.binary('and', left, right);
  }
  or(left: Operand, right: Operand): Register {
    return left === this.false && isRegister(right) ? right : this.binary('or', left, right);
  }
  xor(left: Operand, right: Operand): Register {
    return this.binary('xor', left, right);
  }
  not(value: Register): Register {
    return this.unary('not', value);
  }
  all(conditions: readonly Register[]): Register {
    return conditions.reduce((result, condition) => this.and(result, condition), this.true);
  }
  any(conditions: readonly Register[]): Register {
    return conditions.reduce((result, condition) => this.or(result, condition), this.false);
  }

  shiftLeft(value: Register, distance: Operand): Register {
    return this.emit('shift_left', value.type, [value, this.typed(distance, 'i32')]);
  }
  shiftRight(value: Register, distance: Operand): Register {
    return this.emit('shift_right', value.type, [value, this.typed(distance, 'i32')]);
  }
  shiftRightUnsigned(value: Register, distance: Operand): Register {
    return this.emit('shift_right_unsigned', value.type, [value, this.typed(distance, 'i32')]);
  }

  equal(left: Operand, right: Operand): Register {
    return this.binary('equal', left, right);
  }
  notEqual(left: Operand, right: Operand): Register {
    return this.not(this.equal(left, right));
  }
  less(left: Operand, right: Operand): Register {
    return this.binary('less', left, right);
  }
  greater(left: Operand, right: Operand): Register {
    return this.less(right, left);
  }
  lessOrEqual(left: Operand, right: Operand): Register {
    return this.not(this.less(right, left));
  }
  greaterOrEqual(left: Operand, right: Operand): Register {
    return this.not(this.less(left, right));
  }

  select(condition: Register, whenTrue: Operand, whenFalse: Operand): Register {
    const arms = this.alike(whenTrue, whenFalse);
    return this.emit('select', arms[0].type, [condition, ...arms]);
  }

  /** The `convert` opcode; or, to a boolean, whether the value is not zero. */
  convert(value: Register, type: Machine): Register {
    if (value.type === type) return value;
    return type === 'bool' ? this.notEqual(value, 0) : this.emit('convert', type, [value]);
  }

  reinterpret(value: Register, type: Machine): Register {
    return this.emit('reinterpret', type, [value]);
  }

  textLength(value: Register): Register {
    return this.emit('text_length', 'i32', [value]);
  }

  private typed(operand: Operand, type: Machine): Register {
    if (isRegister(operand)) return operand;
    const fits = isFloat(type) || contains(FULL_RANGE[type], { min: BigInt(operand), max: BigInt(operand) });
    return fits ? this.constant(type, operand) : internal(`${operand} does not fit in ${type}`);
  }

  private alike(left: Operand, right: Operand): [Register, Register] {
    const type = isRegister(left) ? left.type : isRegister(right) ? right.type : 'i32';
    const operands: [Register, Register] = [this.typed(left, type), this.typed(right, type)];
    return operands[1].type === type ? operands : internal(`Operands of types ${type} and ${operands[1].type}`);
  }
}
