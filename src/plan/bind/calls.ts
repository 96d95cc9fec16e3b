import { bindError } from '../../catalog/names.ts';
import { VariesByRow } from '../../functions/binding.ts';
import { isAggregate, isScalar } from '../../functions/registry.ts';
import { counted } from '../../quantities.ts';
import type * as ast from '../../sql/ast.ts';
import { rewrite, template } from '../../sql/rewrite.ts';
import { BIGINT, BOOLEAN, VARCHAR } from '../../types/sql-type.ts';
import { constant, type Expression } from '../expression.ts';
import { bindAggregateCall, bindGroupingCall } from './aggregates.ts';
import { binderOf, type Clause, spanOf, unsupported } from './clause.ts';
import { SESSION_VALUES } from './columns.ts';
import { bindCase, bindExpression } from './expression.ts';
import { bindListFilter, bindListTransform } from './lambdas.ts';
import { expandMacro } from './macros.ts';
import { bindModelCall } from './model-calls.ts';
import { bindText } from './options.ts';
import { bindOwnCall } from './own-functions.ts';
import { call, coalesce, unify } from './typing.ts';
import { bindUnnest, isUnnest, UNNEST_NAMES } from './unnest.ts';
import { callForEachValue } from './varying.ts';
import { bindWindowCall, needsWindow } from './windows.ts';

export function expectArguments(node: ast.CallExpression | ast.FunctionTable, least: number, most = least): void {
  const { name, named, span } = node;
  if (named.length > 0) throw bindError(`${name} takes no argument named "${named[0].name}".`, named[0].span);
  const count = node.arguments.length;
  if (count >= least && count <= most) return;
  const range = least === most ? '' : Number.isFinite(most) ? `${least} to ` : 'at least ';
  const expected = range + counted(Number.isFinite(most) ? most : least, 'argument');
  throw bindError(`${name} takes ${expected}, and was given ${count}.`, span);
}

/** Refuses the parts of a call that only some functions take. */
export function refuseModifiers(node: ast.CallExpression, allowed: readonly string[] = []): void {
  const { distinct, orderBy, filter, nulls } = node;
  if (!distinct && !orderBy && !filter && !nulls) return;
  const written = [
    distinct && 'DISTINCT',
    orderBy?.length && 'ORDER BY',
    filter && 'FILTER',
    nulls && `${nulls.toUpperCase()} NULLS`,
  ];
  const refused = written.find((modifier) => modifier && !allowed.includes(modifier));
  if (refused) throw bindError(`${node.name} does not take ${refused}.`, node.span);
}

type Form = (clause: Clause, node: ast.CallExpression) => Expression;

function bindCoalesce(clause: Clause, node: ast.CallExpression): Expression {
  if (node.name === 'ifnull') expectArguments(node, 2);
  else expectArguments(node, 1, Number.POSITIVE_INFINITY);
  const operands = node.arguments.map((argument) => bindExpression(clause, argument));
  return coalesce(unify(binderOf(clause), operands, 'combine', node.name.toUpperCase(), spanOf(clause, node)));
}

function bindIf(clause: Clause, node: ast.CallExpression): Expression {
  expectArguments(node, 3);
  const [when, result, otherwise] = node.arguments;
  return bindCase(clause, { kind: 'case', operand: undefined, arms: [{ when, result }], otherwise, span: node.span });
}

function bindCurrentSetting(clause: Clause, node: ast.CallExpression): Expression {
  binderOf(clause).refuseIfConfined('Reading a setting', node.span);
  expectArguments(node, 1);
  const value = binderOf(clause).context.settings.get(bindText(clause, node.arguments[0]), node.span);
  if (typeof value === 'boolean') return constant(BOOLEAN, value);
  return typeof value === 'number' ? constant(BIGINT, BigInt(value)) : constant(VARCHAR, String(value));
}

