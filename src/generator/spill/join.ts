import type { Register } from '../../bytecode/graph.ts';
import { internal } from '../../errors.ts';
import type { Column } from '../../plan/expression.ts';
import type { Physical, PhysicalOf } from '../../plan/physical.ts';
import { BOOLEAN } from '../../types/sql-type.ts';
import { constantValue, type Value } from '../../types/value.ts';
import type { KeyFilter } from '../key-filters.ts';
import { lower, lowerAll } from '../lower.ts';
import { sortKeyColumns } from '../sort.ts';
import type { Stream } from '../stream.ts';
import { forEachBatch } from './batches.ts';
import { hashOf } from './columns.ts';
import type { BatchScan, Partitions } from './partitions.ts';
import { orderedKey } from './sequences.ts';
import type { Spiller } from './spiller.ts';

type Join = PhysicalOf<'join'>;

/** A built row's key, its link and its share of the directory. */
const BUILT_ROW_BYTES = 56;
const [BUILT, PROBING] = [0, 1];

const KEEPS_LONE_BUILT_ROWS = new Set<Join['type']>(['right', 'full', 'rightAnti']);
const KEEPS_LONE_PROBE_ROWS = new Set<Join['type']>(['left', 'full', 'anti', 'mark']);
/** Above this share of passing rows, a key filter costs more than it saves. */
const WORTH_FILTERING = 0.7;

/**
 * The built side is partitioned by the hash of its key. If it turns out small, it is joined as a whole, and the other
 * side streams past it as usual. Otherwise that side is partitioned too, and the two are joined batch by batch.
 */
class SpillingJoin {
  private readonly spiller: Spiller;
  private readonly join: Join;
  private readonly partitions: Partitions;
  /** The share of the rows to expect in one batch. */
  private readonly share: number;
  /** Which way each part of the partitions' key runs. A join by a range adds to it once it knows its rows. */
  private readonly descending: boolean[];
  private ownFilter: KeyFilter | undefined;

  constructor(spiller: Spiller, join: Join) {
    this.spiller = spiller;
    this.join = join;
    const builtRows = Math.max(join.build.estimatedRows, 1);
    this.share = spiller.batchRows(builtRows, join.build.needed, BUILT_ROW_BYTES) / builtRows;
    const hasKey = join.keys.length > 0;
    // Which of several equally near rows an ASOF join takes depends on their order, and on seeing them all.
    const isAsOf = join.range?.nearest === true;
    this.descending = hasKey ? [false] : [];
    this.partitions = spiller.partitions(join, {
      ...{
        descending: this.descending,
        groupParts: hasKey ? 1 : 0,
        scatters: hasKey && !isAsOf ? 1 / this.share : undefined,
      },
      ...{ pieces: true, cutsTies: !isAsOf, rowOverhead: BUILT_ROW_BYTES },
      copies: join.keys.some(({ build }) => build.type.id === 'VARCHAR') ? 2 : 1,
    });
  }

  produce(filters: readonly KeyFilter[]): Stream[] {
    const { spiller, join } = this;
    const standInFor = (side: Physical, feed: (filters: readonly KeyFilter[]) => Stream[]) =>
      spiller.standIn(side.needed, side.estimatedRows, feed);
    const build = standInFor(join.build, (passed) => [this.partitionBuiltRows(passed)]);
    const probe = standInFor(join.probe, (passed) => this.divertProbeRows(passed));
    const whole = spiller.plainly({ ...join, build, probe, filtersProbe: false }, filters);
    const batched = forEachBatch(this.partitions, join.needed, () => this.joinBatch());
    spiller.filtered(batched, filters);
    return [...whole, ...batched];
  }

  private keyOf(stream: Stream, side: 'build' | 'probe'): Value[] {
    return lowerAll(
      stream,
      this.join.keys.map((key) => key[side]),
    );
  }

  private hashParts({ b }: Stream, key: readonly Value[]): Register[] {
    return key.length > 0 ? [hashOf(b, key)] : [];
  }

  private dropNullKeys(stream: Stream, key: readonly Value[]): void {
    for (const [index, { nullSafe }] of this.join.keys.entries()) if (!nullSafe) stream.b.filter(key[index].valid);
  }

  /** Gives all built rows if they are few enough, and otherwise none. */
  private partitionBuiltRows(filters: readonly KeyFilter[]): Stream {
    const { join, partitions } = this;
    const streams = this.spiller.generation.produce(join.build, filters);
    const hashes = streams.map((stream) => {
      const key = this.keyOf(stream, 'build');
      if (!KEEPS_LONE_BUILT_ROWS.has(join.type)) this.dropNullKeys(stream, key);
      if (join.range?.nearest) stream.b.filter(lower(stream, join.range.build).valid);
      stream.b.compact();
      return this.hashParts(stream, key);
    });
    const ranges = this.rangeParts(streams);
    const keys = hashes.map((hash, index) => [...hash, ...ranges[index]]);
    partitions.fill(streams, keys, join.build.needed);
    this.ownFilter = this.keyFilter();
    partitions.take('ifSmall');
    return partitions.scan(BUILT, join.build.estimatedRows).stream;
  }

