import type { Column } from '../expression.ts';
import type { Branch, Plan, PlanOf } from '../logical.ts';
import { expressionsOf, mapChildren, update, visitColumns } from '../transform.ts';
import { singleRow } from '../transform-build.ts';
import type { Rule } from './rule.ts';

const pick = <T>(items: readonly T[], positions: readonly number[]): readonly T[] =>
  positions.map((position) => items[position]);

class Pruner {
  /** Ids are unique and parents come first, so one set serves the whole plan. */
  private readonly needed = new Set<number>();
  /** For each share, the columns that its readers want, in their new order. */
  private readonly wanted = new Map<number, number[]>();

  branch({ plan, sources }: Branch): Branch {
    for (const { id } of sources) this.needed.add(id);
    return { plan: this.prune(plan), sources };
  }

  private keep<T extends { column: Column }>(items: readonly T[]): readonly T[] {
    const kept = items.filter(({ column }) => this.needed.has(column.id));
    return kept.length === items.length ? items : kept;
  }

  private positions(columns: readonly Column[]): number[] {
    return [...columns.keys()].filter((position) => this.needed.has(columns[position].id));
  }

  private inputs(plan: Plan): Plan {
    for (const expression of expressionsOf(plan)) visitColumns(expression, ({ id }) => this.needed.add(id));
    return mapChildren(plan, (input) => this.prune(input));
  }

  private sharedScan(plan: PlanOf<'sharedScan'>): Plan {
    const positions = this.positions(plan.columns);
    const wanted = this.wanted.get(plan.id);
    const indexes = pick(plan.indexes, positions).map((index) => {
      if (!wanted) return index;
      if (!wanted.includes(index)) wanted.push(index);
      return wanted.indexOf(index);
    });
    return { ...plan, columns: pick(plan.columns, positions), indexes };
  }

  private prune(plan: Plan): Plan {
    switch (plan.kind) {
      case 'scan': {
        const positions = this.positions(plan.columns);
        if (positions.length === plan.columns.length) return plan;
        return { ...plan, columns: pick(plan.columns, positions), indexes: pick(plan.indexes, positions) };
      }
      case 'values': {
        const positions = this.positions(plan.columns);
        if (positions.length === plan.columns.length) return plan;
        return { ...plan, columns: pick(plan.columns, positions), rows: plan.rows.map((row) => pick(row, positions)) };
      }
      case 'project':
        return this.inputs(update(plan, { outputs: this.keep(plan.outputs) }));
      case 'aggregate': {
        const aggregates = this.keep(plan.aggregates);
        return plan.keys.length + aggregates.length === 0 ? singleRow() : this.inputs(update(plan, { aggregates }));
      }
      case 'window': {
        const calls = this.keep(plan.calls);
        return calls.length === 0 ? this.prune(plan.input) : this.inputs(update(plan, { calls }));
      }
      case 'join':
        return plan.mark && !this.needed.has(plan.mark.id) ? this.prune(plan.left) : this.inputs(plan);
      case 'union': {
        const positions = this.positions(plan.columns);
        const branches = plan.branches.map((part) => this.branch({ ...part, sources: pick(part.sources, positions) }));
        return { ...plan, columns: pick(plan.columns, positions), branches };
      }
      case 'share': {
        const wanted: number[] = [];
        this.wanted.set(plan.id, wanted);
        const input = this.prune(plan.input);
        const definition = this.branch({ ...plan.definition, sources: pick(plan.definition.sources, wanted) });
        return { ...plan, input, definition };
      }
      case 'sharedScan':
        return this.sharedScan(plan);
      case 'recursive':
        return { ...plan, initial: this.branch(plan.initial), step: this.branch(plan.step) };
      default:
        return this.inputs(plan);
    }
  }
}

/** Safe because a column that nothing reads changes no row. Group keys and unnested lists do, and stay. */
export const pruneColumns: Rule = { name: 'pruneColumns', apply: (branch) => new Pruner().branch(branch) };
