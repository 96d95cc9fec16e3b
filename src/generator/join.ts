import type { Register } from '../bytecode/graph.ts';
import { hasRange } from '../bytecode/machine.ts';
import { type Column, columnsIn, type Expression } from '../plan/expression.ts';
import { inputsOf, type Physical, type PhysicalOf } from '../plan/physical.ts';
import { BOOLEAN, machineType } from '../types/sql-type.ts';
import { constantValue } from '../types/value.ts';
import { truthOf } from './expressions.ts';
import { applyFilters } from './filter.ts';
import { buildHashTable, type HashTable } from './hash-join.ts';
import type { BuildInput, BuiltTable, Pairs, ProbeOptions } from './join-table.ts';
import { applyKeyFilters, type KeyFilter, splitFilters, translateFilter } from './key-filters.ts';
import { lower, lowerAll } from './lower.ts';
import { buildSortedTable } from './merge-join.ts';
import { RowLayout, scanRows, shapesOf } from './rows.ts';
import { type Generation, type Stream, totalMostRows } from './stream.ts';

type Join = PhysicalOf<'join'>;

const columnOf = (expression: Expression) => (expression.kind === 'column' ? expression.column : undefined);
const marksBuiltRows = ({ type }: Join) =>
  type === 'right' || type === 'full' || type === 'rightSemi' || type === 'rightAnti';
const onlyAsksForMatch = ({ type }: Join) => type === 'semi' || type === 'anti' || type === 'mark';

/** Sends each filter to the sides whose rows it may drop, also by way of the join's own equalities. */
function routeFilters(
  join: Join,
  filters: readonly KeyFilter[],
): { probe: KeyFilter[]; build: KeyFilter[]; stopped: KeyFilter[] } {
  const into = (side: 'probe' | 'build', other: 'probe' | 'build', preserved: boolean) => (column: Column) => {
    if (join[side].needed.some(({ id }) => id === column.id)) return preserved ? column : undefined;
    // Rows of this side that differ from every wanted key of the other can only pair with rows that are dropped.
    const equal = join.keys.find((key) => !key.nullSafe && columnOf(key[other])?.id === column.id);
    return equal && join.type !== 'full' && !join.range?.nearest ? columnOf(equal[side]) : undefined;
  };
  const buildPreserved =
    (join.type === 'inner' && !join.range?.nearest) || (marksBuiltRows(join) && join.type !== 'full');
  const probePreserved = !marksBuiltRows(join);
  const ownedBy = (side: 'probe' | 'build') => (filter: KeyFilter) =>
    filter.columns.every((column) => join[side].needed.some(({ id }) => id === column.id));
  const movable = filters.filter(
    (filter) =>
      join.type === 'inner' ||
      (probePreserved && ownedBy('probe')(filter)) ||
      (buildPreserved && ownedBy('build')(filter)),
  );
  const probe = splitFilters(movable, into('probe', 'build', probePreserved));
  const build = movable.flatMap((filter) => translateFilter(filter, into('build', 'probe', buildPreserved)) ?? []);
  const reachesBuild = (filter: KeyFilter) =>
    translateFilter(filter, into('build', 'probe', buildPreserved)) !== undefined;
  return {
    probe: probe.passed,
    build,
    stopped: filters.filter(
      (filter) => !movable.includes(filter) || (probe.stopped.includes(filter) && !reachesBuild(filter)),
    ),
  };
}

class JoinGenerator {
  private readonly generation: Generation;
  private readonly join: Join;
  /** The built columns that are stored. */
  private readonly payload: readonly Column[];
  /** Built key columns that need no storing, since they equal a key of the probe side. */
  private readonly echoed = new Map<Column, number>();

  constructor(generation: Generation, join: Join) {
    this.generation = generation;
    this.join = join;
    const used = new Set([
      ...join.needed.map(({ id }) => id),
      ...join.residual.flatMap((predicate) => [...columnsIn(predicate)]),
    ]);
    this.payload = join.build.needed.filter((column) => {
      if (!used.has(column.id)) return false;
      const key = join.keys.findIndex(({ build }) => columnOf(build)?.id === column.id);
      const isEchoed =
        key >= 0 && join.type === 'inner' && hasRange(machineType(column.type)) && column.type.id !== 'INTERVAL';
      if (isEchoed) this.echoed.set(column, key);
      return !isEchoed;
    });
  }