  /**
   * Pieces are stretches of the range, so most searches in one end at once. They come in such an order that the first
   * with a partner for a row has the nearest, as an ASOF join needs.
   */
  private rangeParts(streams: readonly Stream[]): (readonly Register[])[] {
    const { range } = this.join;
    if (!range) return streams.map(() => []);
    const key = { expression: range.build, descending: range.upper !== undefined, nullsFirst: false };
    const { parts, descending } = orderedKey(streams, sortKeyColumns(streams, [key]));
    this.descending.push(...descending);
    return parts;
  }

  private keyFilter(): KeyFilter | undefined {
    const { keys, filtersProbe, estimatedRows, probe } = this.join;
    const columns = keys.flatMap((key) => (key.probe.kind === 'column' && !key.nullSafe ? [key.probe.column] : []));
    if (!filtersProbe || columns.length === 0 || columns.length < keys.length) return undefined;
    const mayContain = this.partitions.filter();
    return {
      columns,
      selectivity: Math.min(estimatedRows / Math.max(probe.estimatedRows, 1), WORTH_FILTERING),
      bounds: undefined,
      apply(b, key) {
        b.filter(mayContain(b, hashOf(b, key)));
        b.compact();
      },
    };
  }

  /** Lets the rows through if the built side is whole, and otherwise sends them all to the partitions. */
  private divertProbeRows(filters: readonly KeyFilter[]): Stream[] {
    const { join, partitions, ownFilter } = this;
    const streams = this.spiller.generation.produce(join.probe, ownFilter ? [...filters, ownFilter] : filters);
    const diverted = streams.map(({ b }) => b.not(partitions.status(b, 'isWhole')));
    const hashes = streams.map((stream, index) => {
      const key = this.keyOf(stream, 'probe');
      if (!KEEPS_LONE_PROBE_ROWS.has(join.type)) this.dropNullKeys(stream, key);
      stream.b.compact();
      return stream.b.under(diverted[index], () => this.hashParts(stream, key));
    });
    partitions.write(streams, hashes, join.probe.needed, diverted);
    for (const [index, { b }] of streams.entries()) {
      b.filter(b.not(diverted[index]));
      b.compact();
    }
    return streams;
  }

  /**
   * The rows of a frequent key may be built in pieces, each of which meets all probe rows. What becomes of a probe row
   * must then be decided once, so its flag says whether an earlier piece had a partner for it.
   */
  private joinBatch(): Stream[] {
    const { spiller, join, partitions, share } = this;
    const { type } = join;
    const rows = join.build.estimatedRows * share;
    const pads = type === 'left' || type === 'full';
    const matched: Column = join.mark ?? spiller.policy.context.newColumn('matched', BOOLEAN);
    const extra = pads ? [matched] : [];
    let probing: BatchScan | undefined;
    const streams = spiller.plainly({
      ...join,
      ...(type === 'anti' ? { type: 'mark', mark: matched } : {}),
      filtersProbe: false,
      estimatedRows: join.estimatedRows * share,
      needed: [...join.needed, ...extra],
      build: spiller.standIn([...join.build.needed, ...extra], rows, () => {
        const { stream } = partitions.scan(BUILT, rows);
        stream.set(matched, constantValue(stream.b, BOOLEAN, true));
        return [stream];
      }),
      probe: spiller.standIn(join.probe.needed, join.probe.estimatedRows * share, () => {
        probing = partitions.scan(PROBING, join.probe.estimatedRows * share);
        const { b } = probing.stream;
        if (join.range?.nearest) b.filter(b.not(b.peek(probing.flag, 0, 'bool')));
        return [probing.stream];
      }),
    });
    const needsFlag = type === 'semi' || KEEPS_LONE_PROBE_ROWS.has(type);
    if (!needsFlag && !join.range?.nearest) return streams;

    const { stream, flag } = probing ?? internal('A join did not read its probe side');
    const { b } = stream;
    const matches = type === 'semi' || type === 'inner' ? b.true : stream.get(matched)[pads ? 'valid' : 'data'];
    const hadMatched = b.update('or', flag, 0, matches);
    if (!needsFlag) return streams;
    const isLast = partitions.status(b, 'isLastPiece');
    const isLone = b.all([isLast, b.not(hadMatched), b.not(matches)]);
    if (type === 'mark') stream.set(matched, { type: BOOLEAN, data: b.or(hadMatched, matches), valid: b.true });
    b.filter(type === 'semi' ? b.not(hadMatched) : type === 'mark' ? isLast : pads ? b.or(matches, isLone) : isLone);
    b.compact();
    return streams;
  }
}

export function spillJoin(spiller: Spiller, join: Join, filters: readonly KeyFilter[]): Stream[] | undefined {
  const { build } = join;
  if (hasOneRow(build) || !spiller.policy.applies(build.estimatedRows, build.needed, BUILT_ROW_BYTES)) return undefined;
  return new SpillingJoin(spiller, join).produce(filters);
}

function hasOneRow(plan: Physical): boolean {
  if (plan.kind === 'project' || plan.kind === 'filter') return hasOneRow(plan.input);
  return plan.kind === 'aggregate' && plan.keys.length === 0;
}
