import { BOOLEAN } from '../../types/sql-type.ts';
import {
  and,
  compare,
  constant,
  type Expression,
  type ExpressionOf,
  FALSE,
  isNull,
  isTrue,
  isVolatile,
  not,
  or,
  reference,
  TRUE,
} from '../expression.ts';
import type { Plan } from '../logical.ts';
import { definitionsOf, inline, outputIds, renaming, substitute, usesOnly } from '../transform.ts';
import { assign, bigint, callAggregate, caseOf, extend, group, newShare, scanShareAfresh } from '../transform-build.ts';
import type { Lookup, OuterRows } from './outer-rows.ts';

const UNKNOWN = constant(BOOLEAN, null);

/** The rows of a subquery, and what the outer values are compared with in each. */
interface Candidates extends Lookup {
  readonly values: readonly Expression[];
}

/** Strips what changes neither whether there are rows nor which values they have. */
function essence(rows: OuterRows, subquery: Plan, values: readonly Expression[]): [Plan, readonly Expression[]] {
  const plan = rows.withoutShares(subquery);
  if (plan.kind === 'sort' || (plan.kind === 'limit' && values.length === 0 && plan.offset === 0 && plan.count !== 0)) {
    return essence(rows, plan.input, values);
  }
  const isDistinct = plan.kind === 'aggregate' && plan.keys.length > 0 && plan.aggregates.length === 0;
  if (plan.kind !== 'project' && !isDistinct) return [plan, values];
  const definitions = definitionsOf(plan.kind === 'project' ? plan.outputs : plan.keys);
  const inner = values.flatMap((value) => inline(value, definitions) ?? []);
  return inner.length < values.length || inner.some(isVolatile) ? [plan, values] : essence(rows, plan.input, inner);
}

/** EXISTS, or a comparison with ANY row of a subquery, of which IN and ALL are forms. */
export class Membership {
  private readonly rows: OuterRows;
  private readonly subquery: ExpressionOf<'subquery'>;
  private readonly subjects: readonly Expression[];
  private readonly candidates: Candidates;

  constructor(rows: OuterRows, subquery: ExpressionOf<'subquery'>) {
    this.rows = rows;
    this.subquery = subquery;
    this.subjects = subquery.args.map((argument) => rows.stable(argument));
    const [plan, values] = essence(rows, subquery.plan, subquery.form === 'any' ? subquery.outputs.map(reference) : []);
    const lookup = rows.lookUp(plan);
    const needsOneRow = subquery.form === 'exists' && isTrue(lookup.condition);
    const first: Plan = { kind: 'limit', input: lookup.plan, count: 1, offset: 0 };
    this.candidates = { plan: needsOneRow ? first : lookup.plan, condition: lookup.condition, values };
  }

  /** Keeps the outer rows for which it is true. */
  requireTrue(): void {
    if (this.hasExtremes()) this.rows.filter(this.byExtremes());
    else this.rows.join('semi', this.matches(this.candidates));
  }

  /** Keeps the outer rows for which it is false. */
  requireFalse(): void {
    if (this.hasExtremes()) {
      this.rows.filter(not(this.byExtremes()));
    } else if (this.isTwoValued()) {
      this.rows.join('anti', this.matches(this.candidates));
    } else {
      const read = this.shareCandidates();
      this.rows.join('anti', this.matches(read()));
      this.rows.filter(not(this.meetsNull(read)));
    }
  }

  /** With `nullIsFalse` it may be false where it should be NULL. */
  value(nullIsFalse: boolean): Expression {
    if (this.hasExtremes()) return this.byExtremes();
    if (nullIsFalse || this.isTwoValued()) return this.rows.mark(this.matches(this.candidates));
    const read = this.shareCandidates();
    return caseOf(this.rows.mark(this.matches(read())), TRUE, this.meetsNull(read), UNKNOWN, FALSE);
  }

  private get operator() {
    return this.subquery.operator ?? '=';
  }

  private isTwoValued(): boolean {
    return this.subjects.length === 0 || this.operator === 'is' || this.operator === 'is not';
  }

  /** Whether one value is compared with a list that is the same for every outer row. */
  private hasOneList(): boolean {
    const { plan, condition, values } = this.candidates;
    return values.length === 1 && isTrue(condition) && usesOnly(values[0], outputIds(plan));
  }

  private hasExtremes(): boolean {
    return this.operator !== '=' && !this.isTwoValued() && this.hasOneList();
  }

  private comparisons(values: readonly Expression[]): Expression[] {
    return this.subjects.map((subject, index) => compare(this.operator, subject, values[index]));
  }

  private matches({ plan, condition, values }: Candidates): Lookup {
    return { plan, condition: and([condition, ...this.comparisons(values)]) };
  }

  private shareCandidates(): () => Candidates {
    const { rows, candidates } = this;
    const share = rows.addShare(newShare(candidates.plan, rows.context));
    return () => {
      const plan = scanShareAfresh(share, rows.context);
      const names = renaming(share.definition.sources, plan.columns);
      const rename = (expression: Expression) => substitute(expression, names);
      return { plan, condition: rename(candidates.condition), values: candidates.values.map(rename) };
    };
  }

  /** Joins the counts of a list, and these other aggregates of it, to each outer row. */
  private summarise({ plan, values }: Candidates, names: readonly string[]) {
    const { rows, subjects } = this;
    const calls = ['count_star', 'count', ...names].map((name) =>
      callAggregate(name, name === 'count_star' ? [] : values, rows.context),
    );
    rows.join('inner', { plan: group(plan, [], calls), condition: TRUE });
    const [all, present, ...results] = calls.map(({ column }) => reference(column));
    const meetsNull = or([compare('>', all, present), and([compare('>', all, bigint(0)), isNull(subjects[0])])]);
    return { meetsNull, results };
  }

  /** If any value of a list satisfies an inequality, its least or its greatest does. */
  private byExtremes(): Expression {
    const names = this.operator === '<>' ? ['min', 'max'] : [this.operator.startsWith('>') ? 'min' : 'max'];
    const { meetsNull, results } = this.summarise(this.candidates, names);
    return caseOf(or(results.flatMap((extreme) => this.comparisons([extreme]))), TRUE, meetsNull, UNKNOWN, FALSE);
  }

  /** For an outer row with no match: whether its comparison with some row is NULL. This itself is never NULL. */
  private meetsNull(read: () => Candidates): Expression {
    const { rows, subjects } = this;
    if (this.hasOneList()) return this.summarise(read(), []).meetsNull;
    const notFalse = (values: readonly Expression[]) =>
      subjects.length > 1 ? this.comparisons(values).map((part) => compare('is not', part, FALSE)) : [];

    const inner = read();
    const hasNull = or(inner.values.map(isNull));
    const inValues = rows.mark({ ...inner, condition: and([inner.condition, hasNull, ...notFalse(inner.values)]) });

    // As an equality with a column, the test is a key of the join, so a row without NULLs meets no candidate at all.
    const { plan, condition, values } = read();
    const always = assign(TRUE, 'always', rows.context);
    const lacksValue = compare('=', or(subjects.map(isNull)), reference(always.column));
    const inSubjects = rows.mark({
      plan: extend(plan, [always]),
      condition: and([condition, lacksValue, ...notFalse(values)]),
    });
    return or([inValues, inSubjects]);
  }
}
