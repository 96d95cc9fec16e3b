import { internal } from '../../errors.ts';
import { type Column, type Expression, reference } from '../../plan/expression.ts';
import type { WindowCall } from '../../plan/logical.ts';
import type { PhysicalOf } from '../../plan/physical.ts';
import { splitAggregate } from '../../plan/rules/split-aggregate.ts';
import { callAggregate, callScalar, cast, coalesce } from '../../plan/transform-build.ts';
import { BIGINT, type SqlType } from '../../types/sql-type.ts';
import type { Value } from '../../types/value.ts';
import { selectValue } from '../expressions.ts';
import { lower } from '../lower.ts';
import { Stream } from '../stream.ts';
import { tileAt } from '../window/ranking.ts';
import { forEachBatch } from './batches.ts';
import type { PartitionSpec, Partitions } from './partitions.ts';
import type { Spiller } from './spiller.ts';
import { type Piecewise, piecewise } from './window-calls.ts';
import { Cell, Totals } from './window-cells.ts';

type Window = PhysicalOf<'window'>;

const UP_TO_PEERS = { unit: 'range', start: { kind: 'unbounded' }, end: { kind: 'current' }, exclude: 'none' } as const;
/** The function of two values that gives an aggregate of both parts, where that is not their sum. */
const JOINERS = new Map(Object.entries({ min: 'least', bool_and: 'least', max: 'greatest', bool_or: 'greatest' }));

const wayOf = (plan: Window, call: WindowCall) => piecewise(call, plan.orderBy.length > 0);

/** Runs a window over pieces of a partition as if each were all of it, and then corrects the values of its calls. */
export class WindowPieces {
  readonly spec: Pick<PartitionSpec, 'pieces' | 'cutsTies' | 'marginBefore' | 'marginAfter'>;
  private readonly spiller: Spiller;
  /** What the window over a batch computes, and what then makes the wanted values of that. */
  private readonly calls: WindowCall[] = [];
  private readonly corrections: ((stream: Stream, partitions: Partitions) => void)[] = [];
  private readonly totals: Totals;
  private readonly tieTotals: Totals;
  private readonly carries: { current: Cell; next: Cell }[] = [];
  private readonly rowNumber: Column;

  static suit(plan: Window): boolean {
    return plan.calls.every((call) => wayOf(plan, call));
  }

  constructor(spiller: Spiller, plan: Window) {
    this.spiller = spiller;
    this.rowNumber = this.compute({ function: 'row_number', args: [], frame: UP_TO_PEERS }, BIGINT);
    [this.totals, this.tieTotals] = [new Totals(spiller, 'group'), new Totals(spiller, 'tie')];
    const ways = plan.calls.map((call) => wayOf(plan, call) ?? internal('A call needs its partition'));
    const marginBefore = Math.max(0, ...ways.map(({ before = 0 }) => before));
    const marginAfter = Math.max(0, ...ways.map(({ after = 0 }) => after));
    // A margin may begin within a tie, where no value that is carried for all of the tie could be taken up.
    const allowsCuts = ({ way, peers }: Piecewise) =>
      !peers || (peers === 'counted' && (way === 'position' || marginBefore + marginAfter === 0));
    this.spec = { pieces: true, cutsTies: ways.every(allowsCuts), marginBefore, marginAfter };
    for (const [index, call] of plan.calls.entries()) this.add(call, ways[index]);
  }

  produce(partitions: Partitions, window: Window): Stream[] {
    const { calls } = this;
    const computed = new Set(window.calls.map(({ column }) => column.id));
    const needed = [...window.needed.filter(({ id }) => !computed.has(id)), ...calls.map(({ column }) => column)];
    const generate = () => {
      const streams = this.spiller.plainly({ ...window, calls, needed });
      for (const stream of streams) {
        for (const correct of this.corrections) correct(stream, partitions);
        const { b } = stream;
        const row = stream.get(this.rowNumber).data;
        if (!this.spec.marginBefore && !this.spec.marginAfter) continue;
        b.filter(
          b.and(b.greater(row, partitions.status(b, 'ownFrom')), b.lessOrEqual(row, partitions.status(b, 'ownTo'))),
        );
        b.compact();
      }
      return streams;
    };
    return forEachBatch(partitions, window.needed, generate, () => this.prepare(partitions, window));
  }

  /** Before each batch: moves on what the last one left, and aggregates what this one begins. */
  private prepare(partitions: Partitions, window: Window): void {
    const { spiller, carries } = this;
    if (carries.length > 0) {
      const [stream] = Stream.ofRows(spiller.generation, 'last piece', 1);
      for (const { current, next } of carries) current.set(stream, stream.b.true, next.get(stream));
      stream.finish('next piece');
    }
    for (const totals of [this.totals, this.tieTotals]) totals.compute(partitions, window.input);
  }

  private compute(call: Omit<WindowCall, 'column'>, type: SqlType): Column {
    const column = this.spiller.policy.context.newColumn('piece', type);
    this.calls.push({ ...call, column });
    return column;
  }

