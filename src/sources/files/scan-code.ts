import type { Builder } from '../../bytecode/builder.ts';
import type { Register, StateRef } from '../../bytecode/graph.ts';
import type { Machine } from '../../bytecode/machine.ts';
import type { Datum, RunContext } from '../../bytecode/program.ts';
import { lowerCast } from '../../types/cast.ts';
import { type Field, machineType } from '../../types/sql-type.ts';
import type { Value } from '../../types/value.ts';
import type { ScanRequest } from '../table-source.ts';
import type { Survey } from './collection.ts';
import type { FileScan } from './format.ts';
import type { Member } from './opener.ts';
import type { PathColumn } from './partitions.ts';
import type { Fit, SharedColumn } from './schema.ts';
import { machineDatums, Sieve } from './sieve.ts';

export interface ColumnOrigin {
  readonly from: 'file' | 'path';
  /** Into the columns of the schema, or into those of the path. */
  readonly index: number;
}

/** No cast between the variants of a column depends on a setting. */
const CAST = { orNull: false, settings: { timeZone: 'UTC', integerDivision: false } };

/**
 * The code of one scan, and what each file must bring for it. The format yields every variant of every column. After
 * those come outputs that are constant in a file: which variant it has, and what its path says.
 */
export class ScanCode {
  readonly values: readonly Value[];
  private readonly steps: Parameters<FileScan['beforeRun']>[0][] = [];
  private readonly slots: { readonly column: number; readonly variant: number }[];
  /** Columns of the schema that not all files have in one form. */
  private readonly varying: readonly number[];
  private readonly fromPath: readonly number[];
  private readonly isFiltered: boolean;
  private readonly enough: number | undefined;
  private readonly sieve: Sieve | undefined;

  constructor(
    b: Builder,
    state: StateRef,
    request: ScanRequest,
    columns: readonly (Field & ColumnOrigin)[],
    survey: Survey,
  ) {
    const { schema, format, example } = survey;
    const wanted = request.columns.map((column) => columns[column]);
    const fromFile = [...new Set(wanted.filter(({ from }) => from === 'file').map(({ index }) => index))];
    const fromPath = wanted.filter(({ from }) => from === 'path');
    this.slots = fromFile.flatMap((column) =>
      schema.columns[column].variants.map((_, variant) => ({ column, variant })),
    );
    this.varying = fromFile.filter(
      (index) => schema.columns[index].variants.length > 1 || schema.columns[index].isOptional,
    );
    this.fromPath = fromPath.map(({ index }) => index);
    const { predicates = [], columns: planColumns = [] } = request.filter ?? {};
    const planned = planColumns.flatMap((column, at) =>
      wanted[at].from === 'path' ? [[column, wanted[at].index] as const] : [],
    );
    this.isFiltered = predicates.length > 0;
    this.enough = request.enough;
    this.sieve = Sieve.of(predicates, new Map(planned));

    /** A bound is in the units of the shared type, so it holds for a column with one variant only. */
    const slotOf = (column: number): number => {
      const { from, index } = columns[column];
      if (from === 'path' || schema.columns[index].variants.length > 1) return -1;
      return this.slots.findIndex((slot) => slot.column === index);
    };
    const inSlots = <Test extends { readonly column: number }>(tests: readonly Test[]): Test[] =>
      tests.map((test) => ({ ...test, column: slotOf(test.column) })).filter(({ column }) => column >= 0);
    const constantTypes = [
      ...this.varying.map((): Machine => 'i32'),
      ...fromPath.flatMap(({ type }): Machine[] => [machineType(type), 'bool']),
    ];
    let constants: readonly Register[] = [];
    const scan: FileScan = {
      columns: this.slots.map(({ column, variant }) => schema.columns[column].variants[variant]),
      bounds: inSlots(request.bounds),
      get tests() {
        return inSlots(request.tests ?? []);
      },
      lessons: survey.lessons,
      beforeRun: (step) => this.steps.push(step),
      source(routine, details) {
        const own = details.outputs ?? [];
        const options = { ...details.options, fileRoutine: routine, fileConstants: constantTypes.length };
        const { outputs, firstSlot } = b.source('files.scan', {
          ...details,
          state,
          options,
          outputs: [...own, ...constantTypes],
        });
        constants = outputs.slice(own.length);
        return { outputs: outputs.slice(0, own.length), firstSlot };
      },
    };
    const read = format.scan(b, scan, example.table);

    this.values = wanted.map((column): Value => {
      if (column.from === 'path') {
        const at = this.varying.length + 2 * fromPath.indexOf(column);
        return { type: column.type, data: constants[at], valid: constants[at + 1] };
      }
      const variants = read.filter((_, slot) => this.slots[slot].column === column.index);
      const at = this.varying.indexOf(column.index);
      return at < 0 ? variants[0] : chooseVariant(b, schema.columns[column.index], variants, constants[at]);
    });
  }

  /** The places of the files that the filters on their paths leave, if there are such filters. */
  sift(pathColumns: readonly PathColumn[], run: RunContext): number[] | undefined {
    return this.sieve?.sift(pathColumns, run);
  }

  /** Opens the files that the filters on their paths leave, or as many of them as a LIMIT needs. */
  async openFiles(
    survey: Survey,
    pathColumns: readonly PathColumn[],
    run: RunContext,
    among?: ReadonlySet<string>,
  ): Promise<Member[]> {
    const sifted = this.sift(pathColumns, run);
    const listed = sifted ?? [...survey.entries.keys()];
    const wanted = among ? listed.filter((index) => among.has(survey.entries[index].location)) : listed;
    const takesAllRows = !this.isFiltered || (sifted !== undefined && this.sieve?.decidesAll);
    if (this.enough === undefined || !takesAllRows) return survey.openAll(wanted);
    for (let count = 1; ; count *= 4) {
      const members = await survey.openAll(wanted.slice(0, count));
      const rows = members.reduce((sum, { table }) => sum + (table.leastRows?.() ?? 0), 0);
      if (rows >= this.enough || count >= wanted.length) return members;
    }
  }

  /** Whether the files are all as the format's code assumes. */
  async suits(fits: readonly Fit[], run: RunContext): Promise<boolean> {
    if (this.steps.length === 0) return true;
    const files = fits.map((fit) => ({ table: fit.table, positions: this.positionsIn(fit) }));
    return (await Promise.all(this.steps.map((step) => step(files, run)))).every(Boolean);
  }

  positionsIn({ places }: Fit): (number | undefined)[] {
    return this.slots.map(({ column, variant }) =>
      places[column]?.variant === variant ? places[column].position : undefined,
    );
  }

  constantsOf({ places }: Fit, pathColumns: readonly PathColumn[], file: number): Datum[] {
    return [
      ...this.varying.map((column) => places[column]?.variant ?? -1),
      ...this.fromPath.flatMap((index) => machineDatums(pathColumns[index], file)),
    ];
  }
}

function chooseVariant(b: Builder, { type }: SharedColumn, variants: readonly Value[], chosen: Register): Value {
  return variants
    .map((value, variant) => {
      const valid = b.and(value.valid, b.equal(chosen, variant));
      return lowerCast(b, { type: value.type, data: value.data, valid }, type, CAST);
    })
    .reduce((one, other) => ({
      type,
      data: b.select(one.valid, one.data, other.data),
      valid: b.or(one.valid, other.valid),
    }));
}
