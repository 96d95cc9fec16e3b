import type { Column, Expression } from './expression.ts';
import type { JoinType, PlanOf, SortKey } from './logical.ts';

/** An equality between the two sides of a join. */
export interface JoinKey {
  readonly probe: Expression;
  readonly build: Expression;
  /** Whether NULL matches NULL. */
  readonly nullSafe: boolean;
}

export interface JoinBound {
  readonly probe: Expression;
  readonly inclusive: boolean;
}

/** Bounds that each probe row sets on one expression of the built rows. */
export interface JoinRange {
  readonly build: Expression;
  readonly lower?: JoinBound | undefined;
  readonly upper?: JoinBound | undefined;
  /** Whether only the built row nearest to the one bound matches. */
  readonly nearest?: boolean;
}

export interface Filtering {
  readonly predicates: readonly Expression[];
  /** The share of rows that is expected to pass. */
  readonly selectivity: number;
  /** Whether to drop the rows that fail, rather than only mask them. */
  readonly compact: boolean;
  /** Only so many of the first rows that pass are wanted. */
  readonly enough?: number | undefined;
}

export interface PhysicalBranch {
  readonly plan: Physical;
  readonly sources: readonly Column[];
}

/** A logical node, with physical plans in place of the children that it names. */
type Over<Kind extends PlanOf<'project' | 'aggregate' | 'window' | 'unnest'>['kind']> = Omit<PlanOf<Kind>, 'input'> & {
  readonly input: Physical;
};

type Variant =
  | (PlanOf<'scan'> & Filtering)
  | PlanOf<'values'>
  | ({ readonly kind: 'filter'; readonly input: Physical } & Filtering)
  | Over<'project'>
  | Over<'aggregate'>
  | Over<'window'>
  | Over<'unnest'>
  | {
      readonly kind: 'join';
      /** A nested loop is a hash join with no keys. */
      readonly algorithm: 'hash' | 'merge' | 'nested loop';
      readonly type: JoinType;
      readonly probe: Physical;
      readonly build: Physical;
      readonly keys: readonly JoinKey[];
      readonly range?: JoinRange | undefined;
      /** The rest of the condition, tested on each pair. */
      readonly residual: readonly Expression[];
      readonly mark?: Column | undefined;
      /** Whether the built keys filter the probe side's scans. */
      readonly filtersProbe: boolean;
    }
  /** Orders rows by the keys, if there are any, and gives `count` of them from `offset` on. */
  | {
      readonly kind: 'slice';
      readonly input: Physical;
      readonly keys: readonly SortKey[];
      readonly offset: number;
      readonly count: number | undefined;
    }
  | { readonly kind: 'union'; readonly columns: readonly Column[]; readonly branches: readonly PhysicalBranch[] }
  | { readonly kind: 'share'; readonly share: number; readonly definition: PhysicalBranch; readonly input: Physical }
  | {
      readonly kind: 'sharedScan';
      readonly share: number;
      readonly columns: readonly Column[];
      readonly indexes: readonly number[];
    }
  | {
      readonly kind: 'recursive';
      readonly share: number;
      readonly columns: readonly Column[];
      readonly initial: PhysicalBranch;
      readonly step: PhysicalBranch;
      readonly distinct: boolean;
      /** Only so many of the first rows are wanted, which ends a recursion that would not end by itself. */
      readonly enough?: number | undefined;
    };

export type Physical = Variant & {
  readonly id: number;
  readonly estimatedRows: number;
  /** The columns that something above uses. A node that stores rows stores only these. */
  readonly needed: readonly Column[];
};

export type PhysicalOf<Kind extends Physical['kind']> = Physical & { readonly kind: Kind };

export function inputsOf(plan: Physical): readonly Physical[] {
  switch (plan.kind) {
    case 'scan':
    case 'values':
    case 'sharedScan':
      return [];
    case 'join':
      return [plan.probe, plan.build];
    case 'union':
      return plan.branches.map((branch) => branch.plan);
    case 'share':
      return [plan.definition.plan, plan.input];
    case 'recursive':
      return [plan.initial.plan, plan.step.plan];
    default:
      return [plan.input];
  }
}
