import { MorselError } from '../errors.ts';
import type { Branch, PlanContext } from '../plan/logical.ts';
import type { FileSource } from '../sources/files/source.ts';
import type { StoredTable } from '../sources/memory-table/stored-table.ts';
import type { LoadMode, MemoryTable, StagedTable } from '../sources/memory-table.ts';
import type { TableSource } from '../sources/table-source.ts';
import { type Change, type Role, slotOf } from '../views/change.ts';
import type { Delta } from '../views/delta.ts';
import type { Loader, Staging, Store } from '../views/store.ts';
import { isUnwatched } from '../views/upkeep.ts';
import type { MaterializedView } from '../views/view.ts';
import { pacer } from '../vm/time-slice.ts';
import type { Activity } from './activity.ts';
import { mendFiles } from './files.ts';
import { KeptWrite } from './kept-write.ts';
import { MemoryPressure } from './memory-pressure.ts';
import { Planning } from './plan-context.ts';
import { prepareWrite } from './prepare.ts';
import { lookAtFiles, type OpenedInput } from './view-files.ts';

/** How a store follows one pattern of changes. */
interface Recipe {
  /** Undefined where it is recomputed. */
  readonly delta: Delta | undefined;
  readonly programs: Map<string, KeptWrite>;
}

const recipes = new WeakMap<Store, Map<string, Recipe>>();

function unload({ programs }: Recipe): void {
  for (const write of programs.values()) write.forget();
}

export function dropView(view: MaterializedView): void {
  view.countAsFollower(-1);
  for (const store of view.stores) {
    recipes.get(store)?.forEach(unload);
    store.table.drop();
  }
}

const patternOf = (change: Change | undefined): string =>
  `${change?.extent}${change?.added ? '+' : ''}${change?.removed ? '-' : ''}`;

/**
 * A change of tables, and of every view that stands on them. All is staged first and then published in one tick, so no
 * query sees a part of it, and a failure leaves nothing behind.
 */
export class Commit implements Disposable {
  private readonly activity: Activity;
  private readonly changes = new Map<TableSource, Change>();
  private readonly effects: (() => void)[] = [];
  private readonly changed: MemoryTable[] = [];
  private readonly current = new Set<MaterializedView>();
  private readonly cleanUp = new DisposableStack();

  constructor(activity: Activity) {
    this.activity = activity;
  }

  /** Discards the rows at the end, unless they have been published. */
  hold(staged: StagedTable): StagedTable {
    return this.cleanUp.adopt(staged, () => staged.discard());
  }

  add(table: MemoryTable, { staged, rows }: Staging): void {
    const isSame = rows ? !rows.added?.rowCount && !rows.removed?.rowCount : false;
    if (isSame || (staged.mode === 'append' && staged.loadedRows === 0)) return;
    this.effects.push(() => staged.commit());
    this.changed.push(table);
    if (table.followers === 0) return;
    const unlessEmpty = (role: keyof Delta) =>
      rows?.[role]?.rowCount ? this.show(table, role, rows[role]) : undefined;
    this.changes.set(table, {
      extent: rows ? 'rows' : 'unknown',
      before: this.show(table, 'before', table),
      after: this.show(table, 'after', staged),
      added: unlessEmpty('added'),
      removed: unlessEmpty('removed'),
    });
  }

  /** Brings up to date the views that the changes so far reach. */
  async spread(): Promise<void> {
    if (this.changes.size === 0) return;
    const pace = pacer();
    for (const view of this.activity.engine.catalog.materialized) {
      if (this.current.has(view) || view.sources.isDisjointFrom(this.changes)) continue;
      await this.update(view, false).catch((error) => this.blame(view, error));
      await pace();
    }
  }

  /** Gives a new view its rows, from the files as its statement opened them. */
  async fill(view: MaterializedView): Promise<void> {
    const opened = await lookAtFiles(this.activity, view, (source) => source as FileSource);
    await this.follow(view, opened, true);
  }

  /** Reads what is new in a view's files. A view that has none is recomputed. */
  refresh(view: MaterializedView): Promise<void> {
    return this.update(view, view.files.size === 0, true).catch((error) => this.blame(view, error));
  }

