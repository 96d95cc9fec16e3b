import type { Identifier, Node, QualifiedName } from '../ast.ts';
import type { Expression, NamedArgument, OrderItem, WindowSpecification } from './expressions.ts';

export interface Query extends Node {
  readonly kind: 'query';
  readonly with: WithClause | undefined;
  readonly body: QueryBody;
  /** `ORDER BY ALL` is one item whose expression is a bare star. */
  readonly orderBy: readonly OrderItem[];
  /** LIMIT or FETCH FIRST. */
  readonly limit: Expression | undefined;
  readonly offset: Expression | undefined;
}

/** A body is itself a query only where parentheses hold clauses that cannot merge with those outside them. */
export type QueryBody = Select | Values | SetOperation | Query;

export interface WithClause extends Node {
  readonly recursive: boolean;
  readonly tables: readonly CommonTable[];
}

export interface CommonTable extends Node {
  readonly name: string;
  readonly columns: readonly string[];
  readonly materialized: boolean | undefined;
  readonly query: Query;
}

/** `FROM t` and `TABLE t` come as `SELECT * FROM t`. */
export interface Select extends Node {
  readonly kind: 'select';
  readonly distinct: boolean;
  readonly distinctOn: readonly Expression[];
  readonly items: readonly SelectItem[];
  /** The comma-separated entries; none where there is no FROM. */
  readonly from: readonly TableReference[];
  readonly where: Expression | undefined;
  readonly groupBy: readonly GroupingElement[] | 'all' | undefined;
  readonly having: Expression | undefined;
  readonly windows: readonly NamedWindow[];
  readonly qualify: Expression | undefined;
  readonly sample?: Sample | undefined;
  /** Set where it may hold a COLUMNS expression. */
  readonly hasColumns?: boolean | undefined;
}

export interface SelectItem extends Node {
  readonly expression: Expression;
  readonly alias: string | undefined;
}

export interface NamedWindow extends Node {
  readonly name: string;
  readonly window: WindowSpecification;
}

export type GroupingElement = GroupingList | GroupingCombination;

/** `a`, `(a, b)` or `()`: keys that are grouped together. */
export interface GroupingList extends Node {
  readonly kind: 'keys';
  readonly keys: readonly Expression[];
}

export type GroupingCombination =
  | (Node & { readonly kind: 'rollup' | 'cube'; readonly elements: readonly GroupingList[] })
  | (Node & { readonly kind: 'groupingSets'; readonly elements: readonly GroupingElement[] });

/** Every row has the same number of values. */
export interface Values extends Node {
  readonly kind: 'values';
  readonly rows: readonly (readonly Expression[])[];
}

/** Two or more operands, combined from left to right. */
export interface SetOperation extends Node {
  readonly kind: 'setOperation';
  readonly operator: 'union' | 'intersect' | 'except';
  readonly all: boolean;
  readonly byName: boolean;
  readonly operands: readonly Query[];
}

export type TableReference =
  NamedTable | FileTable | FunctionTable | DerivedTable | Join | SampledTable | Pivot | Unpivot | Description;

export interface TableAlias extends Node {
  readonly name: string;
  readonly columns: readonly string[];
}

export interface NamedTable extends Node {
  readonly kind: 'table';
  readonly name: QualifiedName;
  readonly alias: TableAlias | undefined;
}

/** `FROM 'trips.parquet'`. */
export interface FileTable extends Node {
  readonly kind: 'file';
  readonly path: string;
  readonly alias: TableAlias | undefined;
}

export interface FunctionTable extends Node {
  readonly kind: 'function';
  readonly name: string;
  readonly arguments: readonly Expression[];
  /** `name => value`, `name := value` and `name = value`. */
  readonly named: readonly NamedArgument[];
  readonly lateral: boolean;
  readonly withOrdinality: boolean;
  readonly alias: TableAlias | undefined;
}

/** A subquery in FROM. `(a JOIN b) AS c` comes as `(SELECT * FROM a JOIN b) AS c`. */
export interface DerivedTable extends Node {
  readonly kind: 'derived';
  readonly query: Query;
  readonly lateral: boolean;
  readonly alias: TableAlias | undefined;
}

export interface Join extends Node {
  readonly kind: 'join';
  readonly type: 'inner' | 'left' | 'right' | 'full' | 'cross' | 'semi' | 'anti';
  readonly asof: boolean;
  readonly left: TableReference;
  readonly right: TableReference;
  /** Undefined only for a cross join. */
  readonly condition: JoinCondition | undefined;
}

export type JoinCondition =
  | { readonly kind: 'on'; readonly expression: Expression }
  | { readonly kind: 'using'; readonly columns: readonly Identifier[] }
  | { readonly kind: 'natural' };

export interface Sample extends Node {
  readonly size: Expression;
  readonly unit: 'rows' | 'percent';
}

export interface SampledTable extends Node {
  readonly kind: 'sampled';
  readonly table: TableReference;
  readonly sample: Sample;
}

/** The PIVOT statement comes as `SELECT *` from one of these, and so do UNPIVOT and SUMMARIZE. */
export interface Pivot extends Node {
  readonly kind: 'pivot';
  readonly table: TableReference;
  readonly on: readonly PivotKey[];
  readonly using: readonly SelectItem[];
  /** Undefined for all columns that `on` and `using` do not read. */
  readonly groupBy: readonly Expression[] | undefined;
  readonly alias: TableAlias | undefined;
}

export interface PivotKey {
  readonly key: Expression;
  /** Undefined for all values that the key has. */
  readonly values: readonly SelectItem[] | undefined;
}

export interface Unpivot extends Node {
  readonly kind: 'unpivot';
  readonly table: TableReference;
  readonly on: readonly SelectItem[];
  /** What the two new columns are called. */
  readonly name: string;
  readonly value: string;
  readonly includeNulls: boolean;
  readonly alias: TableAlias | undefined;
}

/** SUMMARIZE, or DESCRIBE inside a query. */
export interface Description extends Node {
  readonly kind: 'description';
  readonly form: 'describe' | 'summarize';
  readonly target: Query | QualifiedName;
}
