import type { Builder } from '../../bytecode/builder.ts';
import type { Datum, Program, RunContext } from '../../bytecode/program.ts';
import { ProgramBuilder } from '../../bytecode/program-builder.ts';
import { MorselError } from '../../errors.ts';
import { generateProgram } from '../../generator/generate.ts';
import { type Handle, native } from '../../native.ts';
import { and, type Column, columnsIn, type Expression, staysInPlace } from '../../plan/expression.ts';
import { DatumResult } from '../../results/datums.ts';
import { BIGINT, machineType } from '../../types/sql-type.ts';
import type { Value } from '../../types/value.ts';
import { fold } from '../../vm/interpreter.ts';
import { Run } from '../../vm/run.ts';
import type { Scan, ScanRequest, TableSource } from '../table-source.ts';
import type { PathColumn } from './partitions.ts';

const addon = native<{ createPathRows(rows: readonly Datum[][]): Handle }>();

/** No column of a plan has this id. */
const FILE_NUMBER: Column = { id: -1, name: 'file', type: BIGINT };

/** A file's value as native code takes it: the data, and whether it is valid. */
export function machineDatums({ type, values }: PathColumn, file: number): Datum[] {
  const value = values[file];
  return value === null ? [type.id === 'VARCHAR' ? '' : 0, false] : [value, true];
}

/** A row for each file: its number, and what its path says. */
class PathRows implements TableSource {
  readonly description = 'paths';
  readonly columns: readonly Column[];
  rows: readonly Datum[][] = [];

  constructor(columns: readonly Column[]) {
    this.columns = [FILE_NUMBER, ...columns];
  }

  estimateRows = () => 1000;
  estimateColumn = () => ({});

  scan(b: Builder, request: ScanRequest): Scan {
    const state = b.program.resource(this.description, (run) => {
      const rows = addon.createPathRows(this.rows);
      run.onEnd(() => addon.release(rows));
      return rows;
    });
    const types = this.columns.flatMap(({ type }) => [machineType(type), 'bool'] as const);
    const { outputs } = b.source('files.paths', { state, outputs: types });
    const valueAt = (at: number): Value => ({
      type: this.columns[at].type,
      data: outputs[2 * at],
      valid: outputs[2 * at + 1],
    });
    return { values: request.columns.map(valueAt) };
  }
}

/** Runs a scan's own filters on what the paths say, so that the files that they rule out are never opened. */
export class Sieve {
  /** Whether every row of a file that passes will pass the filters. */
  readonly decidesAll: boolean;
  private readonly source: PathRows;
  private readonly indexes: readonly number[];
  private readonly result: DatumResult;
  private readonly program: Program;

  /** `fromPath` gives the place among the path's columns of each plan column that is one. */
  static of(predicates: readonly Expression[], fromPath: ReadonlyMap<Column, number>): Sieve | undefined {
    const ids = new Set([...fromPath.keys()].map(({ id }) => id));
    const decided = predicates.filter((test) => !staysInPlace(test) && [...columnsIn(test)].every((id) => ids.has(id)));
    return ids.size > 0 && decided.length > 0
      ? new Sieve(and(decided), fromPath, decided.length === predicates.length)
      : undefined;
  }

  private constructor(predicate: Expression, fromPath: ReadonlyMap<Column, number>, decidesAll: boolean) {
    this.decidesAll = decidesAll;
    const builder = new ProgramBuilder(fold);
    const source = new PathRows([...fromPath.keys()]);
    const input = { kind: 'scan', source, columns: source.columns, indexes: [...source.columns.keys()] } as const;
    this.source = source;
    this.indexes = [...fromPath.values()];
    this.result = new DatumResult(builder, [BIGINT]);
    generateProgram(builder, { plan: { kind: 'filter', input, predicate }, sources: [FILE_NUMBER] }, this.result.sink);
    this.program = builder.finish();
  }

  /** The places of the files that pass. Undefined if a filter fails, which is for the rows of the scan to find. */
  sift(pathColumns: readonly PathColumn[], { budget, parameters, clock }: RunContext): number[] | undefined {
    const columns = this.indexes.map((index) => pathColumns[index]);
    this.source.rows = columns[0].values.map((_, file) => [
      file,
      true,
      ...columns.flatMap((column) => machineDatums(column, file)),
    ]);
    const run = new Run(this.program, { budget, parameters, clock });
    this.source.rows = [];
    try {
      return this.result.rows(run).map(([file]) => Number(file));
    } catch (error) {
      if (error instanceof MorselError && error.code !== 'INTERNAL') return undefined;
      throw error;
    } finally {
      run.release();
    }
  }
}
