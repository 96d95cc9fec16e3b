import { exert } from '../../effort.ts';
import { columnsIn, compare, conjuncts, type Expression, expressionKey, isExternal } from '../expression.ts';
import { outputColumns, type Plan, type PlanOf } from '../logical.ts';
import { testsAnswer } from '../rules/defer-external-calls.ts';
import { Equivalence } from '../rules/equivalence.ts';
import { isHarmless, isJoinKey } from '../rules/properties.ts';
import { groupBy, outputIds } from '../transform.ts';
import { filter } from '../transform-build.ts';
import { type ColumnEstimate, type Estimate, estimateExpression } from './estimate.ts';
import { estimateMatching, growthOf, keyDivisor, type Matching, valuesOf } from './join-size.ts';
import { Selectivity } from './selectivity.ts';
import { MOST_ROWS, type Statistics } from './statistics.ts';

/** A semi, anti, mark or left join. It commutes with the inner joins on its left; its right side stays whole. */
export interface Attachment {
  readonly join: PlanOf<'join'>;
  /** The relations that must be on its left. */
  readonly requires: readonly number[];
  readonly matching: Matching;
}

export interface Relation {
  readonly plan: Plan;
  readonly estimate: Estimate;
  readonly attachment: Attachment | undefined;
  /** The relations that a key or another predicate of the two alone links it with. */
  readonly neighbours: Set<number>;
  readonly keyNeighbours: Set<number>;
}

/** One of several expressions that must all be equal, each of another relation. */
export interface Term {
  readonly relation: number;
  readonly expression: Expression;
  readonly estimate: ColumnEstimate;
}

export interface Predicate {
  readonly expression: Expression;
  readonly relations: readonly number[];
  readonly selectivity: number;
}

type TermPair = readonly [Term, Term];

/** Several keys that two relations have in common. */
interface CompoundKey {
  readonly pairs: readonly TermPair[];
  readonly divisor: number;
}

const divisorOf = (pairs: readonly TermPair[]): number =>
  keyDivisor(pairs.map(([first, second]) => [first.estimate, second.estimate]));

/** The filters derived from an OR have already removed most of the rows that it would. */
const LEAST_OR_SELECTIVITY = 0.2;

const movesFreely = (predicate: Expression): boolean =>
  conjuncts(predicate).every((part) => isHarmless(part) || isJoinKey(part));

/** Whether the node is part of a tree of joins that may be rearranged. */
export function isReorderable(plan: Plan): boolean {
  if (plan.kind === 'filter')
    return (
      isReorderable(plan.input) && movesFreely(plan.predicate) && !isExternal(plan.predicate) && !testsAnswer(plan)
    );
  return plan.kind === 'join' && plan.type !== 'full' && !plan.nearest && movesFreely(plan.condition);
}

/** The inputs of a tree of joins and the predicates between them, free of any order. */
export class JoinGraph {
  readonly relations: Relation[] = [];
  /** Terms that must be equal, with the one that has the fewest values first. */
  readonly classes: (readonly Term[])[] = [];
  readonly predicates: Predicate[] = [];
  private readonly compoundKeys: CompoundKey[] = [];
  /** For a term, the terms of other relations that pick out a small part of its relation by a unique key. */
  private readonly narrowers = new Map<Term, readonly Term[]>();
  private readonly owners = new Map<number, number>();
  private readonly statistics: Statistics;

  /** `prepare` is applied to each input. */
  constructor(root: Plan, statistics: Statistics, prepare: (input: Plan) => Plan) {
    this.statistics = statistics;
    const conditions: Expression[] = [];
    this.collect(root, conditions, prepare);
    const isKey = (part: Expression) => this.isSimpleKey(part);
    this.addKeys(conditions.filter(isKey));
    this.findNarrowers();
    for (const condition of conditions) if (!isKey(condition)) this.addPredicate(condition);
  }

