import { bindError, sameName, suggestion } from '../../catalog/names.ts';
import type * as ast from '../../sql/ast.ts';
import { bareStar, call, impliedLiteral } from '../../sql/grammar/nodes.ts';
import { rewrite } from '../../sql/rewrite.ts';
import { bareClause, binderOf, type Clause, syntaxKey } from './clause.ts';
import { bindOption } from './options.ts';
import { expandStar } from './star.ts';

/** A column that COLUMNS picks. An alias may name it as `\0`, and the groups of its match from `\1` on. */
interface Picked {
  readonly node: ast.Expression;
  readonly name: string;
  group(number: number): string;
}

function pick(clause: Clause, { source, span }: ast.ColumnsExpression): Picked[] {
  const constantOf = (node: ast.Expression) => bindOption(bareClause(clause.environment, 'COLUMNS'), node);
  const text = (value: string) => impliedLiteral('string', value, span);
  const all = expandStar(clause, source.kind === 'star' ? source : bareStar(span)).map((item): Picked => {
    const name = item.alias ?? item.name ?? '';
    return {
      node: item.path ? { kind: 'column', parts: item.path, span } : item.node,
      name,
      group: (number) => (number === 0 ? name : ''),
    };
  });
  if (source.kind === 'star') return all;
  const names = all.map(({ name }) => name);
  const passing = (test: ast.Expression) => {
    const passed = new Set(
      constantOf(
        call('list_filter', [call('list_value', names.map(text), 'special', span), test], 'special', span),
      ) as string[],
    );
    return all.filter(({ name }) => passed.has(name));
  };
  if (source.kind === 'lambda') return passing(source);
  const wanted = constantOf(source);
  if (typeof wanted === 'string') {
    const body = call('regexp_matches', [{ kind: 'column', parts: ['name'], span }, text(wanted)], 'special', span);
    const groupOf = (name: string, number: number) =>
      constantOf(
        call(
          'regexp_extract',
          [text(name), text(wanted), impliedLiteral('integer', `${number}`, span)],
          'special',
          span,
        ),
      );
    return passing({ kind: 'lambda', parameters: ['name'], body, span }).map((column) => ({
      ...column,
      group: (number) => (number === 0 ? column.name : String(groupOf(column.name, number))),
    }));
  }
  if (!Array.isArray(wanted))
    throw bindError('COLUMNS takes *, a regular expression, a list of names or a lambda.', span);
  const missing = wanted.map(String).find((name) => !names.some((own) => sameName(own, name)));
  if (missing !== undefined) throw bindError(`Column "${missing}" does not exist.${suggestion(missing, names)}`, span);
  return all.filter(({ name }) => wanted.some((each) => sameName(String(each), name)));
}

function pickSome(clause: Clause, node: ast.ColumnsExpression): Picked[] {
  const picked = pick(clause, node);
  if (picked.length === 0) throw bindError('COLUMNS matches no column.', node.span);
  binderOf(clause).charge(picked.length, node.span);
  return picked;
}

function unpack(clause: Clause, expression: ast.Expression): ast.Expression {
  const spread = (items: readonly ast.Expression[]) =>
    items.flatMap((item) =>
      item.kind === 'columns' && item.unpacked ? pickSome(clause, item).map(({ node }) => node) : unpack(clause, item),
    );
  return rewrite(expression, (node) => {
    if (node.kind === 'call') return { ...node, arguments: spread(node.arguments) };
    if (node.kind === 'in') return { ...node, items: spread(node.items) };
    return node.kind === 'query' ? node : undefined;
  });
}

/** One item for each column that the COLUMNS in an item picks, or the item alone if it has none. */
export function repeatForColumns(clause: Clause, item: ast.SelectItem): ast.SelectItem[] {
  const expression = unpack(clause, item.expression);
  const replaced = (change: (node: ast.ColumnsExpression) => ast.Expression) =>
    rewrite(expression, (node) => {
      if (node.kind === 'columns' && !node.unpacked) return change(node);
      return node.kind === 'query' ? node : undefined;
    });
  const found: ast.ColumnsExpression[] = [];
  replaced((node) => found[found.push(node) - 1]);
  if (found.length === 0) return [{ ...item, expression }];
  const other = found.find((node) => syntaxKey(node) !== syntaxKey(found[0]));
  if (other) throw bindError('The COLUMNS in one expression must all be alike.', other.span);
  return pickSome(clause, found[0]).map(({ node, name, group }) => ({
    expression: replaced(() => node),
    alias: item.alias?.replace(/\\(\d)/g, (_, digit) => group(Number(digit))) ?? name,
    span: item.span,
  }));
}

/** The SELECT and its ORDER BY with COLUMNS written out. In WHERE, the condition must hold for every column. */
export function expandColumns(clause: Clause, select: ast.Select, orderBy: readonly ast.OrderItem[]) {
  const repeat = (expression: ast.Expression) =>
    repeatForColumns(clause, { expression, alias: undefined, span: expression.span }).map((item) => item.expression);
  const { where } = select;
  const expanded: ast.Select = {
    ...select,
    items: select.items.flatMap((item) => repeatForColumns(clause, item)),
    where: where && {
      kind: 'and',
      operands: [...repeat(where), { kind: 'constant', value: true, span: where.span }],
      span: where.span,
    },
  };
  return {
    select: expanded,
    orderBy: orderBy.flatMap((item) => repeat(item.expression).map((expression) => ({ ...item, expression }))),
  };
}
