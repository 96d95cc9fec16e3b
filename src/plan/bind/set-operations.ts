import { bindError, foldName } from '../../catalog/names.ts';
import type { Span } from '../../errors.ts';
import { counted } from '../../quantities.ts';
import type * as ast from '../../sql/ast.ts';
import { NULL, type SqlType, typeName, VARCHAR } from '../../types/sql-type.ts';
import { and, compare, constant, type Expression, reference } from '../expression.ts';
import type { Branch } from '../logical.ts';
import type { Binder } from './binder.ts';
import { type Environment, unsupported } from './clause.ts';
import { concatenate, distinct, evaluate, join, numberRows, type Rows } from './plans.ts';
import { bindQuery } from './query.ts';
import { cast, commonTypeOf, firstRepeat } from './typing.ts';

export function bindSetOperation(environment: Environment, node: ast.SetOperation): Rows {
  const { binder } = environment;
  // UNION is one node however many operands it has, where the others make a chain of joins.
  const depth = node.operator === 'union' ? 0 : 2 * node.operands.length;
  binder.descend(depth, node.span);
  const later = node.byName ? environment : { ...environment, namesUnseen: true };
  const operands = node.operands.map((operand, at) => bindQuery(at === 0 ? environment : later, operand));
  binder.depth -= depth;
  return combine(environment, node, operands);
}

/** The operands' values for each column of the result. */
interface Alignment {
  readonly names: readonly string[];
  readonly values: readonly (readonly Expression[])[];
}

export function checkWidth(node: ast.SetOperation, first: Branch, other: Branch, span: Span): void {
  if (other.sources.length === first.sources.length) return;
  const widths = `${counted(other.sources.length, 'column')}, and the first has ${first.sources.length}`;
  throw bindError(`This operand of ${node.operator.toUpperCase()} has ${widths}.`, span);
}

function alignByPlace(node: ast.SetOperation, operands: readonly Rows[]): Alignment {
  for (const [at, operand] of operands.entries()) checkWidth(node, operands[0], operand, node.operands[at].span);
  return { names: operands[0].names, values: operands.map(({ sources }) => sources.map(reference)) };
}

function alignByName(node: ast.SetOperation, operands: readonly Rows[]): Alignment {
  if (node.operator !== 'union') throw unsupported('BY NAME is supported only after UNION.', node.span);
  const names = new Map<string, string>();
  const columns = operands.map((operand, at) => {
    const repeated = firstRepeat(operand.names);
    if (repeated !== undefined) {
      throw bindError(`UNION BY NAME cannot match two columns named "${repeated}".`, node.operands[at].span);
    }
    for (const name of operand.names) if (!names.has(foldName(name))) names.set(foldName(name), name);
    return new Map(operand.names.map((name, index) => [foldName(name), reference(operand.sources[index])]));
  });
  const values = columns.map((own) => [...names.keys()].map((key) => own.get(key) ?? constant(NULL, null)));
  return { names: [...names.values()], values };
}

/** Text can hold anything, so a column that mixes it with another type becomes text. */
function columnType(binder: Binder, values: readonly Expression[], name: string, node: ast.SetOperation): SqlType {
  const type = commonTypeOf(binder, values, 'combine');
  if (type) return type;
  if (values.some((value) => value.type.id === 'VARCHAR')) return VARCHAR;
  const types = [...new Set(values.map((value) => typeName(value.type)))].join(' and ');
  throw bindError(
    `Column "${name}" of ${node.operator.toUpperCase()} cannot mix ${types}. Cast them to one type.`,
    node.span,
  );
}

export function combine(environment: Environment, node: ast.SetOperation, operands: readonly Rows[]): Rows {
  const { binder } = environment;
  const { names, values } = (node.byName ? alignByName : alignByPlace)(node, operands);
  const types = names.map((name, at) =>
    columnType(
      binder,
      values.map((row) => row[at]),
      name,
      node,
    ),
  );
  const span = environment.origin ?? node.span;
  const branches = operands.map((operand, at) =>
    evaluate(
      binder,
      operand,
      values[at].map((value, index) => cast(binder, value, types[index], span)),
    ),
  );
  const combined =
    node.operator === 'union'
      ? concatenate(binder, branches)
      : branches.reduce((left, right) => keepByPresence(binder, node, left, right));
  return { ...(node.all ? combined : distinct(binder, combined)), names };
}

/** With ALL, the nth copy of a row is matched only by the nth copy on the other side. */
function keepByPresence(binder: Binder, { operator, all }: ast.SetOperation, left: Branch, right: Branch): Branch {
  const [kept, tested] = [left, right].map(({ plan, sources }) => {
    const keys = sources.map(reference);
    if (!all) return { plan, keys };
    const numbered = numberRows(binder, plan, keys);
    return { plan: numbered.plan, keys: [...keys, reference(numbered.number)] };
  });
  const condition = and(kept.keys.map((key, at) => compare('is', key, tested.keys[at])));
  return {
    plan: join(operator === 'intersect' ? 'semi' : 'anti', kept.plan, tested.plan, condition),
    sources: left.sources,
  };
}