  /** The rows that joining these relations gives, in whatever order. */
  rowsOf(members: readonly number[]): number {
    exert(members.length / 2 + this.predicates.length + this.compoundKeys.length + this.classes.length);
    const present = new Uint8Array(this.relations.length);
    let logarithm = 0;
    for (const member of members) {
      present[member] = 1;
      const { attachment, estimate } = this.relations[member];
      logarithm += Math.log(attachment ? growthOf(attachment.join.type, attachment.matching) : estimate.rows);
    }
    for (const { relations, selectivity } of this.predicates) {
      if (relations.every((relation) => present[relation])) logarithm += Math.log(selectivity);
    }
    // Of `a = b`, `b = c` and `a = c`, only two remove rows. Compound keys count first, or they would pass for
    // independent columns.
    const equal = new Equivalence<Term>();
    for (const { pairs, divisor } of this.compoundKeys) {
      if (!present[pairs[0][0].relation] || !present[pairs[0][1].relation]) continue;
      const open = pairs.filter(([first, second]) => equal.unite(first, second));
      if (open.length > 0) logarithm -= Math.log(open.length === pairs.length ? divisor : divisorOf(open));
    }
    for (const terms of this.classes) {
      let first: Term | undefined;
      for (const term of terms) {
        if (!present[term.relation]) continue;
        exert(2);
        if (first && equal.unite(first, term))
          logarithm -= Math.log(valuesOf([this.estimateOf(first, present), this.estimateOf(term, present)]));
        first ??= term;
      }
    }
    return Math.min(MOST_ROWS, Math.max(1, Math.exp(logarithm)));
  }

  /** A calendar of two centuries has only a few hundred weeks once it is joined with five years of sales. */
  private estimateOf(term: Term, present: Uint8Array): ColumnEstimate {
    let { estimate } = term;
    for (const { relation, estimate: other } of this.narrowers.get(term) ?? []) {
      if (!present[relation] || other.domain >= estimate.domain) continue;
      estimate = { ...estimate, distinct: Math.min(estimate.distinct, other.domain), domain: other.domain };
    }
    return estimate;
  }

  private findNarrowers(): void {
    const terms = groupBy(this.classes.flat(), ({ relation }) => relation);
    for (const members of this.classes) {
      for (const key of members) {
        const { domain, origin } = key.estimate;
        const narrow = domain > origin.rows / 2 ? members.filter(({ estimate }) => estimate.domain < domain / 4) : [];
        for (const term of narrow.length > 0 ? (terms.get(key.relation) ?? []) : []) {
          if (term !== key) this.narrowers.set(term, narrow);
        }
      }
    }
  }

  private readonly columnOf = (id: number): ColumnEstimate | undefined =>
    this.relations[this.owners.get(id) ?? -1]?.estimate.column(id);

  private relationsOf(expression: Expression): number[] {
    return [...new Set([...columnsIn(expression)].flatMap((id) => this.owners.get(id) ?? []))];
  }

  private collect(plan: Plan, conditions: Expression[], prepare: (input: Plan) => Plan): void {
    const start = this.relations.length;
    if (plan.kind === 'filter' && isReorderable(plan)) {
      this.collect(plan.input, conditions, prepare);
      conditions.push(...conjuncts(plan.predicate));
    } else if (plan.kind !== 'join' || !isReorderable(plan)) {
      this.addRelation(prepare(plan));
    } else if (plan.type === 'inner') {
      this.collect(plan.left, conditions, prepare);
      this.collect(plan.right, conditions, prepare);
      conditions.push(...conjuncts(plan.condition));
    } else {
      this.collect(plan.left, conditions, prepare);
      const right = prepare(plan.right);
      const used = this.relationsOf(plan.condition);
      const requires = used.length > 0 ? used : [start];
      const left = { rows: this.relations[requires[0]].estimate.rows, column: this.columnOf };
      const matching = estimateMatching(plan.condition, left, this.statistics.of(right), outputIds(right));
      const index = this.addRelation(right, { join: plan, requires, matching });
      for (const required of requires) this.link(index, required, matching.keys.length > 0);
    }
  }

