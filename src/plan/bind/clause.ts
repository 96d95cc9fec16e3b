import type { Schema } from '../../catalog/catalog.ts';
import type { View } from '../../catalog/relation.ts';
import { MorselError, type Span } from '../../errors.ts';
import type * as ast from '../../sql/ast.ts';
import type { Expression } from '../expression.ts';
import type { Binder } from './binder.ts';
import type { CommonTable } from './common-tables.ts';
import type { Grouping } from './grouping.ts';
import { Scope } from './scope.ts';
import type { SelectList } from './select-list.ts';
import type { Unnests } from './unnest.ts';
import type { Windows } from './windows.ts';

/** What a query can see beyond its own FROM clause. */
export interface Environment {
  readonly binder: Binder;
  /** The clause of the enclosing query that holds this one. */
  readonly outer?: Clause | undefined;
  /** The innermost table of a WITH clause, which leads to the others. */
  readonly commonTable?: CommonTable | undefined;
  /** Set while binding syntax from the catalog, whose spans and literals are of another text: where it is used. */
  readonly origin?: Span | undefined;
  /** Set where the names of the query's columns go nowhere, so that the literals in them may change. */
  readonly namesUnseen?: boolean | undefined;
  /** The views that are being read, and the schema of the innermost. */
  readonly views?: readonly View[] | undefined;
  readonly home?: Schema | undefined;
}

/** The aliases of the first `count` items of a select list. */
export interface Aliases {
  readonly list: SelectList;
  readonly count: number;
  /** In HAVING, an alias hides a column that is not grouped. */
  readonly hideUngrouped?: boolean | undefined;
}

/** Where an expression stands. Aggregates, windows, UNNEST and aliases are allowed where their collector is present. */
export interface Clause {
  readonly environment: Environment;
  readonly scope: Scope;
  /** Ends the sentence "... is not allowed in". */
  readonly place: string;
  readonly aliases?: Aliases | undefined;
  /** The parameters of the lambdas around the expression, by their folded names. */
  readonly variables?: ReadonlyMap<string, Expression> | undefined;
  readonly grouping?: Grouping | undefined;
  readonly windows?: Windows | undefined;
  readonly unnests?: Unnests | undefined;
}

/** A clause with no columns of its own. */
export const bareClause = (environment: Environment, place: string): Clause => ({
  environment,
  place,
  scope: new Scope([]),
});

export const binderOf = (clause: Clause): Binder => clause.environment.binder;

/** The place in the statement's own text that a node stands for. */
export const spanOf = (clause: Clause, node: ast.Node): Span => clause.environment.origin ?? node.span;

export function unsupported(message: string, span?: Span): MorselError {
  return new MorselError('UNSUPPORTED', message, { span });
}

/** Gives errors that name no place this one. */
export function located<Result>(span: Span | undefined, action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    if (!(error instanceof MorselError) || error.span) throw error;
    throw new MorselError(error.code, error.message, { span, detail: error.detail });
  }
}

/** Equal for nodes that were written alike. */
export const syntaxKey = (node: ast.Node): string =>
  JSON.stringify(node, (key, value) => (key === 'span' ? undefined : value));
