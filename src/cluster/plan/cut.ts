import { MorselError } from '../../errors.ts';
import { Statistics } from '../../plan/cost/statistics.ts';
import { type Column, reference, someCall } from '../../plan/expression.ts';
import { type Branch, outputColumns, type Plan, type PlanOf } from '../../plan/logical.ts';
import { hasVolatile } from '../../plan/rules/properties.ts';
import { expressionsOf, mapChildren, rewritePlan, somePlan, visitColumns, visitPlan } from '../../plan/transform.ts';
import { mapSources } from '../../plan/transform-copy.ts';
import type { WriteTarget } from '../../sinks/target.ts';
import { FileSource } from '../../sources/files/source.ts';
import { StoredTable } from '../../sources/memory-table/stored-table.ts';
import { Series } from '../../sources/series.ts';
import { isShareable } from '../shared-files.ts';
import { placeAggregate } from './aggregates.ts';
import { type Fragment, hashingAfter, isExchangeScan, type Mover, renamedHashing } from './fragment.ts';
import { isSorted, JoinPlacer } from './joins.ts';
import { firstRows, placeSort } from './sorts.ts';
import { SharedFiles, type Stage, stagesBelow } from './stage.ts';

/** What the node above wants. */
interface Demand {
  /** Whether the order of the rows can show in the result. */
  readonly isOrdered: boolean;
  /** Only so many of the first rows are wanted. */
  readonly enough?: number | undefined;
}

const IN_ORDER: Demand = { isOrdered: true };
/** A longer series may be one that only a LIMIT ends. */
const LONGEST_DIVIDED_SERIES = 1e6;

/**
 * Decides where each node runs, from the scans up. Where rows are spread, the tasks' rows laid end to end are in the
 * order that one process would give, unless they have been shuffled.
 */
class Cutter {
  private readonly mover: Mover;
  private readonly dividesTables: boolean;
  private readonly statistics: Statistics;
  /** Ids are unique and parents come first, so one set serves the whole plan. */
  private readonly needed = new Set<number>();
  private readonly shares = new Map<number, { readonly stage: Stage; readonly rows: Fragment }>();

  constructor(mover: Mover, dividesTables: boolean) {
    this.mover = mover;
    this.dividesTables = dividesTables;
    this.statistics = new Statistics(mover.context);
  }

  cut({ plan, sources }: Branch, target: WriteTarget | undefined): Branch {
    const { mover } = this;
    // This tells the statistics what each share stands for.
    this.statistics.of(plan);
    for (const { id } of sources) this.needed.add(id);
    const placed = this.place(plan, IN_ORDER);
    const partitionKeys = target?.partitioning ? sources.slice(target.stored.length) : [];
    const rows = mover.collocate(placed, partitionKeys.map(reference));
    if (!rows.isSpread) return { plan: rows.plan, sources };
    return { plan: mover.read([{ ...mover.cut({ ...rows, columns: sources }), writes: target }], 'all'), sources };
  }

  /** Whether any of a plan's rows come from outside the coordinator's stage. */
  isRemote(plan: Plan): boolean {
    return somePlan(plan, (node) => this.isDivided(node) || (node.kind === 'sharedScan' && this.shares.has(node.id)));
  }

  private isDivided(plan: Plan): boolean {
    if (plan.kind === 'values') return this.dividesTables && plan.rows.length > 1;
    if (plan.kind !== 'scan') return false;
    const { source } = plan;
    if (source instanceof FileSource) return isShareable(source);
    const isShortSeries = source instanceof Series && source.estimateRows() <= LONGEST_DIVIDED_SERIES;
    return this.dividesTables && (source instanceof StoredTable || isShortSeries);
  }

  private noteNeeds(plan: Plan): void {
    const need = (column: Column) => {
      this.needed.add(column.id);
      return column;
    };
    for (const expression of expressionsOf(plan)) visitColumns(expression, need);
    mapSources(plan, need);
  }

