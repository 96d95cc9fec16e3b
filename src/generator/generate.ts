import type { Builder } from '../bytecode/builder.ts';
import type { ProgramBuilder } from '../bytecode/program-builder.ts';
import { internal } from '../errors.ts';
import type { Column } from '../plan/expression.ts';
import type { Assignment, Branch } from '../plan/logical.ts';
import type { Physical, PhysicalBranch, PhysicalOf } from '../plan/physical.ts';
import { type PhysicalOptions, planPhysically } from '../plan/physical-planner.ts';
import { describePhysical, type PlanDescription } from '../plan/physical-print.ts';
import type { Value } from '../types/value.ts';
import { produceAggregate } from './aggregate.ts';
import { applyFilters } from './filter.ts';
import { produceJoin } from './join.ts';
import { applyKeyFilters, type KeyFilter, splitFilters } from './key-filters.ts';
import { lowerAll } from './lower.ts';
import { Proofs } from './proofs.ts';
import { produceRecursive } from './recursive.ts';
import { type StoredRows, scanRows, storeRows } from './rows.ts';
import { limitScan, produceScan } from './scan.ts';
import { produceSlice } from './sort.ts';
import type { Spilling } from './spill/policy.ts';
import { Spiller } from './spill/spiller.ts';
import type { Generation, Stream } from './stream.ts';
import { unnest } from './unnest.ts';
import { produceValues } from './values.ts';
import { produceWindow } from './window/window.ts';

/** Takes the rows of a query. It is called once for each pipeline that ends in it, and those run in turn. */
export type Sink = (b: Builder, values: Value[]) => void;

interface GeneratorOptions extends PhysicalOptions {
  readonly spilling?: Spilling | undefined;
  readonly maxRecursion?: number;
}

/** The input column that an assignment passes on unchanged. */
const sourceAmong = (assignments: readonly Assignment[]) => (column: Column) => {
  const expression = assignments.find((assignment) => assignment.column.id === column.id)?.expression;
  return expression?.kind === 'column' ? expression.column : undefined;
};

const valuesOf = (stream: Stream, { sources }: PhysicalBranch) => sources.map((column) => stream.get(column));

/** Cuts a physical plan into pipelines. Each operator extends the open pipelines of its input, or ends them. */
class Generator implements Generation {
  readonly program: ProgramBuilder;
  readonly maxRecursion: number | undefined;
  readonly notes = new Map<number, string>();
  readonly proofs = new Map<number, Proofs>();
  readonly shares = new Map<number, StoredRows>();
  setup: Stream | undefined;
  private readonly spiller: Spiller | undefined;

  constructor(program: ProgramBuilder, { spilling, maxRecursion }: GeneratorOptions) {
    this.maxRecursion = maxRecursion;
    this.program = program;
    this.spiller = spilling && new Spiller(this, spilling);
  }

  produce(plan: Physical, filters: readonly KeyFilter[] = []): Stream[] {
    const outer = this.program.node;
    const proofs = new Proofs();
    this.proofs.set(plan.id, proofs);
    // Nodes that spilling makes up have negative ids, and work for the real one.
    if (plan.id >= 0) this.program.node = { id: plan.id, savings: proofs };
    const streams = this.spiller?.produce(plan, filters) ?? this.dispatch(plan, filters);
    this.program.node = outer;
    if (plan.kind === 'scan') for (const column of plan.columns) proofs.addColumn(column, streams[0].get(column));
    for (const stream of streams) {
      stream.b.tally(plan.id);
      stream.expectedRows = plan.estimatedRows;
      if (plan.kind === 'join' || plan.kind === 'filter' || plan.kind === 'unnest') stream.steps.push(plan.kind);
    }
    return streams;
  }

  private dispatch(plan: Physical, filters: readonly KeyFilter[]): Stream[] {
    const filtered = (streams: Stream[], left = filters) => {
      for (const stream of streams) applyKeyFilters(stream, left);
      return streams;
    };
    switch (plan.kind) {
      case 'scan':
        return [produceScan(this, plan, filters)];
      case 'values':
        return [produceValues(this, plan)];
      case 'filter': {
        const streams = this.produce(plan.input, filters);
        for (const stream of streams) applyFilters(stream, plan, []);
        return streams;
      }
      case 'project': {
        const { passed, stopped } = splitFilters(filters, sourceAmong(plan.outputs));
        const streams = this.produce(plan.input, passed);
        const columns = plan.outputs.map(({ column }) => column);
        for (const stream of streams)
          stream.setAll(
            columns,
            lowerAll(
              stream,
              plan.outputs.map(({ expression }) => expression),
            ),
          );
        return filtered(streams, stopped);
      }
      case 'aggregate': {
        const { passed, stopped } = splitFilters(filters, sourceAmong(plan.keys));
        return filtered([produceAggregate(this, plan, this.produce(plan.input, passed))], stopped);
      }
      case 'join':
        return produceJoin(this, plan, filters);
      case 'slice':
        limitScan(plan);
        return filtered([produceSlice(this, plan, this.produce(plan.input))]);
      case 'window':
        return filtered([produceWindow(plan, this.produce(plan.input))]);
      case 'unnest': {
        const streams = this.produce(plan.input);
        for (const stream of streams) unnest(stream, plan);
        return filtered(streams);
      }
      case 'union':
        return plan.branches.flatMap((branch) => this.produceBranch(plan, branch, filters));
      case 'share': {
        const streams = this.produce(plan.definition.plan);
        this.shares.set(
          plan.share,
          storeRows(
            streams,
            streams.map((stream) => valuesOf(stream, plan.definition)),
          ),
        );
        return this.produce(plan.input, filters);
      }
      case 'sharedScan':
        return filtered([this.scanShare(plan)]);
      case 'recursive':
        return filtered([produceRecursive(this, plan)]);
    }
  }

  private produceBranch(
    { columns }: PhysicalOf<'union'>,
    branch: PhysicalBranch,
    filters: readonly KeyFilter[],
  ): Stream[] {
    const { passed } = splitFilters(
      filters,
      (column) => branch.sources[columns.findIndex(({ id }) => id === column.id)],
    );
    const streams = this.produce(branch.plan, passed);
    for (const stream of streams) stream.setAll(columns, valuesOf(stream, branch));
    return streams;
  }

  private scanShare({ share, columns, indexes, estimatedRows }: PhysicalOf<'sharedScan'>): Stream {
    const stored = this.shares.get(share) ?? internal(`Share #${share} is not in scope`);
    const [stream, row] = scanRows(this, stored, { description: `shared rows #${share}`, expectedRows: estimatedRows });
    stream.setAll(
      columns,
      indexes.map((index) => stored.layout.loadField(stream.b, row, index)),
    );
    return stream;
  }
}

/** Adds the pipelines of a plan to a program, and describes the physical plan that they follow. */
export function generateProgram(
  program: ProgramBuilder,
  branch: Branch,
  sink: Sink,
  options: GeneratorOptions = {},
): PlanDescription {
  const physical = planPhysically(branch, options);
  const generator = new Generator(program, options);
  for (const stream of generator.produce(physical.plan)) {
    stream.b.compact();
    sink(stream.b, valuesOf(stream, physical));
    stream.finish('output');
  }
  return describePhysical(physical.plan, generator.notes, generator.proofs);
}
