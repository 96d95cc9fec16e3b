import { and, type Column, compare, type Expression, reference } from '../plan/expression.ts';
import type { Branch, Plan, PlanContext } from '../plan/logical.ts';
import { assign, cast, extend, freshColumn } from '../plan/transform-build.ts';
import { copyBranch } from '../plan/transform-copy.ts';
import type { StoredTable } from '../sources/memory-table/stored-table.ts';
import type { LoadMode, MemoryTable, StagedTable } from '../sources/memory-table.ts';
import type { TableSource } from '../sources/table-source.ts';
import { isFloating, machineType, type SqlType, VARCHAR } from '../types/sql-type.ts';
import type { Changes } from './change.ts';
import { type Delta, deltaOf, isRepeatable, readsClock, sourcesIn, varies } from './delta.ts';

/** A table as a commit will leave it and, where they are known, the rows that it gains and loses. */
export interface Staging {
  readonly staged: StagedTable;
  readonly rows?: { readonly added?: StoredTable | undefined; readonly removed?: StoredTable | undefined } | undefined;
}

/** Runs plans for a store, within one commit. */
export interface Loader {
  /** Whether the view is being made or refreshed as a whole, so that nothing that it holds may be used again. */
  readonly isAfresh: boolean;
  /** Stages the rows of a plan. Its program is kept under the name, so `plan` is seldom called. */
  load(name: string, table: MemoryTable, mode: LoadMode, plan: (context: PlanContext) => Branch): Promise<StagedTable>;
  /** Lets plans read these rows through the table's slot. */
  show(table: MemoryTable, role: 'added' | 'removed', rows: StoredTable): void;
}

/** Whether values that are equal may still differ, as the two zeros do, or 1 month and 30 days. */
export const hasTwins = (type: SqlType): boolean =>
  isFloating(type) ||
  type.id === 'INTERVAL' ||
  (machineType(type) === 'str' && type.id !== 'VARCHAR' && type.id !== 'BLOB');

/** Adds columns after the branch's own, so that two rows agree in all only if nothing tells them apart. */
export function withIdentity({ plan, sources }: Branch, context: PlanContext): Branch {
  const texts = sources
    .filter(({ type }) => hasTwins(type))
    .map((column) => assign(cast(reference(column), VARCHAR, context), 'text', context));
  return { plan: extend(plan, texts), sources: [...sources, ...texts.map(({ column }) => column)] };
}

/** Whether each of the left columns has the value of the right one in its place. */
export const alike = (left: readonly Column[], right: readonly Column[]): Expression =>
  and(left.map((column, at) => compare('is', reference(column), reference(right[at]))));

export function scanOf(source: TableSource, context: PlanContext): Branch {
  const columns = source.columns.map(({ name, type }) => context.newColumn(name, type));
  return { plan: { kind: 'scan', source, columns, indexes: [...columns.keys()] }, sources: columns };
}

export function unionOf(branches: readonly Branch[], context: PlanContext): Branch {
  if (branches.length === 1) return branches[0];
  const columns = branches[0].sources.map((column) => freshColumn(column, context));
  return { plan: { kind: 'union', columns, branches }, sources: columns };
}

/** The rows of all the terms, as copies that can stand in one plan. */
export function sumOf(terms: readonly Plan[], sources: readonly Column[], context: PlanContext): Branch {
  return unionOf(
    terms.map((plan) => copyBranch({ plan, sources }, context)),
    context,
  );
}

const stores = new WeakMap<TableSource, Store>();

/** The store that keeps this table, if one does. */
export const storeOf = (source: TableSource): Store | undefined => stores.get(source);

/** A table that follows the rows of a plan. */
export abstract class Store {
  readonly table: MemoryTable;
  readonly sources: readonly TableSource[];
  /** Whether it reads the clock, so that none of its rows outlasts a commit. */
  readonly readsClock: boolean;
  protected readonly input: Plan;
  private readonly isRepeatable: boolean;

  /** `whole` is `input` with whatever else the store computes from its rows. */
  constructor(table: MemoryTable, input: Plan, whole: Plan) {
    this.table = table;
    this.input = input;
    this.sources = [...sourcesIn(input)];
    this.readsClock = readsClock(whole);
    this.isRepeatable = isRepeatable(input) && !varies(whole);
    stores.set(table, this);
  }

  /** How it follows removed rows, for EXPLAIN. */
  abstract readonly onRemoval: string;
  /** Whether `follow` tells which rows the table gains and loses. */
  abstract readonly tellsRows: boolean;

  /** Undefined where the store must be recomputed. */
  deltaFor(changes: Changes): Delta | undefined {
    const delta = this.readsClock ? undefined : deltaOf(this.input, changes);
    // Rows are taken out by computing them once more.
    return delta && (delta.removed.length === 0 || this.isRepeatable) ? delta : undefined;
  }

  abstract recompute(changes: Changes, loader: Loader): Promise<Staging>;
  /** The delta has at least one term. Gives undefined where the table stays as it is. */
  abstract follow(delta: Delta, changes: Changes, loader: Loader): Promise<Staging | undefined>;
}