/** `list_aggregate(list, 'name', ...)` is a subquery over the elements. */
function bindListAggregate(clause: Clause, node: ast.CallExpression): Expression {
  expectArguments(node, 2, Number.POSITIVE_INFINITY);
  const [list, written, ...others] = node.arguments;
  const name = bindText(clause, written).toLowerCase();
  if (!isAggregate(name)) throw bindError(`There is no aggregate named "${name}".`, written.span);
  const sql =
    'CASE WHEN list IS NOT NULL THEN (SELECT f("$e" ORDER BY "$i") FROM unnest(list) WITH ORDINALITY "$t"("$e", "$i")) END';
  const subquery = rewrite(template(sql, node.span), (part) => {
    if (part.kind === 'column' && part.parts[0] === 'list') return list;
    return part.kind === 'call' && part.name === 'f'
      ? { ...part, name, arguments: [...part.arguments, ...others] }
      : undefined;
  });
  return bindExpression(clause, subquery);
}

const named = (names: string, form: Form) => names.split(' ').map((name) => [name, form] as const);

/** The calls that are not functions of their arguments' values. */
const FORMS = new Map<string, Form>([
  ['coalesce', bindCoalesce],
  ['ifnull', bindCoalesce],
  ['if', bindIf],
  ['grouping', bindGroupingCall],
  ['grouping_id', bindGroupingCall],
  ['current_setting', bindCurrentSetting],
  ...named('list_transform list_apply array_transform array_apply apply', bindListTransform),
  ...named('list_filter array_filter filter', bindListFilter),
  ...named('list_aggregate list_aggr array_aggregate array_aggr aggregate', bindListAggregate),
  ...named('ai_embed ai_complete ai_classify ai_filter ai_extract', bindModelCall),
  ...named('list_reduce array_reduce reduce try', (_, { name, span }) => {
    throw unsupported(`${name} is not supported.`, span);
  }),
]);

/** Whether a call of this name, in lower case, has a meaning of its own. */
export const isBuiltIn = (name: string): boolean =>
  isScalar(name) ||
  isAggregate(name) ||
  needsWindow(name) ||
  FORMS.has(name) ||
  SESSION_VALUES.has(name) ||
  UNNEST_NAMES.has(name);

export function bindCall(clause: Clause, node: ast.CallExpression): Expression {
  const { name } = node;
  const expanded = expandMacro(binderOf(clause), node);
  if (expanded) return bindExpression(clause, expanded);
  if (node.over) return bindWindowCall(clause, node, node.over);
  if (node.spelling !== 'operator' && isAggregate(name)) return bindAggregateCall(clause, node);
  if (needsWindow(name)) throw bindError(`${name} is a window function, and needs an OVER clause.`, node.span);
  if (isUnnest(node)) {
    const [only, other] = bindUnnest(clause, node);
    if (other) throw bindError('UNNEST of a struct is allowed only as a whole item of a select list.', node.span);
    return only.expression;
  }
  const own = binderOf(clause).context.catalog.functions.scalar.get(name);
  if (own) return bindOwnCall(clause, node, own);
  const form = FORMS.get(name);
  if (form || isScalar(name)) refuseModifiers(node);
  if (form) return form(clause, node);
  const span = spanOf(clause, node);
  const sessionValue = node.arguments.length + node.named.length === 0 && SESSION_VALUES.get(name);
  if (sessionValue) return sessionValue(binderOf(clause), span);
  const { operands, names } = bindArguments(clause, node);
  try {
    return call(binderOf(clause), name, operands, span, names);
  } catch (error) {
    if (!(error instanceof VariesByRow)) throw error;
    return callForEachValue(clause, name, operands, error, span);
  }
}

export function bindArguments(clause: Clause, node: ast.CallExpression) {
  const operands: Expression[] = [];
  for (const argument of node.arguments) operands.push(bindExpression(clause, argument));
  if (node.named.length === 0 && node.name !== 'struct_pack') return { operands, names: undefined };
  const names = node.arguments.map((argument) =>
    node.name === 'struct_pack' && argument.kind === 'column' ? argument.parts.at(-1) : undefined,
  );
  for (const { name, value } of node.named) {
    operands.push(bindExpression(clause, value));
    names.push(name);
  }
  return { operands, names };
}
