import type { Plan } from '../logical.ts';
import { mapBranch, mapChildren, update } from '../transform.ts';
import { planRule } from './rule.ts';

function drop(plan: Plan, orderMatters: boolean): Plan {
  const dropInInputs = (matters: boolean) => mapChildren(plan, (input) => drop(input, matters));
  switch (plan.kind) {
    case 'sort':
      return orderMatters ? dropInInputs(false) : drop(plan.input, false);
    case 'limit':
    case 'window':
    case 'recursive':
      return dropInInputs(true);
    case 'aggregate':
      return dropInInputs(plan.aggregates.some(({ binding, ordinal }) => binding.orderSensitive && !ordinal));
    case 'join':
      return update(plan, { left: drop(plan.left, orderMatters), right: drop(plan.right, false) });
    case 'share':
      return update(plan, {
        definition: mapBranch(plan.definition, (definition) => drop(definition, true)),
        input: drop(plan.input, orderMatters),
      });
    default:
      return dropInInputs(orderMatters);
  }
}

/** Safe because order is seen only by the result, LIMIT and OFFSET, windows and order-sensitive aggregates. */
export const dropSorts = planRule({ name: 'dropSorts', needs: ['sort'] }, (plan) => drop(plan, true));
