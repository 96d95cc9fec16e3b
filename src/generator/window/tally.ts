import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import type { Tally } from '../../functions/aggregate-binding.ts';
import type { Expression } from '../../plan/expression.ts';
import type { WindowCall } from '../../plan/logical.ts';
import type { Value } from '../../types/value.ts';
import { RowLayout, shapeOf } from '../rows.ts';
import { type Cursor, frameAt, spanAround } from './frames.ts';
import { POSITIONS, type SortedInput } from './sorted-input.ts';

/** The values in a call's frame, of which the runtime keeps count as one task moves through a partition. */
export class FrameTally {
  private readonly input: SortedInput;
  private readonly call: WindowCall;
  private readonly code: Expression;
  private readonly codes: number;

  constructor(input: SortedInput, call: WindowCall, code: Expression) {
    this.input = input;
    this.call = call;
    this.code = code;
    this.codes = input.integers(code, 'i32', (b, { data, valid }) => b.select(valid, data, 0));
  }

  /** Makes a row of each distinct value in the cursor's frame, and gives the first position that has it. */
  eachDistinct(cursor: Cursor): Register {
    const { b } = cursor.stream;
    return b.assume(b.reshape('window.distinct', { ...this.request(cursor), outputs: ['i32'] }).outputs[0], POSITIONS);
  }

  countDistinct(reader: Cursor): Value {
    return this.stored(reader, (cursor) => {
      const { b } = cursor.stream;
      return { data: b.convert(this.ask(cursor)[0], 'i64'), valid: b.true };
    });
  }

  summarize(reader: Cursor, compute: (b: Builder, tally: Tally) => Register): Value {
    const { input, call } = this;
    const counted = input.notNull(this.code);
    return this.stored(reader, (cursor) => {
      const { stream } = cursor;
      const { b } = stream;
      const sizes = frameAt(cursor, call.frame).map(({ start, end }) =>
        b.subtract(counted.before(b, end), counted.before(b, start)),
      );
      const count = b.convert(
        sizes.reduce((sum, size) => b.add(sum, size)),
        'i64',
      );
      const valueAt = (position: Register) => input.valueAt(stream, call.args[0], position).data;
      const tally: Tally = {
        count,
        atRanks: (ranks) => this.ask(cursor, ranks).slice(2).map(valueAt),
        commonest: () => valueAt(this.ask(cursor)[1]),
      };
      const valid = b.greater(count, 0);
      return { data: b.under(valid, () => compute(b, tally)), valid };
    });
  }

  /** The count of distinct values, a position of the commonest, and a position of the value at each rank. */
  private ask(cursor: Cursor, ranks: readonly Register[] = []): Register[] {
    const { b } = cursor.stream;
    const request = this.request(cursor);
    const outputs = Array.from({ length: 2 + ranks.length }, () => 'i32' as const);
    const answers = b.callMany('window.summarize', { ...request, inputs: [...request.inputs, ...ranks], outputs });
    return answers.map((answer) => b.assume(answer, POSITIONS));
  }

  private request(cursor: Cursor) {
    const spans = frameAt(cursor, this.call.frame);
    const inputs = [spanAround(cursor, this.input.partitions), ...spans].flatMap(({ start, end }) => [start, end]);
    return { state: this.input.state, inputs, options: { codes: this.codes, spans: spans.length } };
  }

  private stored(reader: Cursor, compute: (cursor: Cursor) => Omit<Value, 'type'>): Value {
    const { input } = this;
    const [stream, position] = input.scan(true);
    const results = [{ ...compute({ input, stream, position }), type: this.call.column.type }];
    const layout = new RowLayout([shapeOf(results)]);
    const stored = input.array(new Uint8Array(layout.end));
    layout.store(stream.b, stored(stream.b, position), results);
    stream.finish('frame results');
    return layout.load(reader.stream.b, stored(reader.stream.b, reader.position))[0];
  }
}
