import type { Datum } from '../bytecode/program.ts';
import { exert } from '../effort.ts';
import type { AggregateBinding } from '../functions/aggregate-binding.ts';
import type { FunctionSettings } from '../functions/binding.ts';
import type { TableSource } from '../sources/table-source.ts';
import type { SqlType } from '../types/sql-type.ts';
import type { Column, Expression } from './expression.ts';

export interface Assignment {
  readonly column: Column;
  readonly expression: Expression;
}

export interface SortKey {
  readonly expression: Expression;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

export interface AggregateCall {
  readonly column: Column;
  readonly binding: AggregateBinding;
  readonly args: readonly Expression[];
  readonly filter?: Expression | undefined;
  /** The optimiser rewrites DISTINCT away. */
  readonly distinct?: boolean | undefined;
  /** The optimiser rewrites ORDER BY into `ordinal`: an integer that orders the rows of each group. */
  readonly orderBy?: readonly SortKey[] | undefined;
  readonly ordinal?: Expression | undefined;
}

export type FrameBound =
  | { readonly kind: 'unbounded' | 'current' }
  /** For ROWS and GROUPS a BIGINT distance. For RANGE the bounding value itself, such as `key - 5`, of the key's type. */
  | { readonly kind: 'preceding' | 'following'; readonly value: Expression };

export interface Frame {
  readonly unit: 'rows' | 'range' | 'groups';
  readonly start: FrameBound;
  readonly end: FrameBound;
  readonly exclude: 'none' | 'current' | 'group' | 'ties';
}

export type RankingFunction = 'row_number' | 'rank' | 'dense_rank' | 'percent_rank' | 'cume_dist' | 'ntile';
/** `lag` and `lead` always have a value, a BIGINT distance and a default. Counts of `ntile` and `nth_value` are BIGINT. */
export type NavigationFunction = 'lag' | 'lead' | 'first_value' | 'last_value' | 'nth_value';

export interface WindowCall {
  readonly column: Column;
  readonly function: RankingFunction | NavigationFunction | AggregateBinding;
  readonly args: readonly Expression[];
  readonly frame: Frame;
  readonly filter?: Expression | undefined;
  readonly distinct?: boolean | undefined;
  readonly ignoreNulls?: boolean | undefined;
  /** Each row's place in the ORDER BY among an aggregate's arguments. */
  readonly ordinal?: Expression | undefined;
  /** Where the frame's values are tallied: their dense rank in the partition, or NULL in a row that does not count. */
  readonly code?: Expression | undefined;
  /** The frame's values are few enough to be kept sorted, and so each number is its own `code`. */
  readonly hasShortFrame?: boolean | undefined;
}

/**
 * `semi` and `anti` give left rows, and `rightSemi` and `rightAnti` right rows. `mark` gives every left row and a
 * boolean, never NULL, that says whether it has a match.
 */
export type JoinType = 'inner' | 'left' | 'right' | 'full' | 'semi' | 'anti' | 'rightSemi' | 'rightAnti' | 'mark';

type Variant =
  /** `columns[i]` is the source's column `indexes[i]`. */
  | {
      readonly kind: 'scan';
      readonly source: TableSource;
      readonly columns: readonly Column[];
      readonly indexes: readonly number[];
    }
  /** With no rows it is the empty relation. Its expressions use no columns of their own query. */
  | { readonly kind: 'values'; readonly columns: readonly Column[]; readonly rows: readonly (readonly Expression[])[] }
  | { readonly kind: 'filter'; readonly input: Plan; readonly predicate: Expression }
  /** Gives only `outputs`. A column passes through as an assignment of itself. */
  | { readonly kind: 'project'; readonly input: Plan; readonly outputs: readonly Assignment[] }
  | {
      readonly kind: 'aggregate';
      readonly input: Plan;
      readonly keys: readonly Assignment[];
      readonly aggregates: readonly AggregateCall[];
      /** Each set lists indexes into `keys`; `column` is the INTEGER index of a row's set. The optimiser rewrites it away. */
      readonly groupingSets?: { readonly sets: readonly (readonly number[])[]; readonly column: Column } | undefined;
    }
  /** The right side is the one that is built into a table; the left streams past it. */
  | {
      readonly kind: 'join';
      readonly type: JoinType;
      readonly left: Plan;
      readonly right: Plan;
      readonly condition: Expression;
      readonly mark?: Column | undefined;
      /** Whether the right side may use the columns of the left. None is left once subqueries are unnested. */
      readonly lateral?: boolean | undefined;
      /** For ASOF, which is inner or left: an inequality `left op right` that only the nearest right row matches. */
      readonly nearest?: Expression | undefined;
    }
  | { readonly kind: 'sort'; readonly input: Plan; readonly keys: readonly SortKey[] }
  | { readonly kind: 'limit'; readonly input: Plan; readonly count: number | undefined; readonly offset: number }
  /** UNION ALL, in order. `columns[i]` comes from `sources[i]` of each branch, which has its type. */
  | { readonly kind: 'union'; readonly columns: readonly Column[]; readonly branches: readonly Branch[] }
  /** Gives its input's columns and one for each call. */
  | {
      readonly kind: 'window';
      readonly input: Plan;
      readonly partitionBy: readonly Expression[];
      readonly orderBy: readonly SortKey[];
      readonly calls: readonly WindowCall[];
    }
  /** Gives its input's columns and the elements of the lists, side by side; shorter lists are padded with NULL. */
  | { readonly kind: 'unnest'; readonly input: Plan; readonly lists: readonly Assignment[] }
  /** Gives `input`, in which `sharedScan` nodes with this id read `definition`. `materialize` is what the query asked for. */
  | {
      readonly kind: 'share';
      readonly id: number;
      readonly definition: Branch;
      readonly input: Plan;
      readonly materialize?: boolean | undefined;
    }
  /** `columns[i]` is column `indexes[i]` of the `share` or `recursive` node with this id. */
  | {
      readonly kind: 'sharedScan';
      readonly id: number;
      readonly columns: readonly Column[];
      readonly indexes: readonly number[];
    }
  /** Gives `initial`, then `step` until it brings no rows. In `step`, this id names the rows of the round before. */
  | {
      readonly kind: 'recursive';
      readonly id: number;
      readonly columns: readonly Column[];
      readonly initial: Branch;
      readonly step: Branch;
      readonly distinct: boolean;
    };

/** Columns are found by id, never by position. */
export type Plan = Variant & {
  /** Set on every node by the optimiser's last pass. */
  readonly estimatedRows?: number | undefined;
};

export type PlanOf<Kind extends Plan['kind']> = Plan & { readonly kind: Kind };

/** A plan, and some of its columns in order. */
export interface Branch {
  readonly plan: Plan;
  readonly sources: readonly Column[];
}

/** What the binder and the optimiser share while they plan one query. */
export interface PlanContext {
  readonly settings: FunctionSettings;
  newColumn(name: string, type: SqlType): Column;
  /** For `share` and `recursive` nodes. */
  newId(): number;
  /** Runs a small plan to its end in the interpreter, with parameters at their examples, and gives its rows. */
  run(branch: Branch): Datum[][];
}

/** Rules ask at every level of a long chain of joins. The binder must not: its scans are still gaining columns. */
const joinColumns = new WeakMap<Plan, readonly Column[]>();

function columnsOfJoin(plan: PlanOf<'join'>): readonly Column[] {
  if (plan.type === 'semi' || plan.type === 'anti') return outputColumns(plan.left);
  if (plan.type === 'rightSemi' || plan.type === 'rightAnti') return outputColumns(plan.right);
  const columns = joinColumns.get(plan) ?? outputColumns(plan.left).concat(plan.mark ?? outputColumns(plan.right));
  joinColumns.set(plan, columns);
  return columns;
}

export function outputColumns(plan: Plan): readonly Column[] {
  const defined = (items: readonly { column: Column }[]) => {
    exert(items.length);
    return items.map(({ column }) => column);
  };
  switch (plan.kind) {
    case 'scan':
    case 'values':
    case 'union':
    case 'sharedScan':
    case 'recursive':
      return plan.columns;
    case 'filter':
    case 'sort':
    case 'limit':
    case 'share':
      return outputColumns(plan.input);
    case 'project':
      return defined(plan.outputs);
    case 'aggregate':
      return defined([...plan.keys, ...plan.aggregates, ...(plan.groupingSets ? [plan.groupingSets] : [])]);
    case 'window':
      return [...outputColumns(plan.input), ...defined(plan.calls)];
    case 'unnest':
      return [...outputColumns(plan.input), ...defined(plan.lists)];
    case 'join':
      return columnsOfJoin(plan);
  }
}

export function childrenOf(plan: Plan): readonly Plan[] {
  exert(1);
  switch (plan.kind) {
    case 'scan':
    case 'values':
    case 'sharedScan':
      return [];
    case 'join':
      return [plan.left, plan.right];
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
