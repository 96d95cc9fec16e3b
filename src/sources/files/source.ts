import { setTimeout as sleep } from 'node:timers/promises';
import type { Builder } from '../../bytecode/builder.ts';
import type { RunContext } from '../../bytecode/program.ts';
import { foldName } from '../../catalog/names.ts';
import type { FileRequest } from '../../catalog/relation.ts';
import { MorselError } from '../../errors.ts';
import { type Handle, native } from '../../native.ts';
import { type Field, sameFields } from '../../types/sql-type.ts';
import { pacer } from '../../vm/time-slice.ts';
import type { ColumnEstimates, Scan, ScanRequest, TableSource } from '../table-source.ts';
import type { FileCollection, Survey } from './collection.ts';
import type { FileTable } from './format.ts';
import type { Member } from './opener.ts';
import { ScanCode } from './scan-code.ts';
import type { Fit } from './schema.ts';
import { View } from './view.ts';

export const addon = native<{
  createFileSet(): Handle;
  addFile(set: Handle, state: Handle, constants: ReturnType<ScanCode['constantsOf']>): void;
}>();

/** A plan is made again once the files hold this many times more or fewer rows than it expected. */
const TOLERATED_DRIFT = 8;
const FEW_ROWS = 10_000;
const MOST_SEARCHED_BYTES = 2 ** 32;

/** A look for the values of columns whose type is unknown, because they were empty throughout the samples. */
export interface BlankSearch {
  readonly source: FileSource;
  readonly columns: readonly number[];
  /** Reads only the files that are to be searched. */
  scan(b: Builder, columns: readonly number[]): Scan;
  /** Takes the first values of each column. Gives whether a type changed. */
  conclude(found: ReadonlyMap<number, readonly string[]>): boolean;
}

