import type { Register, StateRef } from '../../bytecode/graph.ts';
import type { AggregateCall } from '../../plan/logical.ts';
import type { Physical } from '../../plan/physical.ts';
import type { SqlType } from '../../types/sql-type.ts';
import type { Value } from '../../types/value.ts';
import { anyShape, RowLayout } from '../rows.ts';
import type { Stream } from '../stream.ts';
import type { Partitions } from './partitions.ts';
import type { Spiller } from './spiller.ts';

/** A value that outlasts the batch. */
export class Cell {
  private readonly layout: RowLayout;
  private readonly state: StateRef;

  constructor({ generation }: Spiller, type: SqlType) {
    this.layout = new RowLayout([anyShape(type)]);
    this.state = generation.program.state('block', { bytes: this.layout.end });
  }

  get({ b }: Stream): Value {
    return this.layout.load(b, b.bind('block.bind', this.state))[0];
  }

  set({ b }: Stream, condition: Register, value: Value): void {
    const copied = { ...value, data: b.fleeting(value.data) };
    b.under(condition, () => this.layout.store(b, b.bind('block.bind', this.state), [copied]));
  }
}

/** Aggregates of a whole group, or of all rows of a tie, which are computed as its first piece comes. */
export class Totals {
  private readonly spiller: Spiller;
  private readonly rows: 'group' | 'tie';
  private readonly cells = new Map<AggregateCall, Cell>();

  constructor(spiller: Spiller, rows: 'group' | 'tie') {
    this.spiller = spiller;
    this.rows = rows;
  }

  add(call: AggregateCall): Cell {
    const cell = new Cell(this.spiller, call.column.type);
    this.cells.set(call, cell);
    return cell;
  }

  /** `batch` stands in for the rows of a batch. */
  compute(partitions: Partitions, batch: Physical): void {
    const { spiller, rows, cells } = this;
    if (cells.size === 0) return;
    const { id, needed, estimatedRows } = batch;
    const input = spiller.standIn(needed, estimatedRows, () => [partitions.scan(0, estimatedRows, rows).stream]);
    const aggregates = [...cells.keys()];
    const [stream] = spiller.plainly({
      ...{ kind: 'aggregate', id, input, keys: [], aggregates },
      ...{ needed: aggregates.map(({ column }) => column), estimatedRows: 1 },
    });
    const isFirst = partitions.status(stream.b, rows === 'group' ? 'isFirstPiece' : 'isFirstOfTie');
    for (const [{ column }, cell] of cells) cell.set(stream, isFirst, stream.get(column));
    stream.finish(`${rows} totals`);
  }
}
