import type { Identifier, Node, QualifiedName, TypeName } from '../ast.ts';
import type { Expression } from './expressions.ts';
import type { NamedTable, Query, TableReference, WithClause } from './queries.ts';

export type Statement = StatementBody & {
  /**
   * The indexes of the literals, anywhere in the text, whose values went into something other than a literal node: a
   * file name, a type's precision, an alias. A cached program holds only while these keep their values.
   */
  readonly bakedLiterals: ReadonlySet<number>;
};

export type StatementBody =
  | Query
  | CreateTable
  | CreateExternalTable
  | CreateView
  | CreateSchema
  | CreateIndex
  | CreateMacro
  | AlterTable
  | Drop
  | Refresh
  | Attach
  | Detach
  | Use
  | Insert
  | Update
  | Delete
  | SetStatement
  | Pragma
  | Show
  | Describe
  | Explain
  | Copy;

/** What CREATE does where the name is taken: plain, IF NOT EXISTS, or OR REPLACE. */
export type OnExisting = 'error' | 'ignore' | 'replace';

export interface CreateTable extends Node {
  readonly kind: 'createTable';
  readonly name: QualifiedName;
  readonly onExisting: OnExisting;
  readonly temporary: boolean;
  /** Empty for CREATE TABLE AS. */
  readonly columns: readonly ColumnDefinition[];
  /** Every PRIMARY KEY and UNIQUE, whether written on a column or on the table. */
  readonly keys: readonly KeyConstraint[];
  /** Every CHECK, likewise. */
  readonly checks?: readonly Expression[] | undefined;
  readonly query: Query | undefined;
  /** The names in `CREATE TABLE t (a, b) AS ...`. */
  readonly aliases: readonly string[];
}

export interface CreateExternalTable extends Node {
  readonly kind: 'createExternalTable';
  readonly name: QualifiedName;
  readonly onExisting: OnExisting;
  readonly temporary: boolean;
  /** Empty where the files decide. */
  readonly columns: readonly ExternalColumn[];
  readonly partitions: readonly ExternalColumn[];
  /** What follows STORED AS, in lower case. */
  readonly format: string | undefined;
  readonly location: Expression;
  readonly options: readonly Option[];
}

export interface ExternalColumn extends Node {
  readonly name: string;
  /** Only a partition may go without. */
  readonly type: TypeName | undefined;
}

export interface ColumnDefinition extends Node {
  readonly name: string;
  readonly type: TypeName;
  readonly notNull: boolean;
  readonly default: Expression | undefined;
}

export interface KeyConstraint extends Node {
  readonly primary: boolean;
  readonly columns: readonly Identifier[];
}

export interface CreateView extends Node {
  readonly kind: 'createView';
  readonly name: QualifiedName;
  readonly onExisting: OnExisting;
  readonly temporary: boolean;
  readonly materialized: boolean;
  readonly aliases: readonly string[];
  readonly query: Query;
  /** The query as it was written. */
  readonly text: string;
}

export interface CreateSchema extends Node {
  readonly kind: 'createSchema';
  readonly name: QualifiedName;
  readonly onExisting: OnExisting;
}

export interface CreateIndex extends Node {
  readonly kind: 'createIndex';
  readonly name: string;
  readonly onExisting: OnExisting;
  readonly unique: boolean;
  readonly table: QualifiedName;
  readonly keys: readonly Expression[];
}

export interface Macro {
  readonly name: string;
  readonly parameters: readonly { readonly name: string; readonly default?: Expression | undefined }[];
  /** A query for a table macro. */
  readonly body: Expression | Query;
}

export interface CreateMacro extends Node, Macro {
  readonly kind: 'createMacro';
  readonly onExisting: OnExisting;
}

export interface AlterTable extends Node {
  readonly kind: 'alterTable';
  readonly name: QualifiedName;
  readonly ifExists: boolean;
  readonly action: AlterAction;
}

