import type { TableSource } from '../sources/table-source.ts';
import type * as ast from '../sql/ast.ts';
import type { Field } from '../types/sql-type.ts';
import type { MaterializedView } from '../views/view.ts';

/** The value of an option of a file. A struct or a map is an object. */
export type OptionValue =
  null | boolean | number | string | readonly OptionValue[] | { readonly [key: string]: OptionValue };

export const FILE_FORMATS = ['csv', 'parquet', 'json', 'arrow'] as const;

export interface FileRequest {
  /** Undefined where the file's name decides. */
  readonly format: (typeof FILE_FORMATS)[number] | undefined;
  /** At least one path, glob or URL. */
  readonly paths: readonly string[];
  /** By their SQL names, in lower case. Whoever opens the file checks them. */
  readonly options: Readonly<Record<string, OptionValue>>;
  /** Columns to read as text, where their type would be guessed. */
  readonly textColumns?: readonly string[] | undefined;
  /** Options that count only if the files turn out to be CSV, which has no types of its own. */
  readonly csvDefaults?: Readonly<Record<string, OptionValue>> | undefined;
}

/** No two rows agree in all of these columns, unless one of them is NULL. */
export interface UniqueKey {
  readonly columns: readonly number[];
  readonly primary: boolean;
}

export interface Index {
  readonly name: string;
  /** Only a unique index has an effect. */
  readonly key: UniqueKey | undefined;
}

/** What a table's definition says beyond names and types. Columns are given by their place. */
export interface TableRules {
  readonly notNull: ReadonlySet<number>;
  readonly defaults: ReadonlyMap<number, ast.Expression>;
  /** Of the lists that were declared as arrays, such as `FLOAT[3]`. */
  readonly lengths?: ReadonlyMap<number, number> | undefined;
  readonly keys: readonly UniqueKey[];
  readonly indexes: readonly Index[];
  /** Conditions that no row may make false. */
  readonly checks?: readonly ast.Expression[] | undefined;
}

export const NO_RULES: TableRules = { notNull: new Set(), defaults: new Map(), keys: [], indexes: [] };

export interface Table {
  readonly kind: 'table';
  readonly name: string;
  /** Only a memory table can be written. */
  readonly source: TableSource;
  readonly rules?: TableRules | undefined;
}

/** A file that is opened anew for each query. */
export interface RegisteredFile {
  readonly kind: 'file';
  readonly name: string;
  readonly file: FileRequest;
  /** Those that an external table declares. */
  readonly columns?: readonly Field[] | undefined;
}

export interface View {
  readonly kind: 'view';
  readonly name: string;
  readonly query: ast.Query;
  readonly aliases: readonly string[];
  readonly text: string;
  /** Set where its rows are kept. */
  readonly materialized?: MaterializedView | undefined;
}

export type Relation = Table | RegisteredFile | View;
