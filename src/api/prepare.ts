import type { Builder } from '../bytecode/builder.ts';
import type { Program } from '../bytecode/program.ts';
import { ProgramBuilder } from '../bytecode/program-builder.ts';
import type { Distribution } from '../cluster/distribution.ts';
import { generateProgram } from '../generator/generate.ts';
import type { BoundCopy, BoundQuery, BoundWrite } from '../plan/bind/bound.ts';
import type { Branch } from '../plan/logical.ts';
import { optimize } from '../plan/optimize.ts';
import type { Phases } from '../profile/profile.ts';
import { Result } from '../results/result.ts';
import type { WriteTarget } from '../sinks/target.ts';
import { Writer } from '../sinks/writer.ts';
import type { TableLoad } from '../sources/memory-table.ts';
import { lowerCast } from '../types/cast.ts';
import { type Field, VARCHAR } from '../types/sql-type.ts';
import type { Value } from '../types/value.ts';
import { fold } from '../vm/interpreter.ts';
import type { Planning } from './plan-context.ts';

export type PhysicalPlan = ReturnType<typeof generateProgram>;

interface Generated {
  readonly program: Program;
  readonly logical: Branch;
  /** Where a cluster does part of the work. The program and the physical plan are then those of the last stage. */
  readonly distribution: Distribution | undefined;
  readonly physical: PhysicalPlan;
  /** The estimated bytes of the largest operator that could spill and does not. */
  readonly largestPlain: number | undefined;
  readonly phases: Pick<Phases, 'optimize' | 'generate'>;
}

export interface PreparedQuery extends Generated {
  readonly kind: 'query';
  /** With the query's own types, also where the result holds them as text. */
  readonly fields: readonly Field[];
  readonly result: Result;
}

export interface PreparedWrite extends Generated {
  readonly kind: 'write';
  readonly write: BoundWrite;
  readonly load: TableLoad;
  /** One for each of the write's `changedRows`, where a materialized view needs them. */
  readonly captures: readonly TableLoad[];
}

export interface PreparedCopy extends Generated {
  readonly kind: 'copy';
  readonly writer: Writer;
}

/** A statement as bytecode. It holds nothing of any one run. */
export type Prepared = PreparedQuery | PreparedWrite | PreparedCopy;

type Sink = (b: Builder, values: readonly Value[]) => void;

/** Where a run's statistics hold the number of rows that a write marked. No plan node has this id. */
export const MARKED_ROWS = -1;

/** Above the id of any node of the statement's own plan, whose counts of rows a profile shows. */
const FIRST_CAPTURE_ID = 2 ** 24;

function generate(
  builder: ProgramBuilder,
  branch: Branch,
  sink: Sink,
  planning: Planning,
  end?: () => void,
  target?: WriteTarget,
): Generated {
  const { disabledOptimizers, joinAlgorithm, maxRecursion } = planning.settings;
  const started = performance.now();
  const logical = optimize(branch, planning, new Set(disabledOptimizers));
  const distribution = planning.distribute?.(logical, planning, builder, target);
  const optimized = performance.now();
  const physical = generateProgram(builder, distribution?.last ?? logical, sink, {
    joinAlgorithm,
    maxRecursion,
    spilling: planning.spilling,
  });
  end?.();
  const program = builder.finish();
  const phases = { optimize: optimized - started, generate: performance.now() - optimized };
  return { program, logical, distribution, physical, phases, largestPlain: planning.spilling?.largestPlain };
}

export const fieldsOf = ({ names, branch }: BoundQuery): Field[] =>
  names.map((name, index) => ({ name, type: branch.sources[index].type }));

export function prepareQuery(query: BoundQuery, planning: Planning, asText: boolean): PreparedQuery {
  const builder = new ProgramBuilder(fold);
  const fields = fieldsOf(query);
  const result = new Result(builder, asText ? fields.map(({ name }) => ({ name, type: VARCHAR })) : fields);
  const sink: Sink = (b, values) => {
    const toText = (value: Value) => lowerCast(b, value, VARCHAR, { orNull: false, settings: planning.settings });
    result.sink(b, asText ? values.map(toText) : values);
  };
  return { kind: 'query', fields, result, ...generate(builder, query.branch, sink, planning) };
}

export function prepareWrite(write: BoundWrite, planning: Planning): PreparedWrite {
  const builder = new ProgramBuilder(fold);
  const load = write.table.beginLoad(builder, write.mode);
  const width = write.table.columns.length;
  const sink: Sink = (b, values) => {
    if (write.counts === 'marked') b.under(values[width].data, () => b.tally(MARKED_ROWS));
    load.sink(b, values.slice(0, width));
  };
  const captures: TableLoad[] = [];
  // In the same program, so that `now()` picks the same rows.
  const capture = () => {
    for (const rows of (write.table.followers > 0 && write.changedRows) || []) {
      const aside = write.table.blank.beginLoad(builder, 'replace');
      const logical = optimize(rows, planning, new Set(planning.settings.disabledOptimizers));
      generateProgram(builder, logical, aside.sink, { firstId: FIRST_CAPTURE_ID });
      captures.push(aside);
    }
  };
  return { kind: 'write', write, load, captures, ...generate(builder, write.branch, sink, planning, capture) };
}

function prepareCopy({ target, branch }: BoundCopy, planning: Planning): PreparedCopy {
  const builder = new ProgramBuilder(fold);
  const writer = new Writer(builder, target, planning.settings);
  return { kind: 'copy', writer, ...generate(builder, branch, writer.sink, planning, () => writer.finish(), target) };
}

export function prepare(bound: BoundQuery | BoundWrite | BoundCopy, planning: Planning, asText: boolean): Prepared {
  if (bound.kind === 'copy') return prepareCopy(bound, planning);
  return bound.kind === 'query' ? prepareQuery(bound, planning, asText) : prepareWrite(bound, planning);
}
