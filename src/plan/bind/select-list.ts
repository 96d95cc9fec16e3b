import { bindError, foldName } from '../../catalog/names.ts';
import type { Span } from '../../errors.ts';
import type * as ast from '../../sql/ast.ts';
import { columnName } from '../../sql/print.ts';
import type { Expression } from '../expression.ts';
import { binderOf, type Clause } from './clause.ts';
import { bindColumn, type NamedExpression } from './columns.ts';
import { bindExpression } from './expression.ts';
import { expandStar } from './star.ts';
import { bindUnnest, isUnnest } from './unnest.ts';

export interface SelectItem {
  readonly node: ast.Expression;
  readonly alias: string | undefined;
  /** Set for a column that a star stands for. */
  readonly name?: string;
  /** How that column can be written. */
  readonly path?: readonly string[];
  readonly bound?: Expression;
}

export interface Output extends NamedExpression {
  /** `column` is the name of the column that it reads, and `text` its own SQL. */
  readonly namedBy: 'alias' | 'column' | 'text';
}

/** The items of a SELECT, with its stars written out. An alias stands for its item's syntax wherever it is used. */
export class SelectList {
  readonly items: readonly SelectItem[];
  /** For each item that GROUP BY names, its key. */
  readonly keys = new Map<number, Expression>();
  private readonly aliasIndexes = new Map<string, number[]>();

  constructor(clause: Clause, select: ast.Select) {
    this.items = select.items.flatMap(({ expression: node, alias, span }) => {
      if (node.kind !== 'star') return { node, alias };
      if (alias !== undefined) throw bindError('* cannot have an alias. Use RENAME (old AS new) after it.', span);
      return expandStar(clause, node);
    });
    if (this.items.length === 0) throw bindError('This select list has no columns left.', select.span);
    for (const [index, { alias }] of this.items.entries()) {
      if (alias === undefined) continue;
      const indexes = this.aliasIndexes.get(foldName(alias));
      if (indexes) indexes.push(index);
      else this.aliasIndexes.set(foldName(alias), [index]);
    }
  }

  /** The last of the first `count` items that has this alias. */
  findAlias(name: string, count = this.items.length): number | undefined {
    return this.aliasIndexes.get(foldName(name))?.findLast((index) => index < count);
  }

  aliasNames(): string[] {
    return this.items.flatMap(({ alias }) => alias ?? []);
  }

  bindItem(clause: Clause, index: number): Expression {
    const { node, bound } = this.items[index];
    return (clause.grouping && this.keys.get(index)) ?? bound ?? bindExpression(this.within(clause, index), node);
  }

  bindAlias(clause: Clause, index: number, span: Span): Expression {
    const { volatileCount } = binderOf(clause);
    const expression = this.bindItem(clause, index);
    if (binderOf(clause).volatileCount === volatileCount) return expression;
    const cause = `The alias "${this.items[index].alias}" would get a new value each time that it is used.`;
    throw bindError(`${cause} Compute it in a subquery.`, span);
  }

  /** The columns of the result that an item gives: one, unless it unnests a struct. */
  bindOutputs(clause: Clause, index: number): Output[] {
    const item = this.items[index];
    const { node } = item;
    if (node.kind === 'call' && isUnnest(node) && !this.keys.has(index)) {
      const values = bindUnnest(this.within(clause, index), node);
      return values.map(({ expression, name }) =>
        name === undefined ? this.named(clause, item, expression) : { expression, name, namedBy: 'column' },
      );
    }
    if (node.kind !== 'column') return [this.named(clause, item, this.bindItem(clause, index))];
    const { expression, name } = bindColumn(this.within(clause, index), node);
    return [this.named(clause, { ...item, name }, (clause.grouping && this.keys.get(index)) ?? expression)];
  }

  private named(clause: Clause, { node, alias, name }: SelectItem, expression: Expression): Output {
    if (alias !== undefined) return { expression, name: alias, namedBy: 'alias' };
    if (name !== undefined) return { expression, name, namedBy: 'column' };
    const { origin, namesUnseen } = clause.environment;
    const usedLiterals = origin || namesUnseen ? undefined : binderOf(clause).pinnedLiterals;
    const text = columnName(node, usedLiterals, (window) =>
      clause.windows?.defines(window) ? clause.windows.complete(window) : window,
    );
    return { expression, name: text, namedBy: 'text' };
  }

  private within(clause: Clause, index: number): Clause {
    return this.aliasIndexes.size === 0
      ? clause
      : { ...clause, variables: undefined, aliases: { list: this, count: index } };
  }
}
