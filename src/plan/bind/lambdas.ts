import { bindError, foldName } from '../../catalog/names.ts';
import { transformation } from '../../functions/nested/transform.ts';
import type * as ast from '../../sql/ast.ts';
import { elementType } from '../../types/packed.ts';
import { listOf, typeName } from '../../types/sql-type.ts';
import {
  type Column,
  constant,
  type Expression,
  isVolatile,
  mapArguments,
  reference,
  someExpression,
} from '../expression.ts';
import { expectArguments } from './calls.ts';
import { binderOf, type Clause, spanOf } from './clause.ts';
import { bindCondition, bindExpression, repeatable } from './expression.ts';
import { bigint, call, choose } from './typing.ts';
import { asList } from './unnest.ts';

/** Whatever the body takes from its surroundings becomes an argument, where the planner's rules can see it. */
function transform(list: Expression, element: Column, body: Expression): Expression {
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
  const binding = transformation(
    args.map(({ type }) => type),
    body.type,
    varies,
  );
  return { kind: 'call', binding, lambda, type: binding.returns, args };
}

type BindBody = (clause: Clause, body: ast.Expression, element: Expression) => Expression;

function bindOverElements(clause: Clause, node: ast.CallExpression, bindBody: BindBody): Expression {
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
  for (const [at, name] of lambda.parameters.entries()) variables.set(foldName(name), values[at]);
  const inner = { ...clause, variables, windows: undefined, unnests: undefined, place: 'a lambda' };
  return transform(list, element, bindBody(inner, lambda.body, values[0]));
}

export const bindListTransform = (clause: Clause, node: ast.CallExpression): Expression =>
  bindOverElements(clause, node, bindExpression);

/** Each element becomes a list of itself, or NULL, and those are joined. */
export function bindListFilter(clause: Clause, node: ast.CallExpression): Expression {
  const binder = binderOf(clause);
  const lists = bindOverElements(clause, node, (inner, body, element) =>
    choose(bindCondition(inner, body), call(binder, 'list_value', [element]), constant(listOf(element.type), null)),
  );
  return call(binder, 'flatten', [lists], spanOf(clause, node));
}
