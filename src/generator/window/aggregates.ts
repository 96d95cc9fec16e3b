import type { Register } from '../../bytecode/graph.ts';
import type { AggregateBinding } from '../../functions/aggregate-binding.ts';
import type { Expression } from '../../plan/expression.ts';
import type { WindowCall } from '../../plan/logical.ts';
import { INTEGER } from '../../types/sql-type.ts';
import type { Value } from '../../types/value.ts';
import { useOf } from '../aggregate.ts';
import { type AggregateInput, AggregateStates } from '../aggregate-states.ts';
import { truthOf } from '../expressions.ts';
import { firstOccurrences } from '../first-occurrences.ts';
import { RowLayout, shapeOf } from '../rows.ts';
import { type Cursor, frameAt, runOf, spanAround } from './frames.ts';
import { rankInShortFrame } from './short-frames.ts';
import type { RowArray, SortedInput } from './sorted-input.ts';
import { FrameTally } from './tally.ts';

type Reader = (cursor: Cursor) => Value;

/** One aggregate over a window. The frame and the aggregate's state decide which way computes it. */
class WindowAggregate {
  private readonly input: SortedInput;
  private readonly call: WindowCall;
  private readonly distinct: boolean;
  /** The pipeline that brings each row to a state. */
  private readonly feed: Cursor;
  private readonly row: AggregateInput;
  private readonly states: AggregateStates;

  constructor(input: SortedInput, call: WindowCall, binding: AggregateBinding) {
    this.input = input;
    this.call = call;
    this.distinct = call.distinct === true && !binding.ignoresRepeats && !call.code;
    this.feed = this.cursor(true);
    this.row = this.inputAt(this.feed);
    const use = useOf(binding, call, [this.row.args]);
    this.states = new AggregateStates([this.distinct ? { ...use, filterKey: 'distinct' } : use], {
      start: 0,
      mostRows: input.mostRows,
      neverEmpty: false,
    });
  }

  generate(): Reader {
    const { start, end, exclude } = this.call.frame;
    const fromFirstRow = start.kind === 'unbounded' && exclude === 'none';
    if (this.call.code) return this.byDistinctValues(this.call.code);
    if (
      fromFirstRow &&
      (end.kind === 'unbounded' ||
        (end.kind === 'current' && this.call.frame.unit !== 'rows' && this.input.peers === this.input.partitions))
    ) {
      return this.byPartition();
    }
    const runs = fromFirstRow ? !this.states.readsState : this.states.canRetract && exclude === 'none';
    return runs ? this.byRunningState(fromFirstRow) : this.bySegmentTree();
  }

  private cursor(wholePartitions = false): Cursor {
    const [stream, position] = this.input.scan(wholePartitions);
    return { input: this.input, stream, position };
  }

  private partitionOf({ stream, position }: Cursor): Register {
    return runOf(stream.b, this.input.partitions, position);
  }

  private inputAt(cursor: Cursor): AggregateInput {
    const { stream, position } = cursor;
    const { b } = stream;
    const args = this.call.args.map((argument) => this.input.valueAt(stream, argument, position));
    let filter = this.call.filter ? truthOf(b, this.input.valueAt(stream, this.call.filter, position)) : b.true;
    if (this.distinct) {
      // Rows that fail the filter must not use up a value, so they look in a partition that does not exist.
      const key = [{ type: INTEGER, data: b.select(filter, this.partitionOf(cursor), -1), valid: b.true }, ...args];
      filter = b.and(
        filter,
        firstOccurrences(
          stream.generation,
          key.map(({ type }) => type),
        )(b, key),
      );
    }
    const { ordinal } = this.call;
    const place = () => (ordinal ? this.input.valueAt(stream, ordinal, position).data : position);
    return { args, filter, ordinal: () => b.convert(place(), 'i128') };
  }

  private stateArray(perRow = 1): RowArray {
    return this.input.array(this.states.initial, perRow);
  }

  /** One state for each partition, finalised once. */
  private byPartition(): Reader {
    const { feed, states, input } = this;
    const totals = this.stateArray();
    states.update(feed.stream.b, totals(feed.stream.b, this.partitionOf(feed)), [this.row]);
    feed.stream.finish('partition states');
    if (!states.readsState)
      return (cursor) => states.finalize(cursor.stream.b, totals(cursor.stream.b, this.partitionOf(cursor)))[0];

    const first = this.cursor();
    const { b } = first.stream;
    b.filter(b.equal(first.position, spanAround(first, input.partitions).start));
    b.compact();
    const results = states.finalize(b, totals(b, this.partitionOf(first)));
    const layout = new RowLayout([shapeOf(results)]);
    const stored = input.array(new Uint8Array(layout.end));
    layout.store(b, stored(b, this.partitionOf(first)), results);
    first.stream.finish('partition results');
    return (cursor) => layout.load(cursor.stream.b, stored(cursor.stream.b, this.partitionOf(cursor)))[0];
  }