/** Chooses the files that a run reads. */
export type Chooser = (view: View, code: ScanCode, run: RunContext) => Promise<readonly Member[]>;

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
  /** Whether the statement can start again. Where it cannot, a column that is blank in the sample stays text. */
  mayRestart = () => false;
  private readonly collection: FileCollection;
  private readonly folder: string | undefined;
  private readonly planned: View;
  private readonly generation: number;
  /** The first run follows planning at once, and need not look again. */
  private hasRun = false;
  private isOutdated = false;
  private readonly views = new WeakMap<RunContext, Promise<View>>();

  static async open(collection: FileCollection, signal: AbortSignal, folder?: string): Promise<FileSource> {
    const { generation } = collection;
    return new FileSource(
      collection,
      folder,
      generation,
      new View(await collection.survey(signal, folder), collection),
    );
  }

  private constructor(collection: FileCollection, folder: string | undefined, generation: number, planned: View) {
    const { format, entries } = planned.survey;
    const others = entries.length > 1 ? ` and ${entries.length - 1} more` : '';
    this.description = `${format.name} '${entries[0].path}'${others}`;
    this.columns = planned.columns.map(({ name, type }) => ({ name, type }));
    this.collection = collection;
    this.folder = folder;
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

  get guessesTypes(): boolean {
    return this.planned.survey.format.guessesTypes === true;
  }

  get hasNoRecords(): boolean {
    return this.planned.survey.schema.fit(this.example)?.table.hasNoRecords === true;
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
    return this.isKeyed && this.isSearchable;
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

  searchCalledForBy(error: unknown): BlankSearch | undefined {
    return error instanceof UntypedColumns && error.search.source === this ? error.search : undefined;
  }

  /** Looks for types for the blank columns: in the other files, and then by `search`. Gives whether it found any. */
  async typesBlanks(search: (search: BlankSearch) => Promise<boolean>): Promise<boolean> {
    const { survey } = this.planned;
    const blank = this.blankAmong([...this.columns.keys()]);
    if (blank.length === 0 || !this.isSearchable) return false;
    const members = await survey.openAll([...survey.entries.keys()]);
    if (this.heedsMisfits(members)) return true;
    const wanted = this.searchOf(members, blank);
    return wanted !== undefined && search(wanted);
  }

  scan(b: Builder, request: ScanRequest): Scan {
    // A glance at the first rows must not wait for a whole file.
    const isGlance = request.enough !== undefined && !request.filter?.predicates.length;
    return this.scanOf(b, request, isGlance ? [] : this.blankAmong(request.columns), (view, code, run) =>
      code.openFiles(view.survey, view.pathColumns, run),
    );
  }

  /**
   * The version of each file, by location, or undefined where a change would not show in it. It waits until the clocks
   * of the files have moved on, so that no later write can leave a version as it is.
   */
  async versions(): Promise<Map<string, string | undefined>> {
    const { survey } = this.planned;
    const members = await survey.openAll([...survey.entries.keys()]);
    const wait = members.reduce((longest, { file }) => Math.max(longest, file.settlingMs ?? 0), 0);
    if (wait > 0) await sleep(wait);
    const isTelling = ({ file }: Member) => file.isSettled || file.settlingMs !== undefined;
    return new Map(members.map((member) => [member.location, isTelling(member) ? member.file.version : undefined]));
  }

  /** The same table, with the rows of these files alone. */
  only(locations: ReadonlySet<string>): TableSource {
    const choose: Chooser = (view, code, run) => code.openFiles(view.survey, view.pathColumns, run, locations);
    return this.narrowed(choose, locations.size / this.fileCount);
  }

  /** The same table, with the rows that `choose` leaves: about this share of them. */
  narrowed(choose: Chooser, share: number): TableSource {
    return {
      description: this.description,
      columns: this.columns,
      isCostly: true,
      estimateRows: () => this.estimateRows() * share,
      estimateColumn: (column) => this.estimateColumn(column),
      scan: (b, request) => this.scanOf(b, request, this.blankAmong(request.columns), choose),
    };
  }

  /** What another process would ask for to read the same files, unless that has been tried in vain. */
  get request(): FileRequest | undefined {
    return this.collection.staysLocal ? undefined : this.collection.request;
  }

  /** The file that the plan went by. */
  get exampleFile(): Member {
    return this.planned.survey.example;
  }

  /** The files as a run finds them, for other processes to read. */
  async surveyFor(run: RunContext): Promise<Survey> {
    return (await this.viewFor(run)).survey;
  }

  /** Gives the error that has the statement planned again, with the files read in this process. */
  keepLocal(): MorselError {
    this.collection.staysLocal = true;
    return this.outdate();
  }

  private get isSearchable(): boolean {
    return this.planned.survey.example.file.size * this.fileCount <= MOST_SEARCHED_BYTES;
  }

  /** Whether some of the files need another schema, which later plans will have. */
  private heedsMisfits(members: readonly Member[]): boolean {
    const misfits = members.filter(({ table }) => !this.planned.survey.schema.fit(table));
    this.collection.heed(misfits);
    return misfits.length > 0;
  }

  private blankAmong(columns: readonly number[]): number[] {
    return columns.filter((column) => {
      const { from, index } = this.planned.columns[column];
      return from === 'file' && this.planned.survey.schema.isBlank(index);
    });
  }

  private searchOf(members: readonly Member[], blank: readonly number[]): BlankSearch | undefined {
    const hides = (member: Member, column: number) => this.collection.mayHideValues(member, this.columns[column].name);
    const columns = blank.filter((column) => members.some((member) => hides(member, column)));
    if (columns.length === 0) return undefined;
    const searched = members.filter((member) => columns.some((column) => hides(member, column)));
    const locations = new Set(searched.map(({ location }) => location));
    const choose: Chooser = ({ survey }) =>
      survey.openAll(survey.entries.flatMap(({ location }, index) => (locations.has(location) ? [index] : [])));
    return {
      source: this,
      columns,
      scan: (b, wanted) => this.scanOf(b, { columns: wanted, bounds: [] }, [], choose),
      conclude: (found) => {
        const named = columns.map((column) => [foldName(this.columns[column].name), found.get(column) ?? []] as const);
        return this.collection.learn(searched, new Map(named));
      },
    };
  }

  private scanOf(b: Builder, request: ScanRequest, blank: readonly number[], choose: Chooser): Scan {
    b.program.relyOn(() => this.isCurrent);
    const state = b.program.resource(this.description, (run) => {
      const set = addon.createFileSet();
      run.onEnd(() => addon.release(set));
      run.waitFor(this.fill(set, code, run, blank, choose));
      return set;
    });
    const code: ScanCode = new ScanCode(b, state, request, this.planned.columns, this.planned.survey);
    return { values: code.values };
  }

  /** The scans of one run see the same files. */
  private viewFor(run: RunContext): Promise<View> {
    return this.views.getOrInsertComputed(run, () => this.look(run));
  }

  private async look(run: RunContext): Promise<View> {
    const { planned, collection } = this;
    if (!this.hasRun && !planned.survey.signal.aborted) {
      this.hasRun = true;
      return planned;
    }
    const view = new View(await collection.survey(run.signal, this.folder), collection);
    const [fewer, more] = [view.rows, planned.rows].sort((a, b) => a - b);
    if (view.key !== planned.key || more > Math.max(fewer * TOLERATED_DRIFT, FEW_ROWS)) throw this.outdate();
    return view;
  }

  private async fill(
    set: Handle,
    code: ScanCode,
    run: RunContext,
    blank: readonly number[],
    choose: Chooser,
  ): Promise<void> {
    const view = await this.viewFor(run);
    const { survey, pathColumns } = view;
    const { schema } = this.planned.survey;
    run.countInput(survey.traffic);
    const members = await choose(view, code, run);
    if (this.heedsMisfits(members)) throw this.outdate();
    const search = blank.length > 0 && this.mayRestart() && this.searchOf(members, blank);
    if (search) throw new UntypedColumns(search);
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
        part: member.part,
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

/** Fails a run before it yields a row, so that the search can be made and the statement started again. */
class UntypedColumns extends MorselError {
  readonly search: BlankSearch;

  constructor(search: BlankSearch) {
    const { name } = search.source.columns[search.columns[0]];
    const problem = `Column "${name}" of ${search.source.description} has no value in the sample`;
    super('CONVERSION', `${problem}. Name its type, as in types => {'${name}': 'VARCHAR'}`);
    this.search = search;
  }
}
