import { exert } from '../effort.ts';
import { internal } from '../errors.ts';
import type { Anchor, CallNode, Operation, Register } from './graph.ts';
import { type Machine, type Scalar, STORAGE_TYPES, WIDTH } from './machine.ts';
import { OPCODES, type Opcode } from './opcodes.ts';
import { resultType } from './signature.ts';

/** A register as computed for the rows of one domain. */
export interface Vector {
  readonly type: Machine;
  /** Absent for the output of a call. */
  readonly step?: Step;
}

export interface Step {
  readonly opcode: Opcode;
  readonly type: Machine;
  readonly operands: readonly Vector[];
  readonly immediates: readonly number[];
  readonly constant?: Scalar | undefined;
  /** What a `pick` picks from. */
  readonly source?: Vector;
}

export interface ScheduledCall {
  readonly node: CallNode;
  readonly inputs: readonly Vector[];
  readonly guard: Vector | undefined;
  readonly outputs: readonly Vector[];
}

export interface Schedule {
  readonly items: readonly (Required<Vector> | ScheduledCall)[];
  readonly calls: readonly CallNode[];
}

interface Domain {
  readonly vectors: Map<Register, Vector>;
  /** For each earlier domain, which of its rows each row here came from. */
  readonly origins: Map<number, Vector>;
}

const UNIFORM = new Set<Opcode>(['constant', 'argument', 'base']);
const STEPS_FOR_VECTOR = 50;

const withoutAlias = (register: Register): Register =>
  register.definition.kind === 'alias' ? withoutAlias(register.definition.of) : register;

function needsOf({ definition }: Register): readonly Register[] {
  if (definition.kind === 'operation') return definition.operands;
  if (definition.kind === 'alias' || definition.call.role !== 'function') return [];
  const { inputs, guard } = definition.call;
  return guard ? [...inputs, guard] : inputs;
}

/**
 * Puts the work in order, starting from what the anchors need. That drops dead code, and computes each value only for
 * the rows that are left where it is first used, so columns are read late.
 */
class Scheduler implements Schedule {
  readonly items: (Required<Vector> | ScheduledCall)[] = [];
  readonly calls: CallNode[] = [];
  private readonly domains: Domain[] = [{ vectors: new Map(), origins: new Map() }];

  /** For each domain, the leading calls that were first used there. */
  readonly leaders: CallNode[][] = [];
  private readonly knownLeaders: readonly CallNode[][];

  constructor(anchors: readonly Anchor[], knownLeaders: readonly CallNode[][] = []) {
    this.knownLeaders = knownLeaders;
    for (const anchor of anchors) this.place(anchor);
  }

  private get depth(): number {
    return this.domains.length - 1;
  }

  private place(anchor: Anchor): void {
    if (anchor.kind === 'call') this.placeCall(anchor.call);
    else this.domains[this.depth].vectors.set(anchor.register, this.compute(anchor.register));
  }

  private placeCall(node: CallNode): void {
    const inputs = node.inputs.map((input) => this.vectorOf(input));
    const guard = node.guard && this.vectorOf(node.guard);
    const outputs = node.outputs.map(({ type }): Vector => ({ type }));
    this.items.push({ node, inputs, guard, outputs });
    this.calls.push(node);
    if (node.role === 'reshape')
      this.domains.push({ vectors: new Map(), origins: new Map([[this.depth, outputs[0]]]) });
    for (const [index, output] of node.outputs.entries()) this.domains[this.depth].vectors.set(output, outputs[index]);
    if (node.leads) this.leaders[this.depth] = [...(this.leaders[this.depth] ?? []), node];
    if (node.role === 'source' || node.role === 'reshape')
      for (const leader of this.knownLeaders[this.depth] ?? []) this.placeCall(leader);
  }

  private vectorOf(register: Register): Vector {
    const root = withoutAlias(register);
    return this.domains[this.depth].vectors.get(root) ?? this.derive(root);
  }

  private derive(root: Register): Vector {
    const { vectors } = this.domains[this.depth];
    // A long OR or CASE is a chain of registers, too deep to follow by recursion.
    const path: { register: Register; needs: readonly Register[]; next: number }[] = [];
    for (let wanted: Register | undefined = root; ; ) {
      if (wanted && !vectors.has(wanted)) {
        exert(STEPS_FOR_VECTOR + this.depth);
        const recovered = this.recover(wanted);
        if (recovered) vectors.set(wanted, recovered);
        else path.push({ register: wanted, needs: needsOf(wanted), next: 0 });
      }
      const last = path.at(-1);
      if (!last) return vectors.get(root) as Vector;
      wanted = last.next < last.needs.length ? withoutAlias(last.needs[last.next++]) : undefined;
      if (wanted) continue;
      vectors.set(last.register, this.compute(last.register));
      path.pop();
    }
  }

  /** Gets a register's values without computing them again, where it belongs to or was computed for earlier rows. */
  private recover(register: Register): Vector | undefined {
    const { definition } = register;
    if (definition.kind === 'operation') {
      if (UNIFORM.has(definition.opcode)) return undefined;
      if (definition.opcode === 'column') return this.depth > 0 ? this.gatherColumn(definition) : undefined;
      if (definition.opcode === 'position')
        return register.domain < this.depth ? this.origin(register.domain) : undefined;
    }
    for (let earlier = this.depth - 1; earlier >= 0; earlier--) {
      const source = this.domains[earlier].vectors.get(register);
      if (source) return this.pick(source, earlier);
    }
    return undefined;
  }

  private compute(register: Register): Vector {
    const { definition, constant } = register;
    if (definition.kind === 'operation') {
      const { opcode, type, immediates } = definition;
      const operands = definition.operands.map((operand) => this.vectorOf(operand));
      return this.append({ opcode, type, operands, immediates, constant });
    }
    if (definition.kind === 'alias' || definition.call.role !== 'function')
      internal('A register is used outside its pipeline');
    this.placeCall(definition.call);
    return this.vectorOf(register);
  }

  private gatherColumn({ type, immediates: [slot, storage] }: Operation): Vector {
    const base = this.append({ opcode: 'base', type: 'ptr', operands: [], immediates: [slot] });
    const stride = WIDTH[STORAGE_TYPES[storage]];
    const address = this.append({
      opcode: 'address',
      type: 'ptr',
      operands: [base, this.origin(0)],
      immediates: [stride],
    });
    return this.append({ opcode: 'load', type, operands: [address], immediates: [0, storage] });
  }

  private pick(source: Vector, domain: number): Vector {
    return this.append({ opcode: 'pick', type: source.type, operands: [this.origin(domain)], immediates: [], source });
  }

  /** Composes selections, by way of the latest domain that already knows its origins in `domain`. */
  private origin(domain: number): Vector {
    const { origins } = this.domains[this.depth];
    for (let via = this.depth; ; via--) {
      const known = this.domains[via].origins.get(domain);
      if (!known) continue;
      const origin = via === this.depth ? known : this.pick(known, via);
      origins.set(domain, origin);
      return origin;
    }
  }

  private append(step: Step): Vector {
    const vector = { type: resultType(step), step };
    this.items.push(vector);
    return vector;
  }
}

export const hasEffect = (step: Step): boolean => OPCODES[step.opcode].effect;

export function schedule(anchors: readonly Anchor[]): Schedule {
  const first = new Scheduler(anchors);
  return first.leaders.length > 0 ? new Scheduler(anchors, first.leaders) : first;
}