  private place(plan: Plan, demand: Demand): Fragment {
    const columns = outputColumns(plan).filter(({ id }) => this.needed.has(id));
    const here = { plan, columns, rows: plan.estimatedRows ?? 1, isSpread: false };
    if (!this.isRemote(plan)) return here;
    this.noteNeeds(plan);
    return this.mover.estimated({ ...this.dispatch(plan, here, demand), columns, rows: here.rows });
  }

  private dispatch(plan: Plan, here: Fragment, demand: Demand): Fragment {
    const { mover } = this;
    const { isOrdered } = demand;
    const over = (input: Fragment): Fragment => ({ ...input, plan: mapChildren(plan, () => input.plan) });
    switch (plan.kind) {
      case 'scan':
      case 'values':
        if (plan.kind === 'values' || !(plan.source instanceof FileSource)) return this.divide(here);
        return { ...here, plan: { ...plan, source: new SharedFiles(plan.source, false) }, isSpread: true };
      case 'filter':
      case 'unnest':
        return over(this.place(plan.input, { isOrdered }));
      case 'project': {
        const input = this.place(plan.input, demand);
        return { ...over(input), hashing: hashingAfter(input.hashing, plan.outputs) };
      }
      case 'aggregate': {
        const seesOrder = plan.aggregates.some(({ binding, ordinal }) => binding.orderSensitive && !ordinal);
        return placeAggregate(mover, plan, this.place(plan.input, { isOrdered: seesOrder }), here);
      }
      case 'window': {
        // The exchange and the window must see one value of a key, also of a volatile one.
        const { fragment, keys } = mover.withColumns(this.place(plan.input, IN_ORDER), plan.partitionBy);
        const partitionBy = keys.map(reference);
        const input = mover.collocate(fragment, partitionBy);
        return { ...input, plan: { ...plan, input: input.plan, partitionBy } };
      }
      case 'sort':
        return placeSort(mover, plan, this.place(plan.input, IN_ORDER), demand.enough);
      case 'limit': {
        const enough = plan.count === undefined ? undefined : plan.offset + plan.count;
        return over(mover.gather(firstRows(mover, this.place(plan.input, { isOrdered: true, enough }), enough)));
      }
      case 'join': {
        const left = this.place(plan.left, { isOrdered });
        const right = this.place(plan.right, { isOrdered: plan.nearest !== undefined });
        return new JoinPlacer(mover, this.statistics, plan, left, right).place(here, isOrdered && isSorted(plan.left));
      }
      case 'union':
        return this.placeUnion(plan, here, isOrdered);
      case 'share': {
        const rows = { ...this.place(plan.definition.plan, IN_ORDER), columns: plan.definition.sources };
        this.shares.set(plan.id, { stage: mover.cut(rows), rows });
        return this.place(plan.input, demand);
      }
      case 'sharedScan':
        return this.scanShare(plan, here);
      case 'recursive':
        return { ...here, plan: mapChildren(plan, (child) => this.inEachRound(child)) };
    }
  }

  /** A recursion runs on the coordinator. Those of its inputs that are the same in each round may come from workers. */
  private inEachRound(plan: Plan): Plan {
    const varies =
      hasVolatile(plan) || somePlan(plan, (node) => node.kind === 'sharedScan' && !this.shares.has(node.id));
    if (!varies) return this.mover.gather(this.place(plan, IN_ORDER)).plan;
    this.noteNeeds(plan);
    if (plan.kind === 'values') return plan;
    return mapChildren(plan, (child) => this.inEachRound(child));
  }

  private scanShare({ id, columns, indexes }: PlanOf<'sharedScan'>, here: Fragment): Fragment {
    const { stage, rows } = this.shares.get(id) as { stage: Stage; rows: Fragment };
    const { isSpread } = rows;
    const plan = { ...this.mover.read([stage], isSpread ? 'turn' : 'all', columns, true), indexes };
    const sources = indexes.map((index) => stage.columns[index]);
    return { ...here, plan, isSpread, hashing: renamedHashing(rows.hashing, sources, columns) };
  }

