import { type Column, type Expression, isVolatile, reference } from '../expression.ts';
import type { Assignment, Plan, PlanOf } from '../logical.ts';
import {
  definitionsOf,
  expressionsOf,
  inline,
  mapExpressions,
  rewritePlan,
  substitute,
  visitColumns,
} from '../transform.ts';
import { isPassThrough, passThrough } from '../transform-build.ts';
import { mapSources } from '../transform-copy.ts';
import type { Rule } from './rule.ts';

/** Whether `reader` can compute the projection's outputs itself, with none computed twice. */
function canAbsorb(reader: Plan, { outputs }: PlanOf<'project'>): boolean {
  const uses = new Map<number, number>();
  for (const part of expressionsOf(reader)) visitColumns(part, ({ id }) => uses.set(id, (uses.get(id) ?? 0) + 1));
  return outputs.every(
    ({ column, expression }) =>
      !isVolatile(expression) && (expression.args.length === 0 || (uses.get(column.id) ?? 0) <= 1),
  );
}

/**
 * Removes the columns that only rename another, the projections that then compute nothing, and those that the node
 * above can absorb. Safe because columns are found by id, so the ones that a projection hid do no harm.
 */
export const mergeProjections: Rule = {
  name: 'mergeProjections',
  needs: ['project', 'aggregate'],
  apply(branch) {
    const aliases = new Map<number, Expression>();
    const resolve = (column: Column): Column => {
      const alias = aliases.get(column.id);
      return alias?.kind === 'column' ? alias.column : column;
    };

    function withoutRenames(assignments: readonly Assignment[]): Assignment[] {
      const kept = new Map<number, Assignment>();
      for (const assignment of assignments) {
        const { column, expression } = assignment;
        if (expression.kind !== 'column') kept.set(column.id, assignment);
        else {
          if (column.id !== expression.column.id) aliases.set(column.id, reference(expression.column));
          kept.set(expression.column.id, passThrough(expression.column));
        }
      }
      return [...kept.values()];
    }

    function merge(original: Plan): Plan {
      let plan = original;
      if (aliases.size > 0) plan = mapExpressions(mapSources(plan, resolve), (part) => substitute(part, aliases));
      if (plan.kind === 'aggregate') plan = { ...plan, keys: withoutRenames(plan.keys) };
      else if (plan.kind === 'project') plan = { ...plan, outputs: withoutRenames(plan.outputs) };
      else return plan;
      const { input } = plan;
      if (plan.kind === 'project' && plan.outputs.every(isPassThrough)) return input;
      if (input.kind !== 'project' || !canAbsorb(plan, input)) return plan;
      const definitions = definitionsOf(input.outputs);
      if (!expressionsOf(plan).every((part) => inline(part, definitions))) return plan;
      return mapExpressions({ ...plan, input: input.input }, (part) => substitute(part, definitions));
    }

    return { plan: rewritePlan(branch.plan, merge), sources: branch.sources.map(resolve) };
  },
};
