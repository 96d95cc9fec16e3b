import { BOOLEAN } from '../../types/sql-type.ts';
import { and, type Expression, isVolatile, reference } from '../expression.ts';
import { type Assignment, type JoinType, outputColumns, type Plan, type PlanContext } from '../logical.ts';
import { expressionsOf, outputIds, visitColumns, visitPlan } from '../transform.ts';
import {
  assign,
  extend,
  filter,
  group,
  isSingleRow,
  join,
  newShare,
  passThrough,
  type Share,
  scanShare,
  scanShareAfresh,
  withShares,
} from '../transform-build.ts';
import { copyBranch } from '../transform-copy.ts';
import { Domain, sameValues } from './domain.ts';
import { forOuterJoin, valuesAsProjections } from './equivalents.ts';
import { PullUp, usesColumns } from './pull-up.ts';

/** The right side of a join that finds, for each outer row, the rows of its subquery. */
export interface Lookup {
  readonly plan: Plan;
  readonly condition: Expression;
}

/** The rows for which subqueries are evaluated. It grows by a join for each, and keeps the columns that it had. */
export class OuterRows {
  readonly context: PlanContext;
  private current: Plan;
  private readonly shares: Share[] = [];

  constructor(plan: Plan, context: PlanContext) {
    this.current = plan;
    this.context = context;
  }

  get plan(): Plan {
    return withShares(this.shares, this.current);
  }

  isUsedBy(subquery: Plan): boolean {
    return usesColumns(subquery, outputIds(this.current));
  }

  /** The share must use no outer column. */
  addShare(share: Share): Share {
    this.shares.push(share);
    return share;
  }

  /** Takes over the shares at the top of a subquery that are the same for every outer row. */
  withoutShares(subquery: Plan): Plan {
    if (subquery.kind !== 'share' || this.isUsedBy(subquery.definition.plan)) return subquery;
    this.addShare(subquery);
    return this.withoutShares(subquery.input);
  }

  filter(predicate: Expression): void {
    this.current = filter(this.current, [predicate]);
  }

  extend(assignments: readonly Assignment[]): void {
    this.current = extend(this.current, assignments);
  }

  /** Something with the expression's value that can be read more than once. */
  stable(expression: Expression): Expression {
    if (!isVolatile(expression)) return expression;
    const assignment = assign(expression, 'value', this.context);
    this.extend([assignment]);
    return reference(assignment.column);
  }

  join(type: JoinType, { plan, condition }: Lookup): void {
    this.current = join(type, this.current, plan, condition);
  }

  /** Whether the lookup finds a row. */
  mark({ plan, condition }: Lookup): Expression {
    const mark = this.context.newColumn('found', BOOLEAN);
    this.current = { ...join('mark', this.current, plan, condition), mark };
    return reference(mark);
  }

  /** Pairs each row with the rows that the subquery gives for it. */
  apply(original: Plan): void {
    const subquery = this.withoutShares(original);
    if (isSingleRow(subquery)) return;
    if (!this.isUsedBy(subquery)) {
      this.join('inner', this.lookUp(subquery));
    } else if (subquery.kind === 'values') {
      const projections = valuesAsProjections(subquery, this.context);
      this.apply(projections);
    } else if (subquery.kind === 'project' || subquery.kind === 'filter' || subquery.kind === 'unnest') {
      this.apply(subquery.input);
      if (subquery.kind === 'project') this.extend(subquery.outputs);
      else this.current = { ...subquery, input: this.current };
    } else if (subquery.kind === 'aggregate' && subquery.keys.length === 0) {
      const { aggregate, restored } = forOuterJoin(subquery, this.context);
      this.join('left', this.lookUp(aggregate, true));
      this.extend(restored);
    } else {
      this.join('inner', this.lookUp(subquery));
    }
  }

  /** With `asGroups`, an aggregate at the top gives no row where it has no input. */
  lookUp(subquery: Plan, asGroups = false): Lookup {
    const groups = asGroups && subquery.kind === 'aggregate' ? subquery : undefined;
    const pullUp = new PullUp(outputIds(this.current), this.context);
    const pulled = groups ? pullUp.fromGroups(groups) : pullUp.from(subquery);
    if (pulled) return { plan: pulled.plan, condition: and(pulled.predicates) };

    const used = new Set<number>();
    visitPlan(subquery, (node) => {
      for (const expression of expressionsOf(node)) visitColumns(expression, ({ id }) => used.add(id));
    });
    const columns = outputColumns(this.current);
    const correlated = columns.filter(({ id }) => used.has(id));
    const definition = copyBranch({ plan: this.current, sources: columns }, this.context);
    const rows = this.addShare({ id: this.context.newId(), definition });
    this.current = scanShare(rows, columns);

    const scan = scanShareAfresh(rows, this.context);
    const keys = scan.columns.filter((_, index) => used.has(columns[index].id)).map(passThrough);
    const domain = new Domain(correlated, this.addShare(newShare(group(scan, keys), this.context)), this.context);
    const widened = groups ? domain.widenGroups(groups) : domain.widen(subquery);
    return { plan: widened.plan, condition: and(sameValues(correlated, widened.domain)) };
  }
}
