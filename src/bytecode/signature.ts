import { isFloat, type Machine, WIDTH } from './machine.ts';
import { OPCODES, type Opcode, type OpcodeDefinition, type OperandType } from './opcodes.ts';
import type { Instruction } from './program.ts';

/** An opcode with its type variables bound. */
export interface Signature {
  readonly opcode: Opcode;
  /** `T` */
  readonly type: Machine;
  /** `U`, where the opcode has one. */
  readonly free: Machine | undefined;
}

/** What `U` may be, given `T`. An opcode without a `U` has the one choice `undefined`. */
export function freeTypes(opcode: Opcode, type: Machine): readonly (Machine | undefined)[] {
  switch (opcode) {
    case 'address':
      return ['i32', 'i64'];
    case 'convert':
      return ['bool', ...OPCODES.convert.types];
    case 'reinterpret':
      return OPCODES.reinterpret.types.filter((from) => WIDTH[from] === WIDTH[type] && isFloat(from) !== isFloat(type));
    default:
      return [undefined];
  }
}

export function typeIn({ type, free }: Signature, declared: OperandType): Machine {
  return declared === 'T' ? type : declared === 'U' ? (free ?? type) : declared;
}

/** An instruction without a result counts as having its `T`. */
export function resultType({ opcode, type }: Pick<Instruction, 'opcode' | 'type'>): Machine {
  const { result } = OPCODES[opcode];
  return result === 'T' || result === 'U' || result === undefined ? type : result;
}

const FREE_OPERAND = new Map(
  Object.entries<OpcodeDefinition>(OPCODES).map(([name, { operands }]) => [name, Object.values(operands).indexOf('U')]),
);

export function signatureOf({ opcode, type, operands }: Instruction, loop: readonly Instruction[]): Signature {
  const position = FREE_OPERAND.get(opcode) ?? -1;
  return { opcode, type, free: position < 0 ? undefined : resultType(loop[operands[position]]) };
}

export function signatureName({ opcode, type, free }: Signature): string {
  return free ? `${opcode}_${type}_from_${free}` : `${opcode}_${type}`;
}
