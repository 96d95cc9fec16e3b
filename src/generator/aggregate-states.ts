import type { Builder } from '../bytecode/builder.ts';
import type { Register } from '../bytecode/graph.ts';
import { isInteger, type Machine, type Scalar, WIDTH } from '../bytecode/machine.ts';
import type {
  Accumulator,
  AggregateBinding,
  AggregateRow,
  FieldReader,
  Shape,
  StateDeclaration,
} from '../functions/aggregate-binding.ts';
import type { Value } from '../types/value.ts';

/** Where the rows of a group cannot be counted beforehand. No machine gets through more. */
const ANY_NUMBER_OF_ROWS = 1n << 62n;

export interface AggregateUse {
  readonly binding: AggregateBinding;
  readonly args: readonly Shape[];
  /** The keys of the arguments' expressions, and of the filter's if there is one. */
  readonly argumentKeys: readonly string[];
  readonly filterKey: string | undefined;
}

/** What one row brings to one aggregate. */
export interface AggregateInput extends AggregateRow {
  readonly filter: Register;
}

export interface StateOptions {
  /** The bytes before the first field. */
  readonly start: number;
  readonly mostRows: bigint | undefined;
  /** Whether a state that is finalised has had at least one row offered to it. */
  readonly neverEmpty: boolean;
}

/** An accumulator also writes its new value to `snapshot`, where there is one. */
type Update = (b: Builder, state: Register, inputs: readonly AggregateInput[], snapshot?: Register) => void;
type Merge = (b: Builder, target: Register, source: Register) => void;

function writeScalar(view: DataView, offset: number, type: Machine, value: Scalar): void {
  if (type === 'f64') view.setFloat64(offset, Number(value), true);
  else if (type === 'f32') view.setFloat32(offset, Number(value), true);
  else
    for (let byte = 0; byte < WIDTH[type]; byte++)
      view.setUint8(offset + byte, Number(BigInt.asUintN(8, BigInt(value) >> BigInt(8 * byte))));
}

/** The state of a group for a list of aggregates: its layout, and the code that updates, merges and finalises it. */
export class AggregateStates {
  private end: number;
  private readonly options: StateOptions;
  private readonly initials: { offset: number; type: Machine; value: Scalar }[] = [];
  private readonly readers = new Map<string, FieldReader>();
  private readonly sharedFields = new Map<string, number>();
  private readonly accumulators: (Accumulator & { offset: number })[] = [];
  private readonly updates: Update[] = [];
  private readonly merges: Merge[] = [];
  private readonly finalizers: readonly ((b: Builder, state: Register) => Value)[];
  /** Whether an update does more than combine fields, and so must not see masked rows. */
  readsState = false;
  /** Whether a state points at values, and so grows with its rows. */
  holdsValues = false;

  constructor(uses: readonly AggregateUse[], options: StateOptions) {
    this.options = options;
    this.end = options.start;
    this.finalizers = uses.map((use, index) => use.binding.declare(this.declarationFor(use, index)));
  }

  get width(): number {
    return Math.max(Math.ceil(this.end / this.alignment) * this.alignment, 1);
  }

  /** The bytes of a state that has seen no rows. */
  get initial(): Uint8Array {
    const bytes = new Uint8Array(this.width);
    for (const { offset, type, value } of this.initials) writeScalar(new DataView(bytes.buffer), offset, type, value);
    return bytes;
  }

  /** Reads whether any row has been offered to a state. Ask before using the layout. */
  existence(): FieldReader {
    const count = this.readers.get('count ');
    if (count) return (b, state) => b.notEqual(count(b, state), 0);
    const offset = this.reserve('bool');
    this.updates.push((b, state) => b.store(state, offset, b.true));
    this.merges.push((b, target, source) => b.update('or', target, offset, b.load(source, offset, 'bool')));
    return (b, state) => b.load(state, offset, 'bool');
  }

  /** With `snapshot`, which needs `readsState` to be false, each row also leaves there the state that it led to. */
  update(b: Builder, state: Register, inputs: readonly AggregateInput[], snapshot?: Register): void {
    for (const update of this.updates) update(b, state, inputs, snapshot);
  }

  /** Whether rows can be taken out again exactly: every field is a sum of integers. */
  get canRetract(): boolean {
    return !this.readsState && this.accumulators.every(({ combine, type }) => combine === 'add' && isInteger(type));
  }

