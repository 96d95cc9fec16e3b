import { internal } from '../errors.ts';
import { Arithmetic } from './arithmetic.ts';
import type { RegisterFacts } from './emitter.ts';
import type { CallNode, Register, StateRef } from './graph.ts';
import { layOut } from './layout.ts';
import { FULL_RANGE, type Machine, registerType, STORAGE_TYPES, type Storage, VECTOR_SIZE } from './machine.ts';
import { COUNTER_SLOT, type Spec } from './program.ts';
import { schedule } from './schedule.ts';

export interface CallDetails {
  readonly state?: StateRef | undefined;
  readonly options?: Spec;
  readonly inputs?: readonly Register[];
  readonly outputs?: readonly Machine[];
  /** How many slots the routine fills. */
  readonly slots?: number;
  /** Set where every `str` output points at memory that lasts until the query ends. */
  readonly stableText?: boolean;
  /** Set where a function should run as soon as the rows that it serves are chosen, so that it cuts no loop in two. */
  readonly leads?: boolean;
  /** Set where a `reshape` never yields more than one vector for its input. */
  readonly once?: boolean;
}

export interface SourceDetails extends CallDetails {
  /** Roughly how many of the source's units make a row, where they are not rows: bytes, say. */
  readonly unitsPerRow?: number;
  readonly options?: { readonly [key: string]: Spec };
}

export interface CallResult {
  readonly outputs: readonly Register[];
  readonly firstSlot: number;
}

export type UpdateKind = 'add' | 'multiply' | 'min' | 'max' | 'and' | 'or' | 'xor';

const ROW_POSITIONS = { min: 0n, max: BigInt(VECTOR_SIZE - 1) };

/** Builds one pipeline: call `source` first and `finish` last. */
export class Builder extends Arithmetic {
  /** Hand out morsels in order. A sink that reorders within a window, or ends the input early, needs it. */
  ordered = false;
  /** Run on one task only. */
  serial = false;
  /** Keep off the JS thread, even for little work. */
  waitsForDisk = false;
  /** Whether its calls wait for the JS thread, and for nothing else. Undefined where none waits. */
  favoursJsThread: boolean | undefined;
  /** For a sink that does badly on small morsels. */
  minimumMorselRows = 1;
  /** The planner's guess at the source's rows. */
  expectedRows = 0;
  private unitsPerRow = 1;
  private slotCount = COUNTER_SLOT + 1;
  private counterCount = 0;
  private lastReshape: CallNode | undefined;
  private readonly bindings = new Map<string, CallNode>();
  private readonly functions = new Map<string, CallNode>();
  private readonly tallies: { node: number; from: CallNode | number }[] = [];

  /** The call that brings rows, in its outputs or, with no copy, in arrays that its slots point at. */
  source(routine: string, details: SourceDetails = {}): CallResult {
    if (this.anchors.length > 0) internal('A source must come first');
    this.unitsPerRow = details.unitsPerRow ?? 1;
    const options = { ...details.options, unitsPerRow: this.unitsPerRow };
    this.lastReshape = this.anchor(this.node('source', routine, { ...details, options }));
    return this.lastReshape;
  }

  /**
   * A function of whole vectors, which gets the guard. It may fail but has no other effect, so equal calls are made
   * once, as late as possible, and not at all if nothing uses them.
   */
  callMany(routine: string, details: CallDetails): readonly Register[] {
    const inputs = details.inputs?.map((input) => input.id);
    const key = `${routine} ${details.state?.index} ${this.guard.id} ${inputs} ${details.outputs} ${specKey(details.options)}`;
    const call = this.functions.get(key) ?? this.node('function', routine, details);
    this.functions.set(key, call);
    return call.outputs;
  }

  /** `callMany` with one output. */
  call(routine: string, inputs: readonly Register[], output: Machine, options?: Spec): Register {
    return this.callMany(routine, { inputs, outputs: [output], options })[0];
  }

  /** A call that happens exactly here, on every row, such as a sink. It gets the guard, and may block. */
  effect(routine: string, details: CallDetails): CallResult {
    return this.anchor(this.node('effect', routine, details));
  }

  /**
   * A call that drops or multiplies rows. It gets the guard, and must drop the rows that fail it. Before `outputs`, it
   * writes an `i32` vector that gives the input row of each row. Earlier registers stay usable.
   */
  reshape(routine: string, details: CallDetails): CallResult {
    this.domain++;
    const outputs: Machine[] = ['i32', ...(details.outputs ?? [])];
    this.lastReshape = this.anchor(this.node('reshape', routine, { ...details, outputs }));
    this.guard = this.true;
    return { outputs: this.lastReshape.outputs.slice(1), firstSlot: this.lastReshape.firstSlot };
  }

  /** Keeps only the rows where the condition holds. They stay in the vector, masked, until `compact`. */
  filter(condition: Register): void {
    this.guard = this.and(this.guard, condition);
  }

  /** Drops the masked rows, so that later stages do less. */
  compact(): void {
    if (this.guard !== this.true) this.reshape('compact', { once: true });
  }

  /** The address that a routine puts in its one slot as each task starts. */
  bind(routine: string, state: StateRef, options?: Spec): Register {
    const key = `${routine} ${state.index} ${specKey(options)}`;
    const call = this.bindings.get(key) ?? this.node('binding', routine, { state, options, slots: 1 });
    this.bindings.set(key, call);
    return this.base(call.firstSlot);
  }