  publish(): void {
    this.activity.throwIfCancelled();
    for (const effect of this.effects) effect();
    this.activity.engine.announce(this.changed);
  }

  [Symbol.dispose](): void {
    this.cleanUp.dispose();
  }

  private async update(view: MaterializedView, isWhole: boolean, isAsked = false): Promise<void> {
    const { activity } = this;
    const [effects, changed] = [this.effects.length, this.changed.length];
    for (;;) {
      const opened = await lookAtFiles(activity, view, (_, { request, folder }) =>
        activity.until(activity.engine.files.open(request, activity.signal, folder)),
      );
      try {
        return await this.follow(view, opened, isWhole, isAsked);
      } catch (error) {
        const files = opened.map(({ file }) => file);
        if (!(await mendFiles(activity, error, files))) throw error;
        this.effects.length = effects;
        for (const table of this.changed.splice(changed)) this.changes.delete(table);
      }
    }
  }

  private async follow(
    view: MaterializedView,
    opened: readonly OpenedInput[],
    isWhole: boolean,
    isAsked = false,
  ): Promise<void> {
    const { changes } = this;
    this.current.add(view);
    for (const { source, change, remember } of opened) {
      changes.set(source, change);
      this.effects.push(remember);
    }
    for (const store of view.stores) {
      const isBlind = store.sources.some((source) => isUnwatched(source) && !view.files.has(source));
      const isReached = store.sources.some((source) => (changes.get(source)?.extent ?? 'none') !== 'none');
      const mustRecompute = isWhole || isBlind || (isAsked && store.readsClock);
      if (!isReached && !mustRecompute) continue;
      const pattern = `${mustRecompute} ${store.sources.map((source) => patternOf(changes.get(source)))}`;
      const draft = () => ({
        delta: mustRecompute ? undefined : this.activity.plan(() => store.deltaFor(changes)),
        programs: new Map(),
      });
      // Files are other sources in each commit, so their plans serve once.
      const recipe =
        opened.length > 0
          ? this.cleanUp.adopt(draft(), unload)
          : recipes.getOrInsertComputed(store, () => new Map()).getOrInsertComputed(pattern, draft);
      const loader: Loader = {
        isAfresh: isWhole,
        load: (...request) => this.load(recipe, ...request),
        show: (table, role, rows) => this.show(table, role, rows),
      };
      const { delta } = recipe;
      const staging = await (delta ? store.follow(delta, changes, loader) : store.recompute(changes, loader));
      if (staging) this.add(store.table, staging);
    }
  }

  private async load(
    { programs }: Recipe,
    name: string,
    table: MemoryTable,
    mode: LoadMode,
    plan: (context: PlanContext) => Branch,
  ): Promise<StagedTable> {
    const { activity } = this;
    const pressure = new MemoryPressure(activity);
    const kept = programs.getOrInsertComputed(name, () => new KeptWrite());
    for (;;) {
      if (pressure.replans) kept.forget();
      const prepared = kept.current(() => {
        const planning = new Planning(activity.engine.settings.values, activity.engine.budget);
        planning.spilling = pressure.policyFor({ plan: planning, files: [] });
        return activity.plan(() =>
          prepareWrite({ kind: 'write', table, mode, branch: plan(planning), counts: 'written' }, planning),
        );
      });
      const run = activity.startRun(prepared.program, []);
      pressure.watch(run, prepared.largestPlain);
      try {
        await run.execute();
        return this.hold(prepared.load.stage(run));
      } catch (error) {
        if (!(await pressure.relieve(error))) throw error;
      }
    }
  }

  private show(table: MemoryTable, role: Role, rows: StoredTable): TableSource {
    const slot = slotOf(table, role);
    slot.shown = rows;
    this.cleanUp.defer(() => {
      slot.shown = undefined;
    });
    return slot;
  }

  /** The statement that failed has no place to point at, and may not even name the view. */
  private blame(view: MaterializedView, error: unknown): never {
    this.activity.throwIfCancelled();
    if (!(error instanceof MorselError)) throw error;
    const message = `In materialized view "${this.activity.engine.catalog.nameOf(view)}": ${error.message}`;
    throw new MorselError(error.code, message, { detail: error.detail, cause: error.cause });
  }
}
