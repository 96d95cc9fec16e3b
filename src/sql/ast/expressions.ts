import type { Identifier, Node, QualifiedName, TypeName } from '../ast.ts';
import type { Query } from './queries.ts';

export type Expression =
  | LiteralExpression
  | ConstantExpression
  | ParameterExpression
  | ColumnExpression
  | StarExpression
  | ColumnsExpression
  | LambdaExpression
  | DefaultExpression
  | CallExpression
  | LogicalExpression
  | NotExpression
  | ComparisonExpression
  | IsExpression
  | BetweenExpression
  | InExpression
  | QuantifiedExpression
  | CaseExpression
  | CastExpression
  | SubqueryExpression;

/** `decimal` has a point, and `float` has an exponent. */
export type LiteralType = 'string' | 'integer' | 'decimal' | 'float';

export interface Literal {
  readonly type: LiteralType;
  /** A string's decoded text, or a number's exact text without underscores. `-1` is a call of `-` on `1`. */
  readonly value: string;
}

export interface LiteralExpression extends Node, Literal {
  readonly kind: 'literal';
  /** Its place in the fingerprint's literals. Undefined where a word stood for it, as in `EXTRACT(year FROM d)`. */
  readonly index: number | undefined;
}

export interface ConstantExpression extends Node {
  readonly kind: 'constant';
  readonly value: boolean | null;
}

export interface ParameterExpression extends Node {
  readonly kind: 'parameter';
  /** A position from 1 for `$1` and `?` (counted over the whole text), or the name in `$name`. */
  readonly id: number | string;
}

/**
 * A dotted name, whose last parts may be struct fields. `current_date`, `current_timestamp` and the like come as
 * columns too, since a real column of that name comes first.
 */
export interface ColumnExpression extends Node {
  readonly kind: 'column';
  readonly parts: readonly string[];
}

/** `*` or `t.*`. `count(*)` is a call of `count_star` instead. */
export interface StarExpression extends Node {
  readonly kind: 'star';
  readonly qualifier: readonly string[];
  readonly exclude: readonly QualifiedName[];
  readonly replace: readonly { readonly column: Identifier; readonly expression: Expression }[];
  readonly rename: readonly { readonly column: QualifiedName; readonly name: string }[];
}

/** `COLUMNS(...)`, which repeats the expression around it. `*COLUMNS(...)` repeats only itself, as arguments. */
export interface ColumnsExpression extends Node {
  readonly kind: 'columns';
  /** A star, a regular expression, a list of names, or a lambda that tests a name. */
  readonly source: Expression;
  readonly unpacked: boolean;
}

/** `lambda x: ...` or `x -> ...`. A list comprehension comes as a call of `list_apply`. */
export interface LambdaExpression extends Node {
  readonly kind: 'lambda';
  readonly parameters: readonly string[];
  readonly body: Expression;
}

/** DEFAULT, as a whole value in VALUES or in the SET of an UPDATE. */
export interface DefaultExpression extends Node {
  readonly kind: 'default';
}

/**
 * A function, an operator, or syntax that only spells a function:
 *
 * | Written | `name` |
 * | --- | --- |
 * | `+ - * / // % ** ^ \|\| & \| << >> ~ ^@ && @> <@` | the symbol, with one or two arguments |
 * | `[NOT] LIKE`, `[NOT] ILIKE`, `GLOB` | `~~`, `!~~`, `~~*`, `!~~*`, `~~~` |
 * | with ESCAPE | `like_escape`, `ilike_escape`, inside a `not` where negated |
 * | `SIMILAR TO`, `a ~ b`, `@a` | `regexp_full_match`, `regexp_matches`, `abs` |
 * | `->`, `->>` | `json_extract`, `json_extract_string` |
 * | `x[i]`, `x[a:b]`, `(x).f` | `array_extract`, `array_slice` (missing bounds are 1 and -1), `struct_extract` |
 * | `[a, b]`, `{k: v}`, `MAP {k: v}`, `(a, b)` | `list_value`, `struct_pack` (named arguments), `map`, `row` |
 * | EXTRACT, POSITION, SUBSTRING, TRIM | `date_part`, `position` (text first), `substring`, `[l\|r]trim` |
 * | `x AT TIME ZONE z`, `INTERVAL n DAY` | `timezone(z, x)`, `to_days(...)` and its like |
 * | `percentile_cont(p) WITHIN GROUP (ORDER BY x)` | `quantile_cont(x, p)`; likewise `quantile_disc` and `mode` |
 *
 * COALESCE, IFNULL, NULLIF, IF, GROUPING and UNNEST are calls under their own names.
 */
