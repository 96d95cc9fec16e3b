import { isAbsolute } from 'node:path';
import type { FileRequest } from '../catalog/relation.ts';
import { reference } from '../plan/expression.ts';
import type { Branch, Plan, PlanContext, PlanOf } from '../plan/logical.ts';
import {
  expressionsOf,
  mapBranch,
  mapChildren,
  mapExpressions,
  rewriteExpression,
  rewriteWithSubqueries,
  subqueriesIn,
} from '../plan/transform.ts';
import { project } from '../plan/transform-build.ts';
import { copyBranch } from '../plan/transform-copy.ts';
import { isUrl } from '../sources/files/urls.ts';
import { MemoryTable } from '../sources/memory-table.ts';
import type { TableSource } from '../sources/table-source.ts';
import type { Field } from '../types/sql-type.ts';
import { deferWaitingCalls, keepAnswers, type StoreMaker } from './answers.ts';
import { nodesIn, readsClock, sourcesIn, varies } from './delta.ts';
import { canKeepGroups, GroupStore } from './group-store.ts';
import { RowStore } from './row-store.ts';
import { type Store, scanOf, storeOf } from './store.ts';
import { describeUpkeep, followsAdded } from './upkeep.ts';

/** The plans of views outlive their statements and are copied into others, so their ids lie above any statement's. */
let lastId = 2 ** 29;

const lasting = (context: PlanContext): PlanContext => ({
  settings: context.settings,
  run: (branch) => context.run(branch),
  newId: () => ++lastId,
  newColumn: (name, type) => ({ id: ++lastId, name, type }),
});

/** Spans point into the text that made the view, which later statements do not have. */
const withoutSpans = (node: Plan): Plan =>
  mapExpressions(node, (expression) => rewriteExpression(expression, (part) => ({ ...part, span: undefined })));

/** Writes out a CTE that is read once, so that changes can pass through it. */
function inlined(share: Plan): Plan {
  if (share.kind !== 'share' || varies(share.definition.plan)) return share;
  const { id, definition, input } = share;
  const isRead = (node: Plan): node is PlanOf<'sharedScan'> => node.kind === 'sharedScan' && node.id === id;
  const nodes = nodesIn(input);
  if (nodes.filter(isRead).length !== 1 || nodes.some(({ kind }) => kind === 'recursive')) return share;
  return rewriteWithSubqueries(input, (node) => {
    if (!isRead(node)) return node;
    const sourceAt = (at: number) => reference(definition.sources[node.indexes[at]]);
    return project(
      definition.plan,
      node.columns.map((column, at) => ({ column, expression: sourceAt(at) })),
    );
  });
}

/** Whether the plan only shapes the groups of one store, which each reader can do for itself. */
function isFinishing(plan: Plan): boolean {
  if (expressionsOf(plan).flatMap(subqueriesIn).length > 0) return false;
  if (plan.kind === 'aggregate') return plan.input.kind === 'scan' && storeOf(plan.input.source) instanceof GroupStore;
  const isShaping = plan.kind === 'project' || plan.kind === 'filter' || plan.kind === 'sort' || plan.kind === 'limit';
  return isShaping && isFinishing(plan.input);
}

/** Files that a view reads. */
export interface FileInput {
  readonly request: FileRequest;
  /** The folder that the process was in when the view was made, if a path is relative. */
  readonly folder: string | undefined;
  /** The version of each file that the view holds, by location. Undefined for one that cannot be told again. */
  held: ReadonlyMap<string, string | undefined>;
}

export interface ViewDefinition {
  readonly name: string;
  readonly rows: Branch;
  readonly names: readonly string[];
  /** What each file source in the plan was opened for. */
  readonly requests: ReadonlyMap<TableSource, FileRequest>;
  /** The files that it reads by a name in the catalog. */
  readonly registered: ReadonlySet<FileRequest>;
}

/** A query whose result is kept. Each grouping that can be followed gets a store, and so does whatever is left. */
export class MaterializedView {
  readonly names: readonly string[];
  /** Each may read those before it. */
  readonly stores: Store[] = [];
  /** What it reads, its own tables aside. */
  readonly sources: ReadonlySet<TableSource>;
  readonly files = new Map<TableSource, FileInput>();
  readonly registered: ViewDefinition['registered'];
  private readonly reading: Branch;

  constructor(
    { name, rows, names, requests, registered }: ViewDefinition,
    statement: PlanContext,
    newTable: (name: string, fields: readonly Field[]) => MemoryTable,
  ) {
    const context = lasting(statement);
    const { plan: copied, sources } = copyBranch(rows, context);
    const plain = rewriteWithSubqueries(copied, (node) => inlined(withoutSpans(node)));
    const whole = deferWaitingCalls({ plan: plain, sources }, context).plan;
    this.names = names;
    this.registered = registered;
    this.sources = sourcesIn(whole);
    for (const [source, request] of requests) {
      const folder = request.paths.every((path) => isUrl(path) || isAbsolute(path)) ? undefined : process.cwd();
      if (this.sources.has(source)) this.files.set(source, { request, folder, held: new Map() });
    }

    const maker: StoreMaker = {
      context,
      stores: this.stores,
      newTable: (part, fields) =>
        newTable(
          `${part} of ${name}`,
          fields.map((field) => ({ name: field.name, type: field.type })),
        ),
    };
    const keepParts = (original: Plan): Plan => {
      // These parts use columns or rounds from outside them.
      if (original.kind === 'recursive') return original;
      if (original.kind === 'join' && original.lateral) return { ...original, left: keepParts(original.left) };
      if (original.kind === 'share') {
        // Once its answers are kept, a CTE may no longer vary.
        const share = { ...original, definition: mapBranch(original.definition, keepParts) };
        const written = inlined(share);
        return written === share ? { ...share, input: keepParts(share.input) } : keepParts(written);
      }
      const node = keepAnswers(mapChildren(original, keepParts), maker);
      if (node.kind !== 'aggregate' || !canKeepGroups(node) || !this.standsAlone(node)) return node;
      const store = new GroupStore(node, context, (fields) => maker.newTable('groups', fields));
      this.stores.push(store);
      return store.reading;
    };
    const rest = { plan: keepParts(whole), sources };
    if (isFinishing(rest.plan) && !varies(rest.plan)) {
      this.reading = rest;
    } else {
      const fields = sources.map(({ type }, at) => ({ name: names[at], type }));
      const store = new RowStore(newTable(name, fields), rest);
      this.stores.push(store);
      this.reading = scanOf(store.table, context);
    }
    for (const table of this.tables.slice(0, -1)) table.followers++;
  }

  get tables(): MemoryTable[] {
    return this.stores.map(({ table }) => table);
  }

  /** Tells the tables that it reads that it has come or gone. */
  countAsFollower(step: 1 | -1): void {
    for (const source of this.sources) if (source instanceof MemoryTable) source.followers += step;
  }

  /** Its rows, as part of a statement's plan. */
  read(context: PlanContext): Branch {
    return copyBranch(this.reading, context);
  }

  /** How it follows each of its sources, for EXPLAIN. */
  describe(name: string): string {
    return describeUpkeep(name, this.stores, this.files);
  }

  /** Whether a grouping needs nothing from around it, and has a source whose changes it can follow. */
  private standsAlone(grouping: PlanOf<'aggregate'>): boolean {
    if (nodesIn(grouping).some(({ kind }) => kind === 'sharedScan') || readsClock(grouping)) return false;
    return [...sourcesIn(grouping)].some((source) => followsAdded(grouping.input, source, this.files));
  }
}