  /** The state after each row of its partition. A frame that starts later has the state before its start taken out. */
  private byRunningState(fromFirstRow: boolean): Reader {
    const { feed, states, input } = this;
    const [running, snapshots] = [this.stateArray(), this.stateArray()];
    const { b } = feed.stream;
    states.update(b, running(b, this.partitionOf(feed)), [this.row], snapshots(b, b.add(feed.position, 1)));
    feed.stream.finish('running states');

    // Entry 0 stays as it began, and stands for no rows.
    const stateBefore = (cursor: Cursor, position: Register) => {
      const { b } = cursor.stream;
      return snapshots(b, b.select(b.greater(position, spanAround(cursor, input.partitions).start), position, 0));
    };
    if (fromFirstRow)
      return (cursor) =>
        states.finalize(cursor.stream.b, stateBefore(cursor, frameAt(cursor, this.call.frame)[0].end))[0];
    return this.byFrameStates((cursor, state) => {
      const [{ start, end }] = frameAt(cursor, this.call.frame);
      states.retract(cursor.stream.b, state, stateBefore(cursor, end), stateBefore(cursor, start));
    });
  }

  /** Node `n` of the tree merges nodes `2n` and `2n + 1`, and the rows are its leaves. */
  private bySegmentTree(): Reader {
    const { feed, states, input } = this;
    const tree = this.stateArray(2);
    states.update(feed.stream.b, tree(feed.stream.b, feed.stream.b.add(feed.position, input.count(feed.stream.b))), [
      this.row,
    ]);
    feed.stream.finish('tree leaves');

    const [nodes, node] = input.open('window.tree', {});
    for (const child of [0, 1])
      states.merge(nodes.b, tree(nodes.b, node), tree(nodes.b, nodes.b.add(nodes.b.add(node, node), child)));
    nodes.finish('tree nodes');

    return this.byFrameStates((cursor, state) => {
      const { b } = cursor.stream;
      const spans = frameAt(cursor, this.call.frame);
      let { start, end } = spans[0];
      if (spans.length > 1) {
        const [copy] = b.reshape('repeat', { inputs: [b.constant('i64', spans.length)], outputs: ['i64'] }).outputs;
        for (const [index, span] of spans.entries()) {
          [start, end] = [
            b.select(b.equal(copy, index), span.start, start),
            b.select(b.equal(copy, index), span.end, end),
          ];
        }
      }
      const [covering] = b.reshape('window.cover', {
        state: input.state,
        inputs: [start, end],
        outputs: ['i32'],
      }).outputs;
      states.merge(b, state, tree(b, covering));
    });
  }

  /** Each row's state is brought the first of each value in its frame. */
  private byDistinctValues(code: Expression): Reader {
    const tally = new FrameTally(this.input, this.call, code);
    return this.byFrameStates((cursor, state) => {
      const position = tally.eachDistinct(cursor);
      this.states.update(cursor.stream.b, state, [this.inputAt({ ...cursor, position })]);
    }, true);
  }

  private byFrameStates(fill: (cursor: Cursor, state: Register) => void, wholePartitions = false): Reader {
    const frames = this.stateArray();
    const each = this.cursor(wholePartitions);
    fill(each, frames(each.stream.b, each.position));
    each.stream.finish('frame states');
    return ({ stream: { b }, position }) => this.states.finalize(b, frames(b, position))[0];
  }
}

export function lowerWindowAggregate(cursor: Cursor, call: WindowCall, binding: AggregateBinding): Value {
  const { input } = cursor;
  const { code, distinct } = call;
  const { fromRanks, fromTally = fromRanks } = binding;
  if (code && call.hasShortFrame && fromRanks) return rankInShortFrame(cursor, call, code, fromRanks);
  if (code && distinct && binding.name === 'count') return new FrameTally(input, call, code).countDistinct(cursor);
  if (code && !distinct && fromTally) return new FrameTally(input, call, code).summarize(cursor, fromTally);
  return new WindowAggregate(input, call, binding).generate()(cursor);
}
