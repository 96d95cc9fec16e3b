import { bindError, foldName } from '../../catalog/names.ts';
import { type OverElements, overElements } from '../../functions/nested/transform.ts';
import type * as ast from '../../sql/ast.ts';
import { elementType } from '../../types/packed.ts';
import { typeName } from '../../types/sql-type.ts';
import { type Column, type Expression, isVolatile, mapArguments, reference, someExpression } from '../expression.ts';
import { expectArguments } from './calls.ts';
import { binderOf, type Clause, spanOf } from './clause.ts';
import { bindCondition, bindExpression, repeatable } from './expression.ts';
import { bigint, call } from './typing.ts';
import { asList } from './unnest.ts';

/** Whatever the body takes from its surroundings becomes an argument, where the planner's rules can see it. */
function apply(name: OverElements, list: Expression, element: Column, body: Expression): Expression {
  const args = [list];
  const close = (part: Expression): Expression => {
    if (part.kind !== 'column' && part.kind !== 'parameter' && part.kind !== 'subquery')
      return mapArguments(part, close);
    const place = part.kind === 'column' && part.column === element ? 0 : args.push(part) - 1;
    return reference({ id: -1 - place, name: 'value', type: part.type });
  };
  const lambda = close(body);
  const readsClock = someExpression(lambda, (part) => part.kind === 'call' && part.binding.varies === 'run');
  const varies = isVolatile(lambda) ? 'row' : readsClock ? 'run' : undefined;
  const binding = overElements(
    name,
    args.map(({ type }) => type),
    name === 'list_filter' ? element.type : body.type,
    varies,
  );
  return { kind: 'call', binding, lambda, type: binding.returns, args };
}

function bindOverElements(clause: Clause, node: ast.CallExpression, name: OverElements): Expression {
  expectArguments(node, 2);
  const [source, lambda] = node.arguments;
  if (lambda.kind !== 'lambda' || lambda.parameters.length > 2) {
    throw bindError(
      `${node.name} takes a lambda of an element, and perhaps its place: lambda x, i: x * i.`,
      lambda.span,
    );
  }
  const binder = binderOf(clause);
  const span = spanOf(clause, node);
  const written = repeatable(clause, source);
  const first = written();
  const given = asList(first);
  if (!given) throw bindError(`${node.name} takes a list, and this is ${typeName(first.type)}.`, source.span);
  const places = () => call(binder, 'generate_series', [bigint(1), call(binder, 'array_length', [written()])]);
  const hasPlace = lambda.parameters.length === 2;
  const list = hasPlace ? call(binder, '$zip', [given, places()], span) : given;
  const element = binder.column('element', elementType(list.type));
  const values = hasPlace
    ? [1, 2].map((field) => call(binder, 'struct_extract', [reference(element), bigint(field)], span))
    : [reference(element)];
  const variables = new Map(clause.variables);
  for (const [at, parameter] of lambda.parameters.entries()) variables.set(foldName(parameter), values[at]);
  const inner = { ...clause, variables, windows: undefined, unnests: undefined, place: 'a lambda' };
  if (name === 'list_transform') return apply(name, list, element, bindExpression(inner, lambda.body));
  const kept = apply(name, list, element, bindCondition(inner, lambda.body));
  return hasPlace ? apply('list_transform', kept, element, values[0]) : kept;
}

export const bindListTransform = (clause: Clause, node: ast.CallExpression): Expression =>
  bindOverElements(clause, node, 'list_transform');

export const bindListFilter = (clause: Clause, node: ast.CallExpression): Expression =>
  bindOverElements(clause, node, 'list_filter');