  produce(filters: readonly KeyFilter[]): Stream[] {
    const { generation, join } = this;
    const routed = routeFilters(join, filters);
    const inputs = generation.produce(join.build, routed.build).map((stream): BuildInput => {
      const keys = lowerAll(
        stream,
        join.keys.map(({ build }) => build),
      );
      return { stream, keys, payload: this.payload.map((column) => stream.get(column)) };
    });
    const streams = this.joinWith(inputs, routed.probe);
    for (const stream of streams) applyKeyFilters(stream, routed.stopped);
    return streams;
  }

  private joinWith(inputs: readonly BuildInput[], filters: readonly KeyFilter[]): Stream[] {
    const { algorithm, type } = this.join;
    if (algorithm === 'merge') return this.joinSorted(inputs, filters);
    const isOneRow = totalMostRows(inputs.map(({ stream }) => stream)) === 1n && inputs.length === 1;
    if (algorithm === 'nested loop' && type === 'inner' && isOneRow) return this.joinOneRow(inputs[0], filters);
    return this.joinHashed(inputs, filters);
  }

  /** A single row, as from a scalar subquery, is the same for all rows of the other side, and needs no probe. */
  private joinOneRow({ stream: built, payload }: BuildInput, filters: readonly KeyFilter[]): Stream[] {
    const { generation, join } = this;
    const layout = new RowLayout(shapesOf([payload]), 1);
    const state = generation.program.state('block', { bytes: layout.end });
    layout.store(built.b, built.b.bind('block.bind', state), payload);
    built.b.store(built.b.bind('block.bind', state), 0, built.b.true);
    built.finish('one row');
    const streams = generation.produce(join.probe, filters);
    for (const stream of streams) {
      const { b } = stream;
      const row = b.bind('block.bind', state);
      b.filter(b.load(row, 0, 'bool'));
      stream.setAll(this.payload, layout.load(b, row));
      applyFilters(stream, { predicates: join.residual, selectivity: 1, compact: join.residual.length > 0 }, []);
    }
    return streams;
  }

  private get buildOptions() {
    const { join } = this;
    const marksRows = marksBuiltRows(join);
    return {
      nullSafe: join.keys.map((key) => key.nullSafe),
      marksRows,
      keepsUnmatchable: marksRows && join.type !== 'rightSemi',
    };
  }

  private probeKeys(stream: Stream) {
    return lowerAll(
      stream,
      this.join.keys.map(({ probe }) => probe),
    );
  }

  private joinHashed(inputs: readonly BuildInput[], filters: readonly KeyFilter[]): Stream[] {
    const { join } = this;
    const columns = join.keys.flatMap(({ probe, nullSafe }) => (nullSafe ? [] : (columnOf(probe) ?? [])));
    const filtersProbe = join.filtersProbe && columns.length === join.keys.length;
    const keysOnly = onlyAsksForMatch(join) && join.residual.length === 0;
    const table = buildHashTable(inputs, {
      ...this.buildOptions,
      keysOnly,
      filters: filtersProbe,
      probeRows: largestInput(join.probe),
    });
    const selectivity = Math.min(join.estimatedRows / Math.max(join.probe.estimatedRows, 1), 1);
    const own = filtersProbe ? [{ columns, selectivity, bounds: table.bounds, apply: table.filter }] : [];
    const streams = this.generation.produce(join.probe, [...filters, ...own]);
    if (keysOnly) return streams.map((stream) => this.testKeys(stream, table));
    return this.pairAll(streams, table, (stream, options) => table.probe(stream.b, this.probeKeys(stream), options));
  }

  private joinSorted(inputs: readonly BuildInput[], filters: readonly KeyFilter[]): Stream[] {
    const table = buildSortedTable(inputs, this.join.range, this.buildOptions);
    const streams = this.generation.produce(this.join.probe, filters);
    return this.pairAll(streams, table, (stream, options) => table.probe(stream, this.probeKeys(stream), options));
  }

