import type { Builder } from '../../bytecode/builder.ts';
import type { Register, StateRef } from '../../bytecode/graph.ts';
import { contains, FULL_RANGE, WIDTH } from '../../bytecode/machine.ts';
import type { ProgramBuilder } from '../../bytecode/program-builder.ts';
import { internal } from '../../errors.ts';
import { type Field, machineType } from '../../types/sql-type.ts';
import { type Coding, codedValue, type DictionaryCoding, type Value } from '../../types/value.ts';
import type { Scan, ScanRequest } from '../table-source.ts';
import { type ColumnLayout, chooseLayout, powerOfTwoAtLeast, sameLayout } from './layout.ts';
import type { SteadySummaries } from './steady.ts';
import type { TableVersion } from './version.ts';

/** Tables of up to this many rows are all alike to a plan. */
const FEW_ROWS = 64;
/** A steady table is planned for this many rows at least, and may have this many times more or fewer. */
const FEW_STEADY_ROWS = 4096;
const STEADY_SLACK = 4;
/** The values, then their validity. */
const SLOTS_PER_COLUMN = 2;

export interface VersionedTable {
  readonly description: string;
  readonly columns: readonly Field[];
  readonly isDropped: boolean;
  readonly version: TableVersion;
  /** Set where rows come and go so often that a lasting program is worth more than tight bounds. */
  readonly steady?: SteadySummaries | undefined;
}

interface ColumnAccess {
  readonly layout: ColumnLayout;
  readonly coding: Coding | undefined;
}

/** One program's use of one table. All its scans read the same version, in the same layouts. */
export class TableReader {
  private readonly table: VersionedTable;
  private readonly state: StateRef;
  private readonly fewestRows: number;
  private readonly mostRows: bigint;
  private readonly accesses = new Map<number, ColumnAccess>();
  /** The latest version that was found to fit the program. */
  private approved: TableVersion;

  constructor(table: VersionedTable, program: ProgramBuilder) {
    this.table = table;
    this.approved = table.version;
    const { rowCount } = this.approved;
    const [few, slack] = table.steady ? [FEW_STEADY_ROWS, STEADY_SLACK] : [FEW_ROWS, 1];
    this.fewestRows = rowCount <= few ? 0 : rowCount / (2 * slack);
    this.mostRows = powerOfTwoAtLeast(BigInt(Math.max(rowCount * slack, few)));
    this.state = program.resource(table.description, () => this.currentVersion().handle);
    program.relyOn(() => !table.isDropped && this.fits(table.version));
  }

  scan(b: Builder, request: ScanRequest): Scan {
    const columns = request.columns.map((column) => {
      const { encoding, storage, scale, range } = this.access(column).layout;
      return { column, encoding, storage, scale, filler: range.min };
    });
    const bounds = request.bounds.map(({ column, side, argument }) => ({ column, side, argument }));
    const slots = columns.length * SLOTS_PER_COLUMN;
    const { firstSlot } = b.source('table.scan', { state: this.state, slots, options: { columns, bounds } });
    const values = request.columns.map((column, index) => this.read(b, column, firstSlot + index * SLOTS_PER_COLUMN));
    return { values, mostRows: this.mostRows };
  }

  private read(b: Builder, column: number, slot: number): Value {
    const { type } = this.table.columns[column];
    const { layout, coding } = this.access(column);
    const valid = layout.nullable ? b.column(slot + 1, 'bool') : b.true;
    const stored = readStored(b, slot, layout);
    return coding
      ? codedValue(b, type, coding, stored, valid)
      : { type, data: b.convert(stored, machineType(type)), valid };
  }

  private access(column: number): ColumnAccess {
    let access = this.accesses.get(column);
    if (!access) {
      const layout = this.layoutIn(this.approved, column);
      access = { layout, coding: this.codingOf(column, layout) };
      this.accesses.set(column, access);
    }
    return access;
  }

  private codingOf(column: number, { encoding, scale, range }: ColumnLayout): Coding | undefined {
    if (encoding === 'scaled') return { kind: 'scaled', scale };
    return encoding === 'dictionary' ? this.dictionary(column, Number(range.max) + 1) : undefined;
  }

  private dictionary(column: number, capacity: number): DictionaryCoding {
    const { state } = this;
    const lastCode = () => this.currentVersion().summary(column).max;
    return {
      kind: 'dictionary',
      capacity,
      decode(b, code) {
        // A masked row may hold any code below the capacity, and a load may be writing the entries past the last.
        const index = b.min(b.convert(code, 'i32'), b.argument('i32', lastCode, `last code ${state.index} ${column}`));
        return b.load(b.address(b.bind('table.dictionary', state, { column }), index, WIDTH.str), 0, 'str');
      },
      scan(b) {
        const { outputs, firstSlot } = b.source('table.entries', {
          state,
          options: { column },
          outputs: ['i32'],
          slots: 1,
        });
        return { code: b.assume(outputs[0], { min: 0n, max: BigInt(capacity - 1) }), text: b.column(firstSlot, 'str') };
      },
    };
  }

  private layoutIn(version: TableVersion, column: number): ColumnLayout {
    const summary = version.summary(column);
    return chooseLayout(this.table.columns[column].type, this.table.steady?.covering(column, summary) ?? summary);
  }

  private fits(version: TableVersion): boolean {
    if (version === this.approved) return true;
    if (version.rowCount > this.mostRows || version.rowCount < this.fewestRows) return false;
    for (const [column, { layout }] of this.accesses) {
      if (!sameLayout(layout, this.layoutIn(version, column))) return false;
    }
    this.approved = version;
    return true;
  }

  /** Ranges size arrays, so a run on a version that breaks them would write out of bounds. */
  private currentVersion(): TableVersion {
    const { version, description } = this.table;
    return this.fits(version) ? version : internal(`A program was run after ${description} had outgrown it`);
  }
}

function readStored(b: Builder, slot: number, { storage, range }: ColumnLayout): Register {
  if (contains(FULL_RANGE[storage], range)) return b.column(slot, storage, { range });
  // Undoes the sign extension of unsigned codes. LLVM makes one load of the two.
  return b.and(b.column(slot, storage), range.max);
}
