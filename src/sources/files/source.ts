import type { Builder } from '../../bytecode/builder.ts';
import type { RunContext } from '../../bytecode/program.ts';
import { MorselError } from '../../errors.ts';
import { type Handle, native } from '../../native.ts';
import { type Field, sameFields } from '../../types/sql-type.ts';
import { pacer } from '../../vm/time-slice.ts';
import type { ColumnEstimates, Scan, ScanRequest, TableSource } from '../table-source.ts';
import type { FileCollection } from './collection.ts';
import type { FileTable } from './format.ts';
import { ScanCode } from './scan-code.ts';
import type { Fit } from './schema.ts';
import { View } from './view.ts';

const addon = native<{
  createFileSet(): Handle;
  addFile(set: Handle, state: Handle, constants: ReturnType<ScanCode['constantsOf']>): void;
}>();

/** A plan is made again once the files hold this many times more or fewer rows than it expected. */
const TOLERATED_DRIFT = 8;
const FEW_ROWS = 10_000;
const MOST_SEARCHED_BYTES = 2 ** 32;

/**
 * One or many files as one plan saw them. Each run lists and opens them anew. If they no longer suit the plan, the run
 * fails before it yields a row, and `mendsItself` has the statement planned again.
 */
export class FileSource implements TableSource {
  readonly description: string;
  readonly isCostly = true;
  readonly columns: readonly Field[];
  /** Whether a column that is not known yet would be part of the result, as under a star. */
  wantsEveryColumn = false;
  private readonly collection: FileCollection;
  private readonly planned: View;
  private readonly generation: number;
  /** The first run follows planning at once, and need not look again. */
  private hasRun = false;
  private isOutdated = false;
  private readonly views = new WeakMap<RunContext, Promise<View>>();

  static async open(collection: FileCollection, signal: AbortSignal): Promise<FileSource> {
    const { generation } = collection;
    return new FileSource(collection, generation, new View(await collection.survey(signal), collection));
  }

  private constructor(collection: FileCollection, generation: number, planned: View) {
    const { format, entries } = planned.survey;
    const others = entries.length > 1 ? ` and ${entries.length - 1} more` : '';
    this.description = `${format.name} '${entries[0].path}'${others}`;
    this.columns = planned.columns.map(({ name, type }) => ({ name, type }));
    this.collection = collection;
    this.generation = generation;
    this.planned = planned;
    planned.survey.signal.addEventListener('abort', () => planned.forgetFiles());
  }

  /** What the format found in the first file. */
  get example(): FileTable {
    return this.planned.survey.example.table;
  }

  get isKeyed(): boolean {
    return this.planned.survey.format.omitsColumns === true;
  }

  get fileCount(): number {
    return this.planned.fileCount;
  }

  get isCurrent(): boolean {
    return !this.isOutdated && this.generation === this.collection.generation;
  }

  get isRepeatable(): boolean {
    return this.collection.isRepeatable;
  }

  /** Whether the files may have columns that their samples lack, and are few enough bytes to be searched for them. */
  get mayHoldMore(): boolean {
    const { format, example } = this.planned.survey;
    return format.omitsColumns === true && example.file.size * this.fileCount <= MOST_SEARCHED_BYTES;
  }

  /** Whether a new plan may avoid the error: the files have changed, or a guessed type is wider now. */
  mendsItself(error: unknown): boolean {
    if (!(error instanceof MorselError)) return false;
    if (error instanceof OutdatedPlan) return this.isOutdated;
    if (error.code !== 'CONVERSION' || !this.collection.knows(error.detail.file) || !this.isRepeatable) return false;
    // Another query may have met the same value first.
    return !this.isCurrent || this.collection.widen(this.planned.survey.schema, error);
  }

  estimateRows(): number {
    return this.planned.rows;
  }

  estimateColumn(column: number): ColumnEstimates {
    const { from, index } = this.planned.columns[column];
    if (from === 'path') return { distinct: new Set(this.planned.pathColumns[index].values).size };
    const place = this.planned.survey.schema.fit(this.example)?.places[index];
    if (!place) return {};
    const estimates = this.example.estimateColumn(place.position);
    if (this.fileCount === 1) return estimates;
    // One file's bounds say little of the others. Values that seldom repeat in it are taken to be new in each.
    const { distinct, nullFraction } = estimates;
    const isKeyLike = distinct !== undefined && distinct > this.example.estimateRows() / 2;
    return { nullFraction, distinct: isKeyLike ? distinct * this.fileCount : distinct };
  }

  sample(columns: readonly number[]): TableSource | undefined {
    const isOneTable = this.fileCount === 1 && sameFields(this.columns, this.example.columns);
    return isOneTable ? this.example.sample?.(columns) : undefined;
  }

  scan(b: Builder, request: ScanRequest): Scan {
    b.program.relyOn(() => this.isCurrent);
    const state = b.program.resource(this.description, (run) => {
      const set = addon.createFileSet();
      run.onEnd(() => addon.release(set));
      run.waitFor(this.fill(set, code, run));
      return set;
    });
    const code: ScanCode = new ScanCode(b, state, request, this.planned.columns, this.planned.survey);
    return { values: code.values };
  }

  private async look(run: RunContext): Promise<View> {
    const { planned, collection } = this;
    if (!this.hasRun && !planned.survey.signal.aborted) {
      this.hasRun = true;
      return planned;
    }
    const view = new View(await collection.survey(run.signal), collection);
    const [fewer, more] = [view.rows, planned.rows].sort((a, b) => a - b);
    if (view.key !== planned.key || more > Math.max(fewer * TOLERATED_DRIFT, FEW_ROWS)) throw this.outdate();
    return view;
  }

  private async fill(set: Handle, code: ScanCode, run: RunContext): Promise<void> {
    // The scans of one run see the same files.
    if (!this.views.has(run)) this.views.set(run, this.look(run));
    const { survey, pathColumns } = await (this.views.get(run) as Promise<View>);
    const { schema } = this.planned.survey;
    run.countInput(survey.traffic);
    const members = await code.openFiles(survey, pathColumns, run);
    const misfits = members.filter(({ table }) => !schema.fit(table));
    this.collection.heed(misfits);
    if (misfits.length > 0) throw this.outdate();
    const fits = members.map(({ table }) => schema.fit(table) as Fit);
    if (!(await code.suits(fits, run))) throw this.outdate();
    const pace = pacer();
    for (const member of members) {
      run.signal.throwIfAborted();
      const fit = schema.fit(member.table) as Fit;
      const read = {
        positions: code.positionsIn(fit),
        parameters: run.parameters,
        run,
        wantsEveryColumn: this.wantsEveryColumn,
      };
      const state = member.file.lend(run, (origin) => fit.table.createState({ ...read, origin }));
      addon.addFile(set, state, code.constantsOf(fit, pathColumns, member.index));
      addon.release(state);
      await pace();
    }
  }

  private outdate(): MorselError {
    this.isOutdated = true;
    return new OutdatedPlan('IO', `${this.description} changed while the query was being planned. Run it again`);
  }
}

class OutdatedPlan extends MorselError {}