  private testKeys(stream: Stream, table: HashTable): Stream {
    const { b } = stream;
    const { type, mark } = this.join;
    const found = table.contains(b, this.probeKeys(stream));
    if (mark) stream.set(mark, { type: BOOLEAN, data: found, valid: b.true });
    else b.filter(type === 'semi' ? found : b.not(found));
    b.compact();
    return stream;
  }

  private pairAll(
    streams: readonly Stream[],
    table: BuiltTable,
    probe: (stream: Stream, options: ProbeOptions) => Pairs,
  ): Stream[] {
    const { type } = this.join;
    for (const stream of streams) this.pair(stream, table, probe);
    if (type === 'rightSemi' || type === 'rightAnti') {
      for (const stream of streams) stream.finish('mark built rows');
      return [this.scanBuiltRows(table)];
    }
    return marksBuiltRows(this.join) ? [...streams, this.scanBuiltRows(table)] : [...streams];
  }

  private probeOptions(): ProbeOptions {
    const { type, residual } = this.join;
    if (onlyAsksForMatch(this.join))
      return { tail: type === 'semi' ? 'matched' : type === 'anti' ? 'unmatched' : 'all', firstMatchSettles: true };
    if (type !== 'left' && type !== 'full') return {};
    return residual.length > 0 ? { tail: 'unmatched' } : { padsInPlace: true };
  }

  private pair(stream: Stream, table: BuiltTable, probe: (stream: Stream, options: ProbeOptions) => Pairs): void {
    const { b } = stream;
    const { join } = this;
    const options = this.probeOptions();
    const keys = this.probeKeys(stream);
    const { row, isPartner, hasMatched } = probe(stream, options);
    if (!onlyAsksForMatch(join)) stream.mostRows = undefined;
    for (const [column, key] of this.echoed) stream.set(column, keys[key]);
    stream.setAll(this.payload, table.layout.load(b, row));
    const markRow = () => marksBuiltRows(join) && b.store(row, table.markOffset, b.true);

    if (isPartner === b.true) {
      applyFilters(
        stream,
        { predicates: join.residual, selectivity: 1, compact: join.type === 'inner' || join.type === 'right' },
        [],
      );
      markRow();
      return;
    }
    const passes = join.residual.reduce(
      (all: Register, predicate) =>
        b.and(
          all,
          b.under(all, () => truthOf(b, lower(stream, predicate))),
        ),
      isPartner,
    );
    b.under(passes, () => {
      markRow();
      if (options.tail) b.store(hasMatched, 0, b.true);
    });
    // What was worked out for the pairs knows nothing of the padding.
    stream.precomputed.clear();
    stream.setAll(this.payload, table.layout.load(b, row, isPartner));
    if (options.tail) b.filter(onlyAsksForMatch(join) ? b.not(isPartner) : b.or(passes, b.not(isPartner)));
    b.compact();
    if (join.mark) stream.set(join.mark, { type: BOOLEAN, data: b.peek(hasMatched, 0, 'bool'), valid: b.true });
  }

  /** The built rows that found a partner, for a right semi join, and otherwise those that found none. */
  private scanBuiltRows(table: BuiltTable): Stream {
    const { join } = this;
    const [stream, row] = scanRows(this.generation, table, {
      description: 'built rows',
      expectedRows: join.build.estimatedRows,
    });
    const { b } = stream;
    const marked = b.load(row, table.markOffset, 'bool');
    b.filter(join.type === 'rightSemi' ? marked : b.not(marked));
    b.compact();
    stream.setAll(this.payload, table.layout.load(b, row));
    for (const column of join.probe.needed) stream.set(column, constantValue(b, column.type, null));
    return stream;
  }
}

/** The most rows that a key filter may be asked about on its way down a plan. */
function largestInput(plan: Physical): number {
  return plan.kind === 'scan'
    ? plan.source.estimateRows()
    : Math.max(plan.estimatedRows, ...inputsOf(plan).map(largestInput));
}

export const produceJoin = (generation: Generation, join: Join, filters: readonly KeyFilter[]): Stream[] =>
  new JoinGenerator(generation, join).produce(filters);