  private add(call: WindowCall, way: Piecewise): void {
    const { column, function: fn, args, filter } = call;
    const { context } = this.spiller.policy;
    if (way.way === 'carried' && typeof fn !== 'string') {
      const { partials, finish } = splitAggregate({ column, binding: fn, args, filter }, context);
      for (const { binding, ...partial } of partials) this.carry({ ...call, ...partial, function: binding }, way);
      const value = finish(partials.map((partial) => reference(partial.column)));
      this.corrections.push((stream) => stream.set(column, lower(stream, value)));
    } else if (way.way === 'carried') this.carry(call, way);
    else {
      this.calls.push(call);
      if (way.way === 'position') this.correct(column, this.byPosition(call));
      if (way.way === 'total' && typeof fn !== 'string') {
        const cell = this.totals.add({ column, binding: fn, args, filter });
        this.correct(column, (stream) => cell.get(stream));
      }
    }
  }

  /** Has a column take another value in pieces. */
  private correct(column: Column, valueIn: (stream: Stream, partitions: Partitions) => Value): void {
    this.corrections.push((stream, partitions) => {
      const { b } = stream;
      const isPiece = partitions.status(b, 'isPiece');
      const value = b.under(isPiece, () => valueIn(stream, partitions));
      stream.set(column, selectValue(b, isPiece, value, stream.get(column)));
    });
  }

  private byPosition(call: WindowCall): (stream: Stream, partitions: Partitions) => Value {
    const { column, function: name } = call;
    const { type } = column;
    const { context } = this.spiller.policy;
    const counter = name === 'cume_dist' ? callAggregate('count_star', [], context).binding : 'rank';
    const isRatio = name === 'cume_dist' || name === 'percent_rank';
    const own = isRatio ? this.compute({ function: counter, args: [], frame: UP_TO_PEERS }, BIGINT) : column;
    return (stream, partitions) => {
      const { b } = stream;
      const rows = partitions.status(b, 'groupRows');
      let place = b.add(stream.get(name === 'ntile' ? this.rowNumber : own).data, partitions.status(b, 'rowsBefore'));
      if (isRatio || name === 'rank') {
        const inTie = name === 'cume_dist' ? partitions.status(b, 'tieRows') : 1;
        place = b.select(partitions.status(b, 'isTie'), b.add(partitions.status(b, 'rowsBeforeTie'), inTie), place);
      }
      if (name === 'ntile') {
        const { data, valid } = lower(stream, call.args[0]);
        return { type, data: tileAt(b, b.subtract(place, 1), rows, b.max(data, 1)), valid };
      }
      if (!isRatio) return { type, data: place, valid: b.true };
      const [part, whole] =
        name === 'cume_dist' ? [place, rows] : [b.subtract(place, 1), b.max(b.subtract(rows, 1), 1)];
      return { type, data: b.divide(b.convert(part, 'f64'), b.convert(whole, 'f64')), valid: b.true };
    };
  }

  /** The value so far, from the value in the row before the batch and the value within it. */
  private joined({ function: fn, ignoreNulls }: WindowCall, before: Expression, within: Expression): Expression {
    const { context } = this.spiller.policy;
    if (fn === 'first_value') return ignoreNulls ? coalesce(before, within) : before;
    if (fn === 'last_value') return ignoreNulls ? coalesce(within, before) : within;
    const joiner = typeof fn === 'string' ? undefined : JOINERS.get(fn.name);
    return coalesce(cast(callScalar(joiner ?? '+', [before, within], context), within.type, context), before, within);
  }

  private carry(call: WindowCall, { peers }: Piecewise): void {
    const { column, function: fn, args, filter } = call;
    const [current, next] = [0, 1].map(() => new Cell(this.spiller, column.type));
    const before = this.spiller.policy.context.newColumn('before', column.type);
    const within = this.compute(call, column.type);
    const joined = this.joined(call, reference(before), reference(within));
    const spansCuts = peers !== undefined && this.spec.cutsTies;
    const ofTie =
      spansCuts && typeof fn !== 'string' && this.tieTotals.add({ column: within, binding: fn, args, filter });
    this.carries.push({ current, next });
    this.corrections.push((stream, partitions) => {
      const { b } = stream;
      const status = partitions.status.bind(partitions, b);
      const isTie = spansCuts ? status('isTie') : b.false;
      if (ofTie) stream.set(within, selectValue(b, isTie, ofTie.get(stream), stream.get(within)));
      stream.set(before, current.get(stream));
      // The first cut of a tie has settled the value for the others.
      const repeats = b.and(isTie, b.not(status('isFirstOfTie')));
      const continues = b.and(b.greater(status('rowsBefore'), 0), b.not(repeats));
      const continued = b.under(continues, () => lower(stream, joined));
      const value = selectValue(
        b,
        continues,
        continued,
        selectValue(b, repeats, stream.get(before), stream.get(within)),
      );
      const place = b.add(status('rowsBefore'), stream.get(this.rowNumber).data);
      next.set(stream, b.equal(place, status('rowsBeforeNext')), value);
      stream.set(column, value);
    });
  }
}
