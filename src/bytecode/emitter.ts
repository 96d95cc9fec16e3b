import { exert } from '../effort.ts';
import { internal } from '../errors.ts';
import type { Anchor, Definition, Operation, Register } from './graph.ts';
import {
  contains,
  FULL_RANGE,
  greatest,
  hasRange,
  isFloat,
  least,
  type Machine,
  type Range,
  type Scalar,
  WIDTH,
} from './machine.ts';
import { OPCODES, type Opcode } from './opcodes.ts';
import type { ProgramBuilder } from './program-builder.ts';
import { rangeOfResult } from './ranges.ts';
import { resultType } from './signature.ts';
import { simplify } from './simplify.ts';

export interface RegisterFacts {
  readonly range?: Range | undefined;
  readonly constant?: Scalar | undefined;
  readonly transient?: boolean | undefined;
}

const LONGEST_SEARCH = 64;
const STEPS_FOR_REGISTER = 70;
const NO_FACTS: RegisterFacts = {};
const NO_IMMEDIATES: readonly number[] = [];

function sameOperation(a: Operation, b: Operation): boolean {
  if (a.opcode !== b.opcode || a.type !== b.type || a.immediates[0] !== b.immediates[0]) return false;
  const [x, y] = [a.operands, b.operands];
  return a.immediates[1] === b.immediates[1] && x[0] === y[0] && x[1] === y[1] && x[2] === y[2];
}

/**
 * Makes registers. Each operation goes through range analysis, constant folding, simplification and the sharing of
 * common subexpressions as it is made, because the generator chooses layouts by what these passes prove.
 */
export class Emitter {
  readonly program: ProgramBuilder;
  protected readonly anchors: Anchor[] = [];
  protected domain = 0;
  private readonly known = new Map<string, Register>();
  private readonly constants: Partial<Record<Machine, Map<Scalar | '-0', Register>>> = {};
  /** By the id of an operation's newest operand. A short search is much quicker than building a key. */
  private readonly uses: { operation: Operation; result: Register }[][] = [];

  constructor(program: ProgramBuilder) {
    this.program = program;
  }

  constant(type: Machine, value: Scalar | boolean): Register {
    const constant = normalizeConstant(type, value);
    this.constants[type] ??= new Map();
    const key = Object.is(constant, -0) ? '-0' : constant;
    const known = this.constants[type].get(key);
    if (known) return known;
    const range = typeof constant === 'bigint' ? { min: constant, max: constant } : undefined;
    const definition: Definition = { kind: 'operation', opcode: 'constant', type, operands: [], immediates: [] };
    const register = this.define(type, definition, { constant, range });
    this.constants[type].set(key, register);
    return register;
  }

  /** Any core opcode. `type` is its `T`, and `facts` is what the caller knows of a value that it loads. */
  emit(
    opcode: Opcode,
    type: Machine,
    operands: readonly Register[],
    immediates = NO_IMMEDIATES,
    facts = NO_FACTS,
  ): Register {
    const operation = { kind: 'operation', opcode, type, operands, immediates } as const;
    if (OPCODES[opcode].effect) {
      const register = this.define(type, operation, facts);
      this.anchors.push({ kind: 'effect', register });
      return register;
    }
    if (operands.length === 0) {
      const key = `${opcode} ${type} ${opcode === 'position' ? this.domain : immediates}`;
      return this.shared(key, () => this.optimize(operation, facts));
    }
    let newest = 0;
    for (const { id } of operands) newest = Math.max(newest, id);
    const uses = this.uses[newest];
    // Only the latest uses are searched, so that a row with thousands of fields does not take quadratic time.
    for (let index = uses.length - 1; index >= Math.max(uses.length - LONGEST_SEARCH, 0); index--) {
      if (sameOperation(uses[index].operation, operation)) return uses[index].result;
    }
    const result = this.optimize(operation, facts);
    uses.push({ operation, result });
    return result;
  }

  /** The register, with the promise that rows which count lie in `range`. Never size or index memory by a promise. */
  assume(register: Register, range: Range): Register {
    if (!hasRange(register.type) || contains(range, register.range)) return register;
    const tighter = { min: greatest(range.min, register.range.min), max: least(range.max, register.range.max) };
    if (tighter.min > tighter.max) return this.constant(register.type, range.min);
    if (tighter.min === tighter.max) return this.constant(register.type, tighter.min);
    return this.shared(`assume ${register.id} ${tighter.min} ${tighter.max}`, () =>
      this.define(register.type, { kind: 'alias', of: register }, { range: tighter }),
    );
  }

  protected define(type: Machine, definition: Definition, facts = NO_FACTS): Register {
    exert(STEPS_FOR_REGISTER);
    const { range = FULL_RANGE[type], constant, transient = false } = facts;
    return { id: this.uses.push([]) - 1, type, range, constant, transient, domain: this.domain, definition };
  }

  private shared(key: string, create: () => Register): Register {
    let register = this.known.get(key);
    if (!register) {
      register = create();
      this.known.set(key, register);
    }
    return register;
  }

  private optimize(operation: Definition & Operation, facts: RegisterFacts): Register {
    const type = resultType(operation);
    const { operands } = operation;
    const range = facts.range ?? rangeOfResult(operation, type);
    if (hasRange(type) && range.min === range.max) return this.constant(type, range.min);
    if (operands.length > 0 && operands.every((operand) => operand.constant !== undefined)) {
      const values = operands.map((operand) => ({ type: operand.type, value: operand.constant ?? 0n }));
      return this.constant(type, this.program.fold(operation.opcode, operation.type, values));
    }
    const transient = type === 'str' && (facts.transient ?? operands.some((operand) => operand.transient));
    return simplify(operation, this) ?? this.define(type, operation, { range, transient });
  }
}

function normalizeConstant(type: Machine, value: Scalar | boolean): Scalar {
  if (isFloat(type)) return type === 'f32' ? Math.fround(Number(value)) : Number(value);
  if (type === 'bool') return value ? 1n : 0n;
  return hasRange(type) ? BigInt.asIntN(WIDTH[type] * 8, BigInt(value)) : internal(`No constant has type ${type}`);
}
