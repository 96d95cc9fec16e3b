/**
 * The syntax tree. Identifiers keep the case that they were written in, except for the names of functions, types,
 * options and settings, which are in lower case.
 *
 * Nesting is bounded by the parser. Chains are not: `a + b + c`, `x::t::u`, `t JOIN u JOIN v` and a run of differing
 * set operations lean left, and are as deep as they are long.
 */
import type { Span } from '../errors.ts';

export type * from './ast/expressions.ts';
export type * from './ast/queries.ts';
export type * from './ast/statements.ts';

export interface Node {
  readonly span: Span;
}

/** `[[catalog.]schema.]name`, with the object's own name last. */
export interface QualifiedName extends Node {
  readonly parts: readonly string[];
}

export interface Identifier extends Node {
  readonly name: string;
}

/**
 * Names of several words have one spelling: `double`, `varchar`, `timestamptz`, `timetz`. `T[]` is `list` with one
 * child, `T[3]` is `array` with one child and one argument, `MAP(K, V)` is `map` with two children, and
 * `STRUCT(a T)` is `struct` with named children. Every other name is as written, and may not exist.
 */
export interface TypeName extends Node {
  readonly name: string;
  /** A name of one word in the case that it was written in, which matters only to the name of a column. */
  readonly written?: string | undefined;
  /** Precision, scale or length. */
  readonly arguments: readonly number[];
  readonly children: readonly { readonly name: string | undefined; readonly type: TypeName }[];
}