  base(slot: number): Register {
    return this.emit('base', 'ptr', [], [slot]);
  }

  position(): Register {
    return this.emit('position', 'i32', [], [], { range: ROW_POSITIONS });
  }

  /** The array in one of the source's slots. */
  column(slot: number, storage: Storage, facts: RegisterFacts = {}): Register {
    return this.fromMemory('column', [], slot, storage, facts);
  }

  address(base: Register, index: Register, stride: number): Register {
    return index.constant === 0n ? base : this.emit('address', 'ptr', [base, index], [stride]);
  }

  /** Reads memory that no longer changes. The address must be readable in every row, masked or not. */
  load(address: Register, offset: number, storage: Storage, facts: RegisterFacts = {}): Register {
    return this.fromMemory('load', [address], offset, storage, facts);
  }

  /** Reads memory that this pipeline also writes. */
  peek(address: Register, offset: number, storage: Storage, facts: RegisterFacts = {}): Register {
    return this.fromMemory('peek', [address], offset, storage, facts);
  }

  store(address: Register, offset: number, value: Register, storage: Storage = value.type): void {
    const stored = value.type === 'bool' && storage === 'bool' ? value : this.convert(value, registerType(storage));
    this.emit('store', stored.type, [address, stored, this.guard], [offset, STORAGE_TYPES.indexOf(storage)]);
  }

  /** Combines a field with the value in each row that counts, and gives the field as it was before that row. */
  update(kind: UpdateKind, address: Register, offset: number, value: Register): Register {
    return this.emit(`update_${kind}`, value.type, [address, value, this.guard], [offset]);
  }

  /** The same text, in memory that lasts until the query ends. */
  keep(value: Register): Register {
    if (!value.transient) return value;
    return this.effect('text.keep', { inputs: [value], outputs: ['str'], stableText: true }).outputs[0];
  }

  /** The same text, which whoever holds on to it must copy. */
  fleeting(value: Register): Register {
    if (value.type !== 'str' || value.transient) return value;
    return this.define('str', { kind: 'alias', of: value }, { transient: true });
  }

  /** Has the profile count the rows that get this far, as the output of a plan node. */
  tally(node: number): void {
    if (this.guard === this.true && this.lastReshape) {
      this.tallies.push({ node, from: this.lastReshape });
      return;
    }
    const counter = this.counterCount++;
    this.tallies.push({ node, from: counter });
    this.update('add', this.base(COUNTER_SLOT), counter * 8, this.constant('i64', 1));
  }

  /** Whether the code so far has a check that can fail, and whether it calls the runtime. */
  get traits(): { readonly checks: boolean; readonly calls: boolean } {
    const has = (wanted: string) => this.anchors.some(({ kind }) => kind === wanted);
    return { checks: has('effect'), calls: this.functions.size > 0 || has('call') };
  }

  /** Ends the pipeline and adds it to the program, to run after those that ended before it. Gives its index. */
  finish(description: string): number {
    const scheduled = schedule(this.anchors);
    const nodes = [...scheduled.calls, ...this.bindings.values()];
    const { ordered, serial, waitsForDisk, minimumMorselRows, slotCount, counterCount } = this;
    return this.program.run({
      ...layOut(scheduled, [...this.bindings.values()]),
      ...{ description, ordered, serial, waitsForDisk, minimumMorselRows, slotCount, counterCount },
      expectedRows: this.expectedRows,
      favoursJsThread: this.favoursJsThread,
      node: this.tallies.find(({ node }) => node >= 0)?.node ?? this.program.node?.id,
      rowsPerUnit: 1 / this.unitsPerRow,
      tallies: this.tallies.map(({ node, from }) => ({
        node,
        index: typeof from === 'number' ? nodes.length + from : nodes.indexOf(from),
      })),
    });
  }

  private fromMemory(
    opcode: 'column' | 'load' | 'peek',
    operands: Register[],
    place: number,
    storage: Storage,
    facts: RegisterFacts,
  ): Register {
    const known = { range: facts.range ?? FULL_RANGE[storage], transient: facts.transient ?? false };
    return this.emit(opcode, registerType(storage), operands, [place, STORAGE_TYPES.indexOf(storage)], known);
  }

  private anchor(call: CallNode): CallNode {
    this.anchors.push({ kind: 'call', call });
    return call;
  }

  private node(role: CallNode['role'], routine: string, details: CallDetails): CallNode {
    const { state, options, inputs = [], slots = 0 } = details;
    const guard = this.guard === this.true || role === 'binding' ? undefined : this.guard;
    const outputs: Register[] = [];
    const repeats = role === 'reshape' && !details.once;
    const call: CallNode = {
      role,
      repeats,
      leads: details.leads ?? false,
      routine,
      state,
      options,
      inputs,
      guard,
      outputs,
      firstSlot: this.slotCount,
    };
    this.slotCount += slots;
    for (const [index, type] of (details.outputs ?? []).entries()) {
      outputs.push(
        this.define(type, { kind: 'output', call, index }, { transient: type === 'str' && !details.stableText }),
      );
    }
    return call;
  }
}

export function specKey(spec: Spec): string {
  return (
    JSON.stringify(spec, (_key, value) =>
      typeof value === 'bigint' || typeof value === 'number' ? String(value) : value,
    ) ?? ''
  );
}
