// A plan holds code in its bindings and sources. On the way to a worker, plain data stands in their places.
import { internal } from '../../errors.ts';
import type { AggregateBinding } from '../../functions/aggregate-binding.ts';
import type { FunctionSettings, ScalarBinding } from '../../functions/binding.ts';
import { type OverElements, overElements } from '../../functions/nested/transform.ts';
import { bindAggregate, bindScalar } from '../../functions/registry.ts';
import { replayed } from '../../functions/request.ts';
import { loading } from '../../plan/bind/files.ts';
import type { Expression } from '../../plan/expression.ts';
import type { Plan } from '../../plan/logical.ts';
import { mapExpressions, rewriteExpression, rewritePlan } from '../../plan/transform.ts';
import type { TableSource } from '../../sources/table-source.ts';
import { elementType } from '../../types/packed.ts';
import { mapSources } from './stage.ts';

declare const packed: unique symbol;
/** A plan that `v8.serialize` takes. Its sources are numbers. */
export type PackedPlan = { readonly [packed]: true };

interface Changes {
  scalar(binding: ScalarBinding, isOverElements: boolean): ScalarBinding;
  aggregate(binding: AggregateBinding): AggregateBinding;
}

function mapBindings(root: Plan, { scalar, aggregate }: Changes): Plan {
  const change = (expression: Expression): Expression =>
    rewriteExpression(expression, (part) => {
      if (part.kind !== 'call') return part;
      const { binding, lambda } = part;
      return { ...part, binding: scalar(binding, lambda !== undefined), ...(lambda && { lambda: change(lambda) }) };
    });
  return rewritePlan(root, (node) => {
    const plan = mapExpressions(node, change);
    if (plan.kind === 'aggregate')
      return { ...plan, aggregates: plan.aggregates.map((call) => ({ ...call, binding: aggregate(call.binding) })) };
    if (plan.kind !== 'window') return plan;
    const calls = plan.calls.map((call) =>
      typeof call.function === 'string' ? call : { ...call, function: aggregate(call.function) },
    );
    return { ...plan, calls };
  });
}

const withoutCode = <Binding extends object>(binding: Binding): Binding =>
  Object.fromEntries(Object.entries(binding).filter(([, value]) => typeof value !== 'function')) as Binding;

function scalarOf(binding: ScalarBinding, isOverElements: boolean): ScalarBinding {
  const { name, request, loads, parameters, returns, varies, settings } = binding;
  if (request) return bindScalar(request.name, replayed(request), request);
  if (loads) return loading(parameters[0], loads, settings as FunctionSettings);
  if (isOverElements) return overElements(name as OverElements, parameters, elementType(returns), varies);
  return internal(`The function ${name} cannot be sent to a worker`);
}

function aggregateOf({ name, request }: AggregateBinding): AggregateBinding {
  if (!request) internal(`The aggregate ${name} cannot be sent to a worker`);
  return bindAggregate(request.name, replayed(request), request);
}

/** Each source becomes its place among `sources`. */
export function packPlan(plan: Plan, sources: readonly TableSource[]): PackedPlan {
  const numbered = mapSources(plan, (source) => sources.indexOf(source) as never);
  return mapBindings(numbered, { scalar: withoutCode, aggregate: withoutCode }) as never;
}

export function unpackPlan(plan: PackedPlan, sources: readonly TableSource[]): Plan {
  const bound = mapBindings(plan as never, { scalar: scalarOf, aggregate: aggregateOf });
  return mapSources(bound, (source) => sources[source as never]);
}
