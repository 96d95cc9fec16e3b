import type { Expression } from './ast.ts';
import { ExpressionPrinter, type WindowCompleter } from './print/expression.ts';

/**
 * The name that DuckDB 2.0 gives a select item with no alias. The indexes of the literals that it spells are added to
 * `usedLiterals`: a cached program's names are right only while those keep their values.
 */
export function columnName(
  expression: Expression,
  usedLiterals?: Set<number>,
  completeWindow?: WindowCompleter,
): string {
  if (expression.kind === 'column') return expression.parts[expression.parts.length - 1];
  return new ExpressionPrinter(usedLiterals, completeWindow).print(expression);
}
