import { rowBytes } from '../../generator/spill/policy.ts';
import { type Column, type Expression, reference } from '../../plan/expression.ts';
import type { Plan, PlanContext, PlanOf } from '../../plan/logical.ts';
import { assign, freshColumn, passThrough, project } from '../../plan/transform-build.ts';
import { Exchange, type Routing, type Stage, type Taking } from './stage.ts';

/** For each key of a hash exchange, the columns that equal it in every row. */
export type Hashing = readonly (readonly Column[])[];

/** The top of a stage that is still open. The estimates in its plan are those of one task. */
export interface Fragment {
  readonly plan: Plan;
  /** Those that something above uses. */
  readonly columns: readonly Column[];
  /** In all tasks together. */
  readonly rows: number;
  /** Whether each task on the workers has some of the rows. If not, the coordinator has all. */
  readonly isSpread: boolean;
  readonly hashing?: Hashing | undefined;
}

export type ExchangeScan = PlanOf<'scan'> & { readonly source: Exchange };

export const isExchangeScan = (plan: Plan): plan is ExchangeScan =>
  plan.kind === 'scan' && plan.source instanceof Exchange;

export const bytesOf = ({ rows, columns }: Pick<Fragment, 'rows' | 'columns'>): number => rows * rowBytes(columns, 1);

export const isAmong = (expression: Expression, columns: readonly Column[]): boolean =>
  expression.kind === 'column' && columns.some(({ id }) => id === expression.column.id);

/** Whether rows that agree in these keys are sure to be in one task. */
export const keepsTogether = ({ hashing }: Fragment, keys: readonly Expression[]): boolean =>
  hashing?.every((equals) => keys.some((key) => isAmong(key, equals))) ?? false;

/** Fewer rows than this are not worth the tasks of a stage. */
const FEW_ROWS = 20_000;

/** Moves the rows of fragments between tasks. */
export class Mover {
  readonly context: PlanContext;
  /** Of each stage on the workers. */
  readonly tasks: number;
  /** For tests: whether to shuffle wherever that is right, whatever it costs. */
  readonly isEager: boolean;

  constructor(context: PlanContext, tasks: number, isEager: boolean) {
    this.context = context;
    this.tasks = tasks;
    this.isEager = isEager;
  }

  areFew(rows: number): boolean {
    return !this.isEager && rows < FEW_ROWS;
  }

  /** Sets the estimate of the top node. */
  estimated(fragment: Fragment): Fragment {
    const estimatedRows = Math.ceil(fragment.rows / (fragment.isSpread ? this.tasks : 1));
    return { ...fragment, plan: { ...fragment.plan, estimatedRows } };
  }

  /** The fragment with a column for each of the expressions, so that they are worked out once. */
  withColumns(fragment: Fragment, expressions: readonly Expression[]): { fragment: Fragment; keys: Column[] } {
    const outputs = fragment.columns.map(passThrough);
    const keys = expressions.map((expression) => {
      if (expression.kind === 'column') return expression.column;
      outputs.push(assign(expression, 'key', this.context));
      return outputs[outputs.length - 1].column;
    });
    if (outputs.length === fragment.columns.length) return { fragment, keys };
    const columns = outputs.map(({ column }) => column);
    return { fragment: this.estimated({ ...fragment, plan: project(fragment.plan, outputs), columns }), keys };
  }

  cut({ plan, columns, rows, isSpread }: Fragment, routing?: Routing): Stage {
    return { place: isSpread ? 'workers' : 'coordinator', plan, columns, rows, routing };
  }

  read(stages: readonly Stage[], taking: Taking, columns = stages[0].columns, isBorrowed = false): ExchangeScan {
    const rows = stages.reduce((sum, stage) => sum + stage.rows, 0);
    const estimatedRows = Math.ceil(rows / (taking === 'all' ? 1 : this.tasks));
    const source = new Exchange(stages, taking, estimatedRows, isBorrowed);
    return { kind: 'scan', source, columns, indexes: [...columns.keys()], estimatedRows };
  }

  /** All rows of a scan's stages under new columns, beside the scan itself. */
  borrow({ source, columns, indexes }: ExchangeScan): ExchangeScan {
    const fresh = columns.map((column) => freshColumn(column, this.context));
    return { ...this.read(source.stages, 'all', fresh, true), indexes };
  }

  /** The same rows in the same tasks, as a scan of stored ones. */
  stored(fragment: Fragment): Fragment & { readonly plan: ExchangeScan } {
    const { plan, isSpread } = fragment;
    return {
      ...fragment,
      plan: isExchangeScan(plan) ? plan : this.read([this.cut(fragment)], isSpread ? 'turn' : 'all'),
    };
  }

  /** All rows, for whichever task reads the plan. */
  whole(fragment: Fragment): ExchangeScan {
    const { source, columns, indexes } = this.stored(fragment).plan;
    return { ...this.read(source.stages, 'all', columns, source.isBorrowed), indexes };
  }

  /** Rows keep their order. */
  gather(fragment: Fragment): Fragment {
    if (!fragment.isSpread) return fragment;
    return { ...fragment, plan: this.whole(fragment), isSpread: false, hashing: undefined };
  }

  /** Rows that end up in one task keep their order. */
  shuffle(input: Fragment, expressions: readonly Expression[]): Fragment {
    const { fragment, keys } = this.withColumns(input, expressions);
    const plan = this.read([this.cut(fragment, { kind: 'hash', keys })], 'partition');
    return { ...fragment, plan, isSpread: true, hashing: keys.map((key) => [key]) };
  }

  /** Brings together the rows that agree in the keys. With no keys, those are all. */
  collocate(fragment: Fragment, keys: readonly Expression[]): Fragment {
    if (!fragment.isSpread || keepsTogether(fragment, keys)) return fragment;
    return keys.length === 0 || this.areFew(fragment.rows) ? this.gather(fragment) : this.shuffle(fragment, keys);
  }
}

/** What is left of a hashing above a node with these outputs. */
export function hashingAfter(
  hashing: Hashing | undefined,
  outputs: readonly { readonly column: Column; readonly expression: Expression }[],
): Hashing | undefined {
  const kept = hashing?.map((equals) =>
    outputs.filter(({ expression }) => isAmong(expression, equals)).map(({ column }) => column),
  );
  return kept?.every((equals) => equals.length > 0) ? kept : undefined;
}

export const renamedHashing = (hashing: Hashing | undefined, from: readonly Column[], to: readonly Column[]) =>
  hashingAfter(
    hashing,
    to.map((column, at) => ({ column, expression: reference(from[at]) })),
  );
