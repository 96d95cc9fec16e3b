import { dataOf } from '../catalog/catalog.ts';
import { MorselError } from '../errors.ts';
import type { BindContext, BoundCopy, BoundQuery, BoundStatement, BoundWrite } from '../plan/bind/bound.ts';
import { bindStatement } from '../plan/bind/statement.ts';
import type { FileSource } from '../sources/files/source.ts';
import { isFlight } from '../sources/files/urls.ts';
import { MemoryTable } from '../sources/memory-table.ts';
import type { Statement } from '../sql/ast.ts';
import type { Activity } from './activity.ts';
import { areRepeatable } from './files.ts';
import type { Parameters } from './parameters.ts';
import { Planning } from './plan-context.ts';
import { type Prepared, prepare, prepareQuery } from './prepare.ts';

/** One attempt to bind a statement, and what it opened and made on the way. */
export class Binding implements BindContext {
  readonly catalog: BindContext['catalog'];
  readonly settings: BindContext['settings'];
  readonly models: BindContext['models'];
  readonly plan: Planning;
  readonly openLiterals: ReadonlySet<number>;
  readonly parameter: BindContext['parameter'];
  readonly files: FileSource[] = [];
  /** Whether the plan depends on rows or on a server's answer, and so must not be cached. */
  hasProbed = false;
  readonly into: BindContext['into'];
  confinement: BindContext['confinement'];
  private readonly activity: Activity;
  private readonly version: number;
  private readonly newTables: MemoryTable[] = [];

  constructor(
    activity: Activity,
    parameters: Parameters,
    openLiterals: ReadonlySet<number>,
    into?: BindContext['into'],
  ) {
    const { catalog, settings, models, budget, version } = activity.engine;
    this.activity = activity;
    this.catalog = catalog;
    this.settings = settings;
    this.models = models;
    this.version = version;
    this.plan = new Planning(settings.values, budget);
    this.openLiterals = openLiterals;
    this.parameter = parameters.get;
    this.into = into;
  }

  /** Binding waits for files, and meanwhile other statements may change what it has looked at. */
  get isCurrent(): boolean {
    const { version } = this.activity.engine;
    return version === this.version && this.files.every((source) => source.isCurrent);
  }

  bind(statement: Statement): Promise<BoundStatement> {
    return bindStatement(statement, this);
  }

  /** Whether binding failed for want of a column or a type that a file has, though its sample did not show it. */
  async findsMoreAfter(error: unknown): Promise<boolean> {
    if (!(error instanceof MorselError) || error.code !== 'BIND' || this.files.length === 0) return false;
    const { widensOnReading } = await import('./proofread.ts');
    return widensOnReading(this.activity, this.files);
  }

  readonly openFile: BindContext['openFile'] = async (request) => {
    const { engine, signal, access } = this.activity;
    if (request.paths.some(isFlight)) {
      this.hasProbed = true;
      const { openFlight } = await import('../flight/source.ts');
      return openFlight(request, engine.files.guardOf(request, access), engine.files.options, signal);
    }
    const file = await this.activity.until(engine.files.open(request, signal, undefined, access));
    this.files.push(file);
    file.mayRestart = areRepeatable.bind(undefined, this.files);
    return file;
  };

  readonly probe: BindContext['probe'] = async (query, parameters) => {
    this.hasProbed = true;
    if (this.confinement) this.confinement.hasReadRows = true;
    const { program, result } = this.activity.plan(() => prepareQuery(query, this.plan, false));
    return (await result.arrays(this.activity.startOnlyRun(program, parameters))) as (string | null)[][];
  };

  readonly throwIfCancelled = (): void => this.activity.throwIfCancelled();

  prepare(bound: BoundQuery | BoundWrite | BoundCopy, asText: boolean): Prepared {
    return this.activity.plan(() => prepare(bound, this.plan, asText));
  }

  listsColumns(): void {
    for (const file of this.files) file.wantsEveryColumn = true;
  }

  readonly newTable: BindContext['newTable'] = (name, columns, options) => {
    const table = new MemoryTable(columns, this.activity.engine.budget, { ...options, name });
    this.newTables.push(table);
    return table;
  };

  /** Frees the new tables that did not reach the catalog. */
  dropUnpublished(): void {
    for (const table of this.newTables) {
      const isPublished = this.catalog.relations().some(({ relation }) => dataOf(relation).includes(table));
      if (!isPublished) table.drop();
    }
  }
}
