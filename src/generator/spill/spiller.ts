import { type Column, type Expression, reference } from '../../plan/expression.ts';
import type { Physical, PhysicalOf } from '../../plan/physical.ts';
import { applyKeyFilters, type KeyFilter } from '../key-filters.ts';
import { lower } from '../lower.ts';
import type { Generation, Stream } from '../stream.ts';
import { spillAggregate } from './aggregate.ts';
import { spillJoin } from './join.ts';
import { type PartitionSpec, Partitions } from './partitions.ts';
import { rowBytes, type Spilling } from './policy.ts';
import { spillShare, spillSlice } from './sequences.ts';
import { spillWindow } from './window.ts';

/** Brings the rows of a stand-in node. */
type Feed = (filters: readonly KeyFilter[]) => Stream[];

/** The id of nodes that are not in the plan that users see. */
const HIDDEN = -2;
/** What a batch is expected to take, at most and as a share of the free memory. */
const BATCH_BYTES = 2 ** 24;
const FREE_FOR_BATCH = 8;

/**
 * Generates the spilling form of operators. That is the ordinary operator, run once for each batch of its input, which
 * it reads through a stand-in node.
 */
export class Spiller {
  readonly generation: Generation;
  readonly policy: Spilling;
  /** The rows of each share that has spilled. */
  readonly shares = new Map<number, Partitions>();
  private readonly feeds = new Map<Physical, Feed>();

  constructor(generation: Generation, policy: Spilling) {
    this.generation = generation;
    this.policy = policy;
  }

  /** The node's streams, unless it is to be generated in the ordinary way. */
  produce(plan: Physical, filters: readonly KeyFilter[]): Stream[] | undefined {
    if (plan.id === HIDDEN) return this.feeds.get(plan)?.(filters);
    switch (plan.kind) {
      case 'aggregate':
        return spillAggregate(this, plan, filters);
      case 'join':
        return spillJoin(this, plan, filters);
      case 'slice':
        return this.filtered(spillSlice(this, plan), filters);
      case 'window':
        return this.filtered(spillWindow(this, plan), filters);
      case 'share':
        return spillShare(this, plan, filters);
      case 'sharedScan':
        return this.filtered(this.scanShare(plan), filters);
      default:
        return undefined;
    }
  }

  partitions(plan: Physical, spec: PartitionSpec): Partitions {
    this.generation.notes.set(plan.id, 'may spill');
    return new Partitions(this.generation, this.policy, spec);
  }

  /** Generates a node in the ordinary way. */
  plainly(plan: Physical, filters: readonly KeyFilter[] = []): Stream[] {
    return this.generation.produce({ ...plan, id: HIDDEN }, filters);
  }

  /** A node with the rows that `feed` brings. */
  standIn(columns: readonly Column[], estimatedRows: number, feed: Feed): Physical {
    const node: Physical = {
      ...{ kind: 'sharedScan', id: HIDDEN, share: HIDDEN, indexes: [] },
      ...{ columns, needed: columns, estimatedRows },
    };
    this.feeds.set(node, feed);
    return node;
  }

  /** How many of the rows to expect in one batch. */
  batchRows(rows: number, columns: readonly Column[], rowOverhead: number): number {
    const bytes = Math.min(BATCH_BYTES, this.policy.freeBytes / FREE_FOR_BATCH);
    return Math.min(rows, Math.ceil(bytes / rowBytes(columns, rowOverhead)));
  }

  /** A stand-in for the batch of side 0. */
  batchOf(partitions: Partitions, columns: readonly Column[], rows: number): Physical {
    return this.standIn(columns, rows, () => [partitions.scan(0, rows).stream]);
  }

  /** Makes an expression a column of the streams, so that it is computed once, as a volatile one must be. */
  asColumn(streams: readonly Stream[], expression: Expression): Expression {
    if (expression.kind === 'column') return expression;
    const column = this.policy.context.newColumn('key', expression.type);
    for (const stream of streams) stream.set(column, lower(stream, expression));
    return reference(column);
  }

  filtered(streams: Stream[] | undefined, filters: readonly KeyFilter[]): Stream[] | undefined {
    for (const stream of streams ?? []) applyKeyFilters(stream, filters);
    return streams;
  }

  private scanShare({ share, columns, indexes, estimatedRows }: PhysicalOf<'sharedScan'>) {
    const partitions = this.shares.get(share);
    if (!partitions) return undefined;
    const { stream } = partitions.scan(0, estimatedRows);
    const values = indexes.map((index) => stream.get(partitions.columnsOf(0)[index]));
    stream.setAll(columns, values);
    return [stream];
  }
}