  private addRelation(plan: Plan, attachment?: Attachment): number {
    const index = this.relations.length;
    const estimate = this.statistics.of(plan);
    this.relations.push({ plan, estimate, attachment, neighbours: new Set(), keyNeighbours: new Set() });
    for (const { id } of attachment?.join.mark ? [attachment.join.mark] : outputColumns(plan))
      this.owners.set(id, index);
    return index;
  }

  private filterRelation(index: number, predicate: Expression): void {
    const relation = this.relations[index];
    const { plan: input } = relation;
    const plan =
      input.kind === 'filter' ? filter(input.input, [input.predicate, predicate]) : filter(input, [predicate]);
    this.relations[index] = { ...relation, plan, estimate: this.statistics.of(plan) };
  }

  private link(first: number, second: number, byKey: boolean): void {
    for (const [from, to] of [
      [first, second],
      [second, first],
    ]) {
      this.relations[from].neighbours.add(to);
      if (byKey) this.relations[from].keyNeighbours.add(to);
    }
  }

  /** Whether it is `=` between something of one relation and something of another, and neither is an attachment. */
  private isSimpleKey(predicate: Expression): boolean {
    if (predicate.kind !== 'compare' || predicate.operator !== '=') return false;
    const sides = predicate.args.map((side) => this.relationsOf(side));
    return (
      sides.every((side) => side.length === 1 && !this.relations[side[0]].attachment) && sides[0][0] !== sides[1][0]
    );
  }

  private addPredicate(expression: Expression): void {
    const used = this.relationsOf(expression);
    const relations = used.length > 0 ? used : [0];
    if (relations.length === 1 && !this.relations[relations[0]].attachment) {
      this.filterRelation(relations[0], expression);
      return;
    }
    const rows = Math.max(...relations.map((relation) => this.relations[relation].estimate.rows));
    const least = expression.kind === 'or' ? LEAST_OR_SELECTIVITY : 1 / rows;
    const selectivity = Math.max(least, new Selectivity(this.columnOf, rows).of(expression));
    this.predicates.push({ expression, relations, selectivity });
    if (relations.length === 2) this.link(relations[0], relations[1], isJoinKey(expression));
  }

  private addKeys(equalities: readonly Expression[]): void {
    const equal = new Equivalence<string>();
    for (const { args } of equalities) equal.unite(expressionKey(args[0]), expressionKey(args[1]));
    const sides = new Map(equalities.flatMap(({ args }) => args).map((side) => [expressionKey(side), side]));
    const pairs: TermPair[] = [];
    for (const members of groupBy(sides.values(), (side) => equal.find(expressionKey(side))).values()) {
      const byRelation = [...groupBy(members, (side) => this.relationsOf(side)[0])].sort(([a], [b]) => a - b);
      const terms = byRelation.map(([relation, [expression, ...others]]) => {
        for (const other of others) this.filterRelation(relation, compare('=', expression, other));
        const { column, rows } = this.relations[relation].estimate;
        return { relation, expression, estimate: estimateExpression(expression, column, rows) };
      });
      exert(terms.length ** 2);
      for (const [at, term] of terms.entries()) for (const other of terms.slice(0, at)) pairs.push([other, term]);
      this.classes.push(terms.sort((a, b) => a.estimate.distinct - b.estimate.distinct));
    }
    for (const shared of groupBy(pairs, ([a, b]) => a.relation * this.relations.length + b.relation).values()) {
      this.link(shared[0][0].relation, shared[0][1].relation, true);
      if (shared.length > 1) this.compoundKeys.push({ pairs: shared, divisor: divisorOf(shared) });
    }
    this.compoundKeys.sort((a, b) => b.pairs.length - a.pairs.length || a.divisor - b.divisor);
  }
}