export interface CallExpression extends Node {
  readonly kind: 'call';
  readonly name: string;
  readonly arguments: readonly Expression[];
  /** `name => value` and `name := value`. */
  readonly named: readonly NamedArgument[];
  /** How it was written, which matters only to the name of its column. */
  readonly spelling: CallSpelling;
  readonly distinct?: boolean | undefined;
  /** `withinGroup` keeps the ORDER BY here too, for its direction, beside the argument that it became. */
  readonly orderBy?: readonly OrderItem[] | undefined;
  readonly filter?: Expression | undefined;
  readonly nulls?: 'ignore' | 'respect' | undefined;
  readonly over?: WindowSpecification | undefined;
}

export type CallSpelling = 'function' | 'method' | 'operator' | 'subscript' | 'field' | 'special' | 'withinGroup';

export interface NamedArgument extends Node {
  readonly name: string;
  readonly value: Expression;
}

export interface OrderItem extends Node {
  readonly expression: Expression;
  readonly direction: 'asc' | 'desc' | undefined;
  readonly nulls: 'first' | 'last' | undefined;
}

export interface WindowSpecification extends Node {
  /** The window of the WINDOW clause that this one is (`OVER w`) or extends (`OVER (w ORDER BY x)`). */
  readonly base: Identifier | undefined;
  readonly partitionBy: readonly Expression[];
  readonly orderBy: readonly OrderItem[];
  readonly frame: WindowFrame | undefined;
}

export interface WindowFrame extends Node {
  readonly unit: 'rows' | 'range' | 'groups';
  readonly start: FrameBound;
  readonly end: FrameBound;
  readonly exclude: 'noOthers' | 'currentRow' | 'group' | 'ties';
}

export type FrameBound =
  | { readonly kind: 'unboundedPreceding' | 'currentRow' | 'unboundedFollowing' }
  | { readonly kind: 'preceding' | 'following'; readonly offset: Expression };

export interface LogicalExpression extends Node {
  readonly kind: 'and' | 'or';
  readonly operands: readonly Expression[];
}

export interface NotExpression extends Node {
  readonly kind: 'not';
  readonly operand: Expression;
}

export type ComparisonOperator = '=' | '<>' | '<' | '<=' | '>' | '>=';

export interface ComparisonExpression extends Node {
  readonly kind: 'comparison';
  readonly operator: ComparisonOperator | 'is distinct from' | 'is not distinct from';
  readonly left: Expression;
  readonly right: Expression;
}

/** `IS [NOT] NULL`, `TRUE` or `FALSE`. UNKNOWN is NULL. */
export interface IsExpression extends Node {
  readonly kind: 'is';
  readonly operand: Expression;
  readonly value: boolean | null;
  readonly negated: boolean;
}

export interface BetweenExpression extends Node {
  readonly kind: 'between';
  readonly operand: Expression;
  readonly low: Expression;
  readonly high: Expression;
  readonly negated: boolean;
}

/** `x IN (a, b)`. `x IN (subquery)` is `x = ANY`, and `x IN list` without parentheses is `contains(list, x)`. */
export interface InExpression extends Node {
  readonly kind: 'in';
  readonly operand: Expression;
  readonly items: readonly Expression[];
  readonly negated: boolean;
}

/** `x > ALL (subquery)` or `x = ANY (list)`. `x NOT IN (subquery)` is a `not` around `x = ANY`. */
export interface QuantifiedExpression extends Node {
  readonly kind: 'quantified';
  readonly operand: Expression;
  readonly operator: ComparisonOperator;
  readonly quantifier: 'any' | 'all';
  readonly source: Query | Expression;
}

export interface CaseExpression extends Node {
  readonly kind: 'case';
  readonly operand: Expression | undefined;
  readonly arms: readonly { readonly when: Expression; readonly result: Expression }[];
  readonly otherwise: Expression | undefined;
}

/** CAST, TRY_CAST, `x::T`, and typed literals such as `DATE '2024-01-01'` and `INTERVAL '1 day'`. */
export interface CastExpression extends Node {
  readonly kind: 'cast';
  readonly operand: Expression;
  readonly type: TypeName;
  readonly isTry: boolean;
}

/** `(query)`, `EXISTS (query)` or `ARRAY(query)`. */
export interface SubqueryExpression extends Node {
  readonly kind: 'subquery';
  readonly form: 'scalar' | 'exists' | 'array';
  readonly query: Query;
}