  private placeUnion(plan: PlanOf<'union'>, here: Fragment, isOrdered: boolean): Fragment {
    const { mover } = this;
    const parts = plan.branches.map(({ plan, sources }) => ({ ...this.place(plan, { isOrdered }), columns: sources }));
    const joined = (inputs: readonly Plan[], isSpread: boolean): Fragment => {
      const branches = plan.branches.map((branch, at) => ({ ...branch, plan: inputs[at] }));
      return { ...here, plan: { ...plan, branches }, isSpread };
    };
    const isSmall = mover.areFew(here.rows) && (isOrdered || !parts.every(({ isSpread }) => isSpread));
    if (isSmall || !parts.some(({ isSpread }) => isSpread)) {
      const distinct = (part: Fragment) => ({ ...part, columns: [...new Set(part.columns)] });
      return joined(
        parts.map((part) => mover.gather(distinct(part)).plan),
        false,
      );
    }
    // Each task would give its rows of every branch, so in order to follow each other the branches are stored.
    if (isOrdered)
      return {
        ...here,
        plan: mover.read(
          parts.map((part) => mover.cut(part)),
          'turn',
          plan.columns,
        ),
        isSpread: true,
      };
    return joined(
      parts.map((part) => (part.isSpread ? part.plan : mover.read([mover.cut(part)], 'turn'))),
      true,
    );
  }

  /** Hands out the rows that the coordinator has, a stretch to each task. */
  private divide(rows: Fragment): Fragment {
    const { mover } = this;
    const length = Math.ceil(rows.rows / mover.tasks);
    const stages = Array.from({ length: mover.tasks }, (_, task) => {
      const count = task < mover.tasks - 1 ? length : undefined;
      return mover.cut({
        ...rows,
        plan: { kind: 'limit', input: rows.plan, offset: task * length, count },
        rows: length,
      });
    });
    return { ...rows, plan: mover.read(stages, 'turn'), isSpread: true };
  }
}

function refuseClosures(root: Plan): void {
  visitPlan(root, (plan) => {
    for (const expression of expressionsOf(plan)) {
      someCall(expression, ({ name, external }) => {
        if (!external) return false;
        const problem = `The function "${name}" lives in this process, and cannot be sent to the cluster`;
        const remedy = 'Put the rows in a table with CREATE TABLE ... AS, and call it on that';
        throw new MorselError('UNSUPPORTED', `${problem}. ${remedy}.`, { detail: { function: name } });
      });
    }
  });
}

const isPlainScan = (plan: Plan): boolean =>
  plan.kind === 'filter' || plan.kind === 'project' || plan.kind === 'limit'
    ? isPlainScan(plan.input)
    : plan.kind === 'scan';

/**
 * Gives the coordinator's own tables stages that do nothing but read them. Those start with the query, so that all see
 * one snapshot, and never have to run again.
 */
function isolateSnapshots(mover: Mover, stage: Stage): void {
  if (stage.place === 'workers' || isPlainScan(stage.plan)) return;
  stage.plan = rewritePlan(stage.plan, (plan) => {
    if (plan.kind !== 'scan' || isExchangeScan(plan) || plan.source instanceof Series) return plan;
    return mover.whole({ plan, columns: plan.columns, rows: plan.estimatedRows ?? 1, isSpread: false });
  });
}

/** The last stage of an optimised plan, through whose scans the others are found, unless it would be the only one. */
export function cutIntoStages(
  branch: Branch,
  mover: Mover,
  dividesTables: boolean,
  target?: WriteTarget,
): Branch | undefined {
  const cutter = new Cutter(mover, dividesTables);
  if (!cutter.isRemote(branch.plan)) return undefined;
  refuseClosures(branch.plan);
  const last = cutter.cut(branch, target);
  for (const stage of stagesBelow(last.plan)) isolateSnapshots(mover, stage);
  return last;
}
