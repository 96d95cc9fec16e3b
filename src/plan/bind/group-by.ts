import { exert } from '../../effort.ts';
import { MorselError, type Span } from '../../errors.ts';
import type * as ast from '../../sql/ast.ts';
import { type Expression, isVolatile, reference, someExpression } from '../expression.ts';
import { binderOf, type Clause, syntaxKey } from './clause.ts';
import { bindExpression } from './expression.ts';
import { Grouping } from './grouping.ts';
import { positionOf } from './ordering.ts';
import { rowValues } from './predicates.ts';
import type { SelectList } from './select-list.ts';
import { expandStar } from './star.ts';
import { Unnests } from './unnest.ts';
import { Windows } from './windows.ts';

type KeySet = readonly number[];

const MOST_SETS = 65_535;
const STEPS_TO_SORT = 3;

function limitSets(count: number, span: Span): void {
  if (count <= MOST_SETS) return;
  throw new MorselError('LIMIT', `GROUP BY can have at most ${MOST_SETS} grouping sets.`, { span });
}

function counted(set: KeySet, stepsForKey = 1): KeySet {
  exert(set.length * stepsForKey);
  return set;
}

/** Such expressions never equal one another once they are bound, so they are matched by how they were written. */
const isUnique = (expression: Expression): boolean =>
  isVolatile(expression) || someExpression(expression, (part) => part.kind === 'subquery');

/** Adds the keys of a GROUP BY clause to a grouping, and tells the select list which of its items they are. */
export class GroupBy {
  private readonly clause: Clause;
  private readonly list: SelectList;
  private readonly grouping: Grouping;

  constructor(clause: Clause, list: SelectList, grouping: Grouping) {
    this.clause = clause;
    this.list = list;
    this.grouping = grouping;
  }

  bind(elements: readonly ast.GroupingElement[]): void {
    let sets: KeySet[] = [[]];
    for (const element of elements) {
      const factor = this.setsOf(element);
      limitSets(sets.length * factor.length, element.span);
      sets = sets.flatMap((set) => factor.map((other) => counted([...set, ...other])));
    }
    this.grouping.declare(sets.map((set) => [...new Set(counted(set, STEPS_TO_SORT))].sort((a, b) => a - b)));
  }

  /** GROUP BY ALL: every item that reads columns, and has no aggregate or window, is a key. */
  bindAll(windows: readonly ast.NamedWindow[]): void {
    const { clause, list } = this;
    const binder = binderOf(clause);
    for (const index of list.items.keys()) {
      const trial = { grouping: new Grouping(binder, clause.scope), windows: new Windows(windows) };
      const { reads } = clause.scope;
      const outputs = list.bindOutputs({ ...clause, ...trial, unnests: new Unnests(binder) }, index);
      const readsColumns = clause.scope.reads > reads || list.items[index].bound !== undefined;
      if (!readsColumns || trial.grouping.hasAggregates || trial.windows.count > 0) continue;
      if (outputs.length === 1) this.itemKey(index);
      else for (const { expression } of list.bindOutputs(clause, index)) this.grouping.addKey(expression);
      this.grouping.declare();
    }
  }

  private setsOf(element: ast.GroupingElement): KeySet[] {
    if (element.kind === 'keys') return [this.keysOf(element.keys)];
    if (element.kind === 'groupingSets') {
      let count = 0;
      return element.elements.flatMap((inner) => {
        const sets = this.setsOf(inner);
        count += sets.length;
        limitSets(count, element.span);
        return sets;
      });
    }
    const parts = element.elements.map(({ keys }) => this.keysOf(keys));
    const count = element.kind === 'rollup' ? parts.length + 1 : 2 ** parts.length;
    limitSets(count, element.span);
    exert(count * parts.length);
    const holds = (set: number, part: number) => (element.kind === 'rollup' ? part < set : (set >> part) & 1);
    return Array.from({ length: count }, (_, set) => parts.filter((_, part) => holds(set, part)).flat());
  }

  private keysOf(nodes: readonly ast.Expression[]): number[] {
    const { clause, list, grouping } = this;
    return nodes.flatMap((node) => {
      const row = rowValues(node);
      if (row) return this.keysOf(row);
      if (node.kind === 'star') {
        return expandStar(clause, node).map((item) => grouping.addKey(item.bound ?? bindExpression(clause, item.node)));
      }
      const index = positionOf(clause, node, list.items.length) ?? this.aliasIndex(node);
      if (index !== undefined) return this.itemKey(index);
      const expression = bindExpression(clause, node);
      const written = isUnique(expression) ? syntaxKey(node) : undefined;
      const item = written === undefined ? -1 : list.items.findIndex((other) => syntaxKey(other.node) === written);
      return item >= 0 ? this.itemKey(item) : grouping.addKey(expression);
    });
  }

  private aliasIndex(node: ast.Expression): number | undefined {
    if (node.kind !== 'column' || node.parts.length > 1) return undefined;
    return this.clause.scope.find([], node.parts[0], node.span) ? undefined : this.list.findAlias(node.parts[0]);
  }

  private itemKey(index: number): number {
    const { list, grouping } = this;
    const key = grouping.addKey(list.keys.get(index) ?? list.bindItem(this.clause, index));
    list.keys.set(index, reference(grouping.keys[key].column));
    return key;
  }
}