/** `optional` is IF EXISTS or IF NOT EXISTS. */
export type AlterAction =
  | { readonly kind: 'rename'; readonly to: string }
  | { readonly kind: 'addColumn'; readonly definition: ColumnDefinition; readonly optional: boolean }
  | ({ readonly column: Identifier } & (
      | { readonly kind: 'dropColumn'; readonly optional: boolean }
      | { readonly kind: 'renameColumn'; readonly to: string }
      | { readonly kind: 'setType'; readonly type: TypeName; readonly using: Expression | undefined }
      | { readonly kind: 'setDefault'; readonly value: Expression | undefined }
      | { readonly kind: 'setNotNull'; readonly notNull: boolean }
    ));

export interface Drop extends Node {
  readonly kind: 'drop';
  readonly object: 'table' | 'view' | 'materializedView' | 'schema' | 'index' | 'macro';
  readonly names: readonly QualifiedName[];
  readonly ifExists: boolean;
  readonly cascade: boolean;
}

/** `REFRESH [MATERIALIZED VIEW] name`. */
export interface Refresh extends Node {
  readonly kind: 'refresh';
  readonly name: QualifiedName;
}

/** `ATTACH ':memory:' AS name`. */
export interface Attach extends Node {
  readonly kind: 'attach';
  readonly name: string;
  readonly onExisting: OnExisting;
}

export interface Detach extends Node {
  readonly kind: 'detach';
  readonly name: string;
  readonly ifExists: boolean;
}

export interface Use extends Node {
  readonly kind: 'use';
  readonly name: QualifiedName;
}

export interface Insert extends Node {
  readonly kind: 'insert';
  readonly with: WithClause | undefined;
  readonly table: QualifiedName;
  readonly columns: readonly Identifier[];
  readonly byName: boolean;
  /** Undefined for DEFAULT VALUES. */
  readonly query: Query | undefined;
  readonly onConflict?: OnConflict | undefined;
}

/** ON CONFLICT, INSERT OR IGNORE and INSERT OR REPLACE. */
export interface OnConflict extends Node {
  /** The columns of the key that is meant, or none for any key. */
  readonly columns: readonly Identifier[];
  /** `replace` sets every column that the rows give. */
  readonly action: 'nothing' | 'replace' | Update['assignments'];
  readonly where: Expression | undefined;
}

export interface Update extends Node {
  readonly kind: 'update';
  readonly with: WithClause | undefined;
  readonly table: NamedTable;
  readonly assignments: readonly { readonly column: Identifier; readonly value: Expression }[];
  readonly from: readonly TableReference[];
  readonly where: Expression | undefined;
}

/** TRUNCATE comes as a DELETE of every row. */
export interface Delete extends Node {
  readonly kind: 'delete';
  readonly with: WithClause | undefined;
  readonly table: NamedTable;
  readonly using: readonly TableReference[];
  readonly where: Expression | undefined;
}

/** SET, RESET and `PRAGMA name = value`. A bare word as the value comes as a string literal. */
export interface SetStatement extends Node {
  readonly kind: 'set';
  readonly name: string;
  /** Undefined for RESET and `SET name TO DEFAULT`. */
  readonly value: Expression | undefined;
}

/** `PRAGMA name` or `PRAGMA name(argument, ...)`. */
export interface Pragma extends Node {
  readonly kind: 'pragma';
  readonly name: string;
  readonly arguments: readonly Expression[];
}

export interface Show extends Node {
  readonly kind: 'show';
  readonly subject: 'tables' | 'allTables' | 'databases' | 'schemas';
  /** `SHOW TABLES FROM name`. */
  readonly from: QualifiedName | undefined;
}

/** DESCRIBE, and SHOW of a table or a query. */
export interface Describe extends Node {
  readonly kind: 'describe';
  readonly target: Query | QualifiedName;
}

export interface Explain extends Node {
  readonly kind: 'explain';
  readonly analyze: boolean;
  /** Every option but ANALYZE. */
  readonly options: readonly Option[];
  readonly statement: StatementBody;
}

export interface Copy extends Node {
  readonly kind: 'copy';
  readonly direction: 'to' | 'from';
  /** A query only where the direction is `to`. */
  readonly target: Query | QualifiedName;
  readonly columns: readonly Identifier[];
  /** A string literal or a parameter. */
  readonly path: Expression;
  readonly options: readonly Option[];
}

/** A missing value comes as TRUE, a bare word as a string literal, and `(a, b)` as a `list_value` call. */
export interface Option extends Node {
  readonly name: string;
  readonly value: Expression;
}
