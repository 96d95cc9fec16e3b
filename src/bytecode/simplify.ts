import { type Operation, operationOf, type Register } from './graph.ts';
import {
  contains,
  FULL_RANGE,
  hasRange,
  hull,
  isFloat,
  isInteger,
  type Machine,
  narrowestMachine,
  type Scalar,
  WIDTH,
} from './machine.ts';
import { OPCODES, type Opcode } from './opcodes.ts';
import type { ProgramBuilder } from './program-builder.ts';
import { unwrappedRange } from './ranges.ts';

/** What a rewrite builds its replacement with. */
export interface Rewriter {
  readonly program: ProgramBuilder;
  emit(opcode: Opcode, type: Machine, operands: readonly Register[]): Register;
  constant(type: Machine, value: Scalar): Register;
}

/** Identities. Those on arithmetic are for integers only: `x + 0` is not `x` for a negative zero. */
function dropIdentity({ opcode, type, operands }: Operation, rewriter: Rewriter): Register | undefined {
  const [first, second, third] = operands;
  if (!first) return undefined;
  const otherThan = (value: bigint) =>
    second?.constant === value ? first : first.constant === value ? second : undefined;
  switch (opcode) {
    case 'add':
    case 'xor':
      return otherThan(0n);
    case 'multiply':
      return otherThan(1n);
    case 'subtract':
    case 'shift_left':
    case 'shift_right':
    case 'shift_right_unsigned':
      return second?.constant === 0n ? first : undefined;
    case 'divide':
      return second?.constant === 1n ? first : undefined;
    case 'and':
      return first === second ? first : otherThan(type === 'bool' ? 1n : -1n);
    case 'or':
      if (type === 'bool' && otherThan(1n)) return rewriter.constant('bool', 1n);
      return first === second ? first : otherThan(0n);
    case 'not':
      return operationOf(first)?.opcode === 'not' ? operationOf(first)?.operands[0] : undefined;
    case 'equal':
    case 'less':
      return first === second ? rewriter.constant('bool', opcode === 'equal' ? 1n : 0n) : undefined;
    case 'select':
      if (first.constant === 1n || second === third) return second;
      if (first.constant === 0n) return third;
      if (type === 'bool' && second && third?.constant === 0n) return rewriter.emit('and', type, [first, second]);
      if (type === 'bool' && third && second?.constant === 1n) return rewriter.emit('or', type, [first, third]);
      return undefined;
    case 'convert':
      return shortenConversion(type, first, rewriter);
    default:
      return undefined;
  }
}

/** A conversion that loses nothing need not come before another. */
function shortenConversion(type: Machine, value: Register, rewriter: Rewriter): Register | undefined {
  if (value.type === type) return value;
  const inner = operationOf(value);
  const origin = inner?.opcode === 'convert' ? inner.operands[0] : undefined;
  if (origin && isInteger(value.type) && hasRange(origin.type) && WIDTH[origin.type] < WIDTH[value.type]) {
    return rewriter.emit('convert', type, [origin]);
  }
  if (
    origin?.type === type &&
    isInteger(type) &&
    isInteger(value.type) &&
    contains(FULL_RANGE[value.type], origin.range)
  ) {
    return origin;
  }
  if (isFloat(type) && value.type === 'i128' && contains(FULL_RANGE.i64, value.range)) {
    return rewriter.emit('convert', type, [rewriter.emit('convert', 'i64', [value])]);
  }
  return undefined;
}

const NARROWABLE = new Set<Opcode>([
  'add',
  'subtract',
  'multiply',
  'divide',
  'remainder',
  'equal',
  'less',
  'min',
  'max',
  'select',
]);

/** Runs an integer operation in the narrowest type that holds its operands and its result. */
function narrow(operation: Operation, rewriter: Rewriter): Register | undefined {
  const { opcode, type, operands } = operation;
  if ((type !== 'i64' && type !== 'i128') || !NARROWABLE.has(opcode)) return undefined;
  const givesBoolean = OPCODES[opcode].result === 'bool';
  const result = givesBoolean ? FULL_RANGE.bool : (unwrappedRange(operation) ?? FULL_RANGE[type]);
  const narrower = narrowestMachine(operands.reduce((range, operand) => hull(range, operand.range), result));
  if (WIDTH[narrower] >= WIDTH[type]) return undefined;
  if (rewriter.program.node) rewriter.program.node.savings.narrowedOperations++;
  const cut = (operand: Register) => (operand.type === type ? rewriter.emit('convert', narrower, [operand]) : operand);
  const narrowed = rewriter.emit(opcode, narrower, operands.map(cut));
  return givesBoolean ? narrowed : rewriter.emit('convert', type, [narrowed]);
}

/** A cheaper register with the same values as the operation, if there is one. */
export function simplify(operation: Operation, rewriter: Rewriter): Register | undefined {
  return dropIdentity(operation, rewriter) ?? narrow(operation, rewriter);
}
