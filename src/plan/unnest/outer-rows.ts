import { exert } from '../../effort.ts';
import { BOOLEAN } from '../../types/sql-type.ts';
import { and, type Column, type Expression, isVolatile, reference } from '../expression.ts';
import { type Assignment, type JoinType, outputColumns, type Plan, type PlanContext } from '../logical.ts';
import { expressionsOf, idsOf, visitColumns, visitPlan } from '../transform.ts';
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

const STEPS_FOR_COLUMN = 4;

/** The right side of a join that finds, for each outer row, the rows of its subquery. */
export interface Lookup {
  readonly plan: Plan;
  readonly condition: Expression;
}

interface Stored {
  readonly share: Share;
  readonly columns: readonly Column[];
  /** The distinct values of some columns, by their ids. */
  readonly domains: Map<string, Share>;
}

/** The rows for which subqueries are evaluated. It grows by a join for each, and keeps the columns that it had. */
export class OuterRows {
  readonly context: PlanContext;
  private current: Plan;
  private readonly shares: Share[] = [];
  /** The rows as they were last stored, until any of them may have been dropped. */
  private stored: Stored | undefined;
  private readonly knownIds = new Set<number>();
  private knownColumns = 0;

  constructor(plan: Plan, context: PlanContext) {
    this.current = plan;
    this.context = context;
  }

  get plan(): Plan {
    return withShares(this.shares, this.current);
  }

  private get ids(): ReadonlySet<number> {
    const columns = outputColumns(this.current);
    while (this.knownColumns < columns.length) this.knownIds.add(columns[this.knownColumns++].id);
    return this.knownIds;
  }

  isUsedBy(subquery: Plan): boolean {
    return usesColumns(subquery, this.ids);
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
    this.stored = undefined;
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
    if (type !== 'left') this.stored = undefined;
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
      else [this.current, this.stored] = [{ ...subquery, input: this.current }, undefined];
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
    const pullUp = new PullUp(this.ids, this.context);
    const pulled = groups ? pullUp.fromGroups(groups) : pullUp.from(subquery);
    if (pulled) return { plan: pulled.plan, condition: and(pulled.predicates) };

    const used = new Set<number>();
    visitPlan(subquery, (node) => {
      for (const expression of expressionsOf(node)) visitColumns(expression, ({ id }) => used.add(id));
    });
    exert(STEPS_FOR_COLUMN * this.knownColumns);
    const correlated = outputColumns(this.current).filter(({ id }) => used.has(id));
    const domain = new Domain(correlated, this.valuesOf(correlated), this.context);
    const widened = groups ? domain.widenGroups(groups) : domain.widen(subquery);
    return { plan: widened.plan, condition: and(sameValues(correlated, widened.domain)) };
  }

  private valuesOf(wanted: readonly Column[]): Share {
    const { share, columns, domains } = this.storedWith(wanted);
    return domains.getOrInsertComputed(wanted.map(({ id }) => id).join(), () => {
      const scan = scanShareAfresh(share, this.context);
      const keys = wanted.map(({ id }) => passThrough(scan.columns[columns.findIndex((column) => column.id === id)]));
      return this.addShare(newShare(group(scan, keys), this.context));
    });
  }

  /** Storing the rows anew for each subquery would copy the results of all those before it. */
  private storedWith(wanted: readonly Column[]): Stored {
    if (this.stored && idsOf(wanted).isSubsetOf(idsOf(this.stored.columns))) return this.stored;
    const columns = outputColumns(this.current);
    const definition = copyBranch({ plan: this.current, sources: columns }, this.context);
    const share = this.addShare({ id: this.context.newId(), definition });
    this.current = scanShare(share, columns);
    this.stored = { share, columns, domains: new Map() };
    return this.stored;
  }
}
