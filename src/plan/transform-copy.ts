import { exert } from '../effort.ts';
import { type Column, type Expression, reference } from './expression.ts';
import type { Assignment, Branch, Plan, PlanContext } from './logical.ts';
import { mapChildren, mapExpressions, mapItems, rewriteExpression, update } from './transform.ts';
import { freshColumn, isPassThrough } from './transform-build.ts';

const STEPS_FOR_COPY = 40;

/** Changes the columns that a node takes from its branches. */
export function mapSources(plan: Plan, change: (column: Column) => Column): Plan {
  const mapBranch = (branch: Branch) => update(branch, { sources: mapItems(branch.sources, change) });
  switch (plan.kind) {
    case 'union':
      return update(plan, { branches: mapItems(plan.branches, mapBranch) });
    case 'share':
      return update(plan, { definition: mapBranch(plan.definition) });
    case 'recursive':
      return update(plan, { initial: mapBranch(plan.initial), step: mapBranch(plan.step) });
    default:
      return plan;
  }
}

/** Changes the columns that a node defines. Those that it passes through it does not define. */
export function mapDefinitions(plan: Plan, change: (column: Column) => Column): Plan {
  const mapHolder = <T extends { column: Column }>(item: T): T => ({ ...item, column: change(item.column) });
  const mapAssignment = (assignment: Assignment) => (isPassThrough(assignment) ? assignment : mapHolder(assignment));
  switch (plan.kind) {
    case 'scan':
    case 'values':
    case 'union':
    case 'sharedScan':
    case 'recursive':
      return { ...plan, columns: plan.columns.map((column) => change(column)) };
    case 'project':
      return { ...plan, outputs: plan.outputs.map(mapAssignment) };
    case 'aggregate':
      return {
        ...plan,
        keys: plan.keys.map(mapAssignment),
        aggregates: plan.aggregates.map(mapHolder),
        groupingSets: plan.groupingSets && mapHolder(plan.groupingSets),
      };
    case 'join':
      return { ...plan, mark: plan.mark && change(plan.mark) };
    case 'window':
      return { ...plan, calls: plan.calls.map(mapHolder) };
    case 'unnest':
      return { ...plan, lists: plan.lists.map(mapHolder) };
    default:
      return plan;
  }
}

/** The same rows under new column and share ids, so that both can be in one plan. Outer columns stay as they are. */
export function copyBranch(branch: Branch, context: PlanContext): Branch {
  const columns = new Map<number, Column>();
  const shareIds = new Map<number, number>();
  const renamed = (column: Column) => columns.get(column.id) ?? column;
  const define = (column: Column) => {
    columns.set(column.id, freshColumn(column, context));
    return renamed(column);
  };
  const copyPart = (part: Expression): Expression => {
    if (part.kind === 'column') return reference(renamed(part.column));
    return part.kind === 'subquery' ? { ...part, plan: copy(part.plan), outputs: part.outputs.map(renamed) } : part;
  };
  const renameOutput = ({ column, expression }: Assignment) => ({ column: renamed(column), expression });

  function copy(original: Plan): Plan {
    exert(STEPS_FOR_COPY);
    if (original.kind === 'share' || original.kind === 'recursive') shareIds.set(original.id, context.newId());
    const defined = mapDefinitions(mapSources(mapChildren(original, copy), renamed), define);
    const plan = mapExpressions(defined, (expression) => rewriteExpression(expression, copyPart));
    if (plan.kind === 'project') return { ...plan, outputs: plan.outputs.map(renameOutput) };
    if (plan.kind === 'aggregate') return { ...plan, keys: plan.keys.map(renameOutput) };
    return 'id' in plan ? { ...plan, id: shareIds.get(plan.id) ?? plan.id } : plan;
  }

  return { plan: copy(branch.plan), sources: branch.sources.map(renamed) };
}
