import { MorselError, type Span } from '../errors.ts';
import type { Expression, Node, Query } from './ast.ts';
import { Cursor } from './grammar/cursor.ts';
import { parseExpression } from './grammar/expression.ts';

/** In objects and arrays. A chain of operators is as deep as it is long. */
const MAX_DEPTH = 2000;

/** What to put in a node's place, or undefined to go on into its parts. Other kinds of node pass through it too. */
type Change = (node: Expression | Query) => Expression | Query | undefined;

/** A copy of a tree, with some of its expressions replaced. With `span`, the rest no longer refers to its own text. */
export function rewrite<Tree extends Node>(tree: Tree, change: Change, span?: Span): Tree {
  const visit = (value: unknown, depth: number): unknown => {
    if (typeof value !== 'object' || value === null) return value;
    if (depth > MAX_DEPTH) {
      const message = 'This expression has too long a chain of operators. Split it into steps.';
      throw new MorselError('LIMIT', message, { span: span ?? tree.span });
    }
    if (Array.isArray(value)) return value.map((item) => visit(item, depth + 1));
    const changed = 'kind' in value ? change(value as Expression) : undefined;
    if (changed) return changed;
    const entries = Object.entries(value).map(([key, part]) => {
      if (key === 'span') return [key, span ?? part];
      return [key, key === 'index' && span ? undefined : visit(part, depth + 1)];
    });
    return Object.fromEntries(entries);
  };
  return visit(tree, 0) as Tree;
}

/** An expression of the engine's own, which stands for some stretch of the user's text. */
export const template = (sql: string, span: Span): Expression =>
  rewrite(parseExpression(new Cursor(sql)), () => undefined, span);
