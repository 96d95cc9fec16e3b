import type { Models } from '../../ai/models.ts';
import type { Datum } from '../../bytecode/program.ts';
import type { Catalog } from '../../catalog/catalog.ts';
import type { FileRequest, OptionValue } from '../../catalog/relation.ts';
import type { Settings } from '../../catalog/settings.ts';
import type { WriteRequest, WriteTarget } from '../../sinks/target.ts';
import type { MemoryTable, MemoryTableOptions } from '../../sources/memory-table.ts';
import type { TableSource } from '../../sources/table-source.ts';
import type { Field, SqlType } from '../../types/sql-type.ts';
import type { MaterializedView } from '../../views/view.ts';
import type { Branch, PlanContext } from '../logical.ts';

export interface TypedValue {
  readonly type: SqlType;
  readonly value: Datum;
  /** For a NULL that stands in for a parameter: hears of each type that the statement casts it to. */
  readonly onCast?: (type: SqlType) => void;
}

/** A position from 1, or a name. */
export type ParameterId = number | string;

/** Confines a statement to a query of what the catalog holds: no writes, other files, settings or calls out of the engine. */
export interface Confinement {
  /** Set once binding has run a query, after which its errors may quote values. */
  hasReadRows: boolean;
}

export interface BindContext {
  readonly catalog: Catalog;
  readonly settings: Settings;
  readonly models?: Models | undefined;
  readonly confinement?: Confinement | undefined;
  readonly plan: PlanContext;
  /** The literals, by their index in the fingerprint, that may have another value in the next run. */
  readonly openLiterals: ReadonlySet<number>;
  /** Makes a query a COPY. */
  readonly into?: WriteRequest | undefined;
  /** Undefined if the caller gave no such parameter. */
  parameter(id: ParameterId): TypedValue | undefined;
  /** Asked once for each different request. */
  openFile(request: FileRequest): Promise<TableSource>;
  /** Runs a query that the plan depends on, which is then good for this run alone. Its columns are VARCHAR. */
  probe(query: BoundQuery, parameters: readonly Datum[]): Promise<(string | null)[][]>;
  /** Called where the statement stands for whatever columns there are, as with a star. */
  listsColumns?(): void;
  /** Called now and then during long work. */
  readonly throwIfCancelled?: () => void;
  /** An empty table, which is not in the catalog yet. */
  newTable(name: string, columns: readonly Field[], options?: MemoryTableOptions): MemoryTable;
}

/** Where one of a run's parameters comes from. */
export type ParameterSlot = {
  readonly type: SqlType;
  /** The plan holds only for values that pass these. */
  readonly conditions: ((value: Datum) => boolean)[];
} & (
  | { readonly kind: 'literal'; readonly index: number; readonly negated: boolean }
  | { readonly kind: 'parameter'; readonly id: ParameterId }
);

export interface BoundQuery {
  readonly kind: 'query';
  readonly branch: Branch;
  readonly names: readonly string[];
}

/** Its plan fails where a constraint is broken, so the table must change only once the plan has run to its end. */
export interface BoundWrite {
  readonly kind: 'write';
  readonly table: MemoryTable;
  readonly mode: 'append' | 'replace';
  /** One source for each of the table's columns, of its type. */
  readonly branch: Branch;
  /**
   * What the statement's `Count` is: the rows of the branch, the rows that the table loses, or the rows in which one
   * more source, a BOOLEAN that is never NULL and is not stored, is true.
   */
  readonly counts: 'written' | 'removed' | 'marked';
  /** For `replace`, where they can be computed apart: the rows that the table loses and then, if any, those it gains. */
  readonly changedRows?: readonly Branch[] | undefined;
  /** For a new table: enters it in the catalog, once it has its rows. */
  readonly publish?: (() => void) | undefined;
}

/** COPY ... TO. */
export interface BoundCopy {
  readonly kind: 'copy';
  readonly target: WriteTarget;
  /** The stored columns, and then those that partition them. */
  readonly branch: Branch;
}

export interface BoundUpkeep {
  readonly action: 'fill' | 'refresh';
  readonly view: MaterializedView;
}

/** A change of the catalog or of a setting. */
export interface BoundChange {
  readonly kind: 'change';
  /** A query with no rows, to run first: it fails where the change is not allowed. */
  readonly check?: Branch | undefined;
  /** Work on a materialized view, to do first. */
  readonly upkeep?: BoundUpkeep | undefined;
  apply(): void;
}

export interface BoundExplain {
  readonly kind: 'explain';
  readonly analyze: boolean;
  readonly options: Readonly<Record<string, OptionValue>>;
  readonly statement: BoundQuery | BoundWrite | BoundCopy;
  /** How each materialized view that the statement reads is kept up to date. */
  readonly upkeep: readonly string[];
}

export type BoundBody = BoundQuery | BoundWrite | BoundCopy | BoundChange | BoundExplain;

export type BoundStatement = BoundBody & {
  /** A `parameter` expression's index points into these. */
  readonly slots: readonly ParameterSlot[];
  /** The plan holds only while these open literals and parameters keep their values, as do all other literals. */
  readonly pinnedLiterals: ReadonlySet<number>;
  readonly pinnedParameters: ReadonlySet<ParameterId>;
};