  /** Sets `target` to the state of the rows that `whole` has seen and `part` has not. */
  retract(b: Builder, target: Register, whole: Register, part: Register): void {
    for (const { offset, type } of this.accumulators) {
      b.store(target, offset, b.subtract(b.load(whole, offset, type), b.load(part, offset, type)));
    }
  }

  merge(b: Builder, target: Register, source: Register): void {
    for (const merge of this.merges) merge(b, target, source);
  }

  finalize(b: Builder, state: Register): Value[] {
    return this.finalizers.map((finalize) => finalize(b, state));
  }

  private get alignment(): number {
    return this.end > 4 ? 8 : Math.max(2 ** Math.ceil(Math.log2(this.end)), 1);
  }

  private reserve(type: Machine, initial?: Scalar): number {
    const alignment = Math.min(WIDTH[type], 8);
    const offset = Math.ceil(this.end / alignment) * alignment;
    this.end = offset + WIDTH[type];
    this.holdsValues ||= type === 'ptr';
    if (initial !== undefined) this.initials.push({ offset, type, value: initial });
    return offset;
  }

  private declarationFor({ binding, args, argumentKeys, filterKey }: AggregateUse, index: number): StateDeclaration {
    const skipped = binding.skipsNullIn.filter((argument) => args[argument]?.nullable);
    const rowsKey = [
      ...(filterKey === undefined ? [] : [filterKey]),
      ...skipped.map((argument) => `?${argumentKeys[argument]}`),
    ].join(' ');
    const counts = (b: Builder, input: AggregateInput) =>
      b.all([input.filter, ...skipped.map((argument) => input.args[argument].valid)]);
    const accumulate = (key: string, accumulator: Accumulator) => this.accumulator(key, accumulator, index, counts);
    const count = () =>
      accumulate(`count ${rowsKey}`, {
        name: 'count',
        combine: 'add',
        type: 'i64',
        input: (b) => b.constant('i64', 1),
      });
    const mostRows = this.options.mostRows ?? ANY_NUMBER_OF_ROWS;
    return {
      args,
      mostRows,
      accumulate: (accumulator) =>
        accumulate(`${accumulator.name} ${accumulator.type} ${argumentKeys} ${rowsKey}`, accumulator),
      count() {
        const read = count();
        return (b, state) => b.assume(read(b, state), { min: 0n, max: mostRows });
      },
      seen: () => {
        if (this.options.neverEmpty && rowsKey === '') return (b) => b.true;
        const read = count();
        return (b, state) => b.notEqual(read(b, state), 0);
      },
      field: (type, initial) => this.reserve(type, initial),
      shared: (name, declare) => {
        const key = `${name} ${argumentKeys[0]} ${rowsKey}`;
        const offset = this.sharedFields.get(key) ?? declare();
        this.sharedFields.set(key, offset);
        return offset;
      },
      onUpdate: (update) => {
        this.readsState = true;
        this.updates.push((b, state, inputs) =>
          b.under(counts(b, inputs[index]), () => update(b, state, inputs[index])),
        );
      },
      onMerge: (merge) => this.merges.push(merge),
    };
  }

  private accumulator(
    key: string,
    accumulator: Accumulator,
    index: number,
    counts: (b: Builder, input: AggregateInput) => Register,
  ): FieldReader {
    const known = this.readers.get(key);
    if (known) return known;
    const { combine, type, initial = 0n } = accumulator;
    const offset = this.reserve(type, initial);
    const read: FieldReader = (b, state) => b.load(state, offset, type);
    this.readers.set(key, read);
    this.accumulators.push({ ...accumulator, offset });
    this.updates.push((b, state, inputs, snapshot) => {
      // A row that does not count brings the initial value, which changes nothing and needs no branch.
      const counted = counts(b, inputs[index]);
      const value = b.under(counted, () => accumulator.input(b, inputs[index]));
      const brought = b.select(counted, value, b.constant(type, initial));
      const before = b.update(combine, state, offset, brought);
      if (snapshot) b.store(snapshot, offset, b.binary(combine, before, brought));
    });
    this.merges.push((b, target, source) => b.update(combine, target, offset, read(b, source)));
    return read;
  }
}
