import type { Datum } from '../../bytecode/program.ts';
import { bindError, foldName } from '../../catalog/names.ts';
import type { OptionValue } from '../../catalog/relation.ts';
import type * as ast from '../../sql/ast.ts';
import { DOUBLE, isNumeric, type SqlType, VARCHAR } from '../../types/sql-type.ts';
import { constant, type Expression } from '../expression.ts';
import { binderOf, type Clause, spanOf } from './clause.ts';
import { fieldOf } from './columns.ts';
import { bindExpression } from './expression.ts';
import { ONE_ROW } from './plans.ts';
import { call, cast, firstRepeat } from './typing.ts';
import { Unnests } from './unnest.ts';

function valueAs(clause: Clause, expression: Expression, type: SqlType, node: ast.Node): Datum {
  const binder = binderOf(clause);
  const value = binder.constantOf(cast(binder, expression, type, spanOf(clause, node)));
  if (value === undefined) throw bindError(`This must be a constant in ${clause.place}.`, node.span);
  return value;
}

const asString = (value: Datum): string =>
  value instanceof Uint8Array ? Buffer.from(value).toString() : String(value);

export function bindText(clause: Clause, node: ast.Expression): string {
  const expression = bindExpression(clause, node);
  const { id } = expression.type;
  const isPlain = id === 'INTEGER' || id === 'BOOLEAN';
  const value = valueAs(clause, expression, isPlain && expression.args.length === 0 ? expression.type : VARCHAR, node);
  if (value === null) throw bindError(`This cannot be NULL in ${clause.place}.`, node.span);
  return asString(value);
}

function plainValue(clause: Clause, expression: Expression, node: ast.Node): OptionValue {
  const binder = binderOf(clause);
  const span = spanOf(clause, node);
  const { type } = expression;
  const value = valueAs(clause, expression, type, node);
  if (value === null) return null;
  const known = constant(type, value);
  const plain = (part: Expression) => plainValue(clause, part, node);
  const elementsOf = (list: Expression) => {
    const unnests = new Unnests(binder);
    const element = unnests.add(list);
    const rows = binder.context.plan.run({ plan: unnests.over(ONE_ROW), sources: [element] });
    return rows.map(([datum]) => plain(constant(element.type, datum)));
  };
  switch (type.id) {
    case 'BOOLEAN':
      return Boolean(value);
    case 'LIST':
      return elementsOf(known);
    case 'STRUCT':
      return Object.fromEntries(type.fields.map(({ name }) => [name, plain(fieldOf(binder, known, name, span))]));
    case 'MAP': {
      const [keys, values] = ['map_keys', 'map_values'].map((name) => elementsOf(call(binder, name, [known], span)));
      return Object.fromEntries(keys.map((key, at) => [key, values[at]]));
    }
    case 'DECIMAL':
      return Number(valueAs(clause, known, DOUBLE, node));
    default:
      return isNumeric(type) ? Number(value) : asString(valueAs(clause, known, VARCHAR, node));
  }
}

/** A constant as a plain value. A bare word is its own text, and a written list may mix types. */
export function bindOption(clause: Clause, node: ast.Expression): OptionValue {
  if (node.kind === 'column') return node.parts.join('.');
  if (node.kind === 'star') return '*';
  if (node.kind === 'call' && node.name === 'list_value') return node.arguments.map((item) => bindOption(clause, item));
  if (node.kind === 'call' && node.name === 'struct_pack' && node.arguments.length === 0) {
    return Object.fromEntries(node.named.map(({ name, value }) => [name, bindOption(clause, value)]));
  }
  return plainValue(clause, bindExpression(clause, node), node);
}

export function bindOptions(clause: Clause, options: readonly ast.Option[]): Record<string, OptionValue> {
  const repeated = firstRepeat(options.map(({ name }) => name));
  if (repeated !== undefined) {
    throw bindError(
      `The option "${repeated}" is given twice.`,
      options.findLast(({ name }) => name === repeated)?.span,
    );
  }
  return Object.fromEntries(options.map(({ name, value }) => [foldName(name), bindOption(clause, value)]));
}
