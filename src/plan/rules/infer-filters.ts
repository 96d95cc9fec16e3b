import { type Column, conjuncts, type Expression, expressionKey, reference } from '../expression.ts';
import { outputColumns, type Plan } from '../logical.ts';
import { groupBy, mapChildren, update, withoutRepeats } from '../transform.ts';
import { filter } from '../transform-build.ts';
import { Equivalence } from './equivalence.ts';
import { isFixed } from './properties.ts';
import { planRule } from './rule.ts';

/** A comparison of a column with fixed values, which equal values pass or fail together. */
function isBound(predicate: Expression): boolean {
  if (predicate.kind !== 'compare' && predicate.kind !== 'in') return false;
  const isNullAware = predicate.kind === 'compare' && predicate.operator.startsWith('is');
  return !isNullAware && predicate.args[0].kind === 'column' && predicate.args.slice(1).every(isFixed);
}

const idOf = (expression: Expression): number => (expression.kind === 'column' ? expression.column.id : -1);

/** Predicates that held for the input rows from which each row of the plan was made. */
function factsOf(plan: Plan): readonly Expression[] {
  switch (plan.kind) {
    case 'filter':
      return [...factsOf(plan.input), ...conjuncts(plan.predicate)];
    case 'project':
    case 'aggregate':
    case 'sort':
    case 'limit':
    case 'window':
      return factsOf(plan.input);
    case 'join':
      if (plan.type === 'full') return [];
      if (plan.type !== 'inner' && plan.type !== 'semi') return factsOf(plan.left);
      return [...factsOf(plan.left), ...factsOf(plan.right), ...conjuncts(plan.condition)];
    default:
      return [];
  }
}

class Knowledge {
  readonly facts: readonly Expression[];
  private readonly classes = new Equivalence<number>();
  private readonly bounds: ReadonlyMap<number, readonly Expression[]>;

  constructor(facts: readonly Expression[]) {
    this.facts = facts;
    for (const fact of facts) {
      if (fact.kind === 'compare' && fact.operator === '=' && fact.args.every(({ kind }) => kind === 'column')) {
        this.classes.unite(idOf(fact.args[0]), idOf(fact.args[1]));
      }
    }
    this.bounds = groupBy(facts.filter(isBound), ({ args }) => this.classes.find(idOf(args[0])));
  }

  /** The bounds of the column's equals that it does not have itself. */
  impliedFor(column: Column): readonly Expression[] {
    const bounds = this.bounds.get(this.classes.find(column.id));
    if (!bounds) return [];
    const known = new Set(bounds.map(expressionKey));
    const moved = bounds.map((bound) => ({ ...bound, args: [reference(column), ...bound.args.slice(1)] }));
    return withoutRepeats(moved.filter((bound) => !known.has(expressionKey(bound))));
  }
}

const inferWithin = (plan: Plan): Plan => infer(plan, new Knowledge(factsOf(plan)));

/** A row of `plan` that contradicts the knowledge makes no difference to the result. */
function infer(plan: Plan, knowledge: Knowledge): Plan {
  const passes = plan.kind === 'filter' || plan.kind === 'project' || plan.kind === 'aggregate' || plan.kind === 'sort';
  if (passes || (plan.kind === 'join' && plan.type === 'inner' && !plan.nearest)) {
    return mapChildren(plan, (input) => infer(input, knowledge));
  }
  if (plan.kind === 'join' && plan.type !== 'full' && !plan.nearest) {
    const ofMatches = new Knowledge([...knowledge.facts, ...conjuncts(plan.condition), ...factsOf(plan.right)]);
    return update(plan, { left: infer(plan.left, knowledge), right: infer(plan.right, ofMatches) });
  }
  const implied = outputColumns(plan).flatMap((column) => knowledge.impliedFor(column));
  return filter(mapChildren(plan, inferWithin), implied);
}

/** Given `a = b` and `a < 5`, filters by `b < 5` too. Safe because it removes only rows that would find no match. */
export const inferFilters = planRule({ name: 'inferFilters', needs: ['join'] }, inferWithin);
