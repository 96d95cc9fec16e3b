import { internal } from '../../errors.ts';
import type { Column } from '../../plan/expression.ts';
import type { Plan } from '../../plan/logical.ts';
import { rewritePlan, visitPlan } from '../../plan/transform.ts';
import type { WriteTarget } from '../../sinks/target.ts';
import type { FileSource } from '../../sources/files/source.ts';
import type { ColumnEstimates, Scan, TableSource } from '../../sources/table-source.ts';
import type { Field } from '../../types/sql-type.ts';

/** How a task divides its rows into one partition for each task that reads them. */
export type Routing =
  | { readonly kind: 'hash'; readonly keys: readonly Column[] }
  /** The plan works the partition out, by `key`. */
  | { readonly kind: 'range'; readonly key: Column; readonly partition: Column };

/** A plan whose rows are stored for later stages. On the workers it is many tasks, and on the coordinator one. */
export interface Stage {
  readonly place: 'workers' | 'coordinator';
  /** A join that is planned later may still put a filter on top. */
  plan: Plan;
  readonly columns: readonly Column[];
  /** An estimate, for all tasks together. */
  readonly rows: number;
  readonly routing: Routing | undefined;
  /** Set where each task has whole partitions of this COPY, and writes them itself if it can reach the folder. */
  readonly writes?: WriteTarget | undefined;
}

/**
 * What a task takes of the outputs of earlier tasks, which it reads in the order of those tasks: all rows, its own
 * partition of each output, or its turn in the list of whole outputs.
 */
export type Taking = 'all' | 'partition' | 'turn';

/** Stands in a stage's plan for a source that each task has its own of. */
abstract class Placeholder implements TableSource {
  abstract readonly description: string;
  abstract readonly columns: readonly Field[];
  abstract estimateRows(): number;

  estimateColumn(): ColumnEstimates {
    return {};
  }

  scan(): Scan {
    return internal(`The task has no ${this.description}`);
  }
}

export class Exchange extends Placeholder {
  description = 'exchange';
  readonly columns: readonly Column[];
  /** They all have the same types. */
  readonly stages: readonly Stage[];
  readonly taking: Taking;
  /** Whether the stages have other readers too, so that no filter of this one may go into them. */
  readonly isBorrowed: boolean;
  private readonly rows: number;

  constructor(stages: readonly Stage[], taking: Taking, rows: number, isBorrowed: boolean) {
    super();
    this.columns = stages[0].columns;
    this.stages = stages;
    this.taking = taking;
    this.rows = rows;
    this.isBorrowed = isBorrowed;
  }

  estimateRows(): number {
    return this.rows;
  }
}

/** Files that the workers can read: each task a part of them, or each task all. */
export class SharedFiles extends Placeholder {
  readonly description: string;
  readonly columns: readonly Field[];
  readonly files: FileSource;
  readonly isWhole: boolean;

  constructor(files: FileSource, isWhole: boolean) {
    super();
    this.description = `${isWhole ? 'all' : 'part'} of ${files.description}`;
    this.columns = files.columns;
    this.files = files;
    this.isWhole = isWhole;
  }

  estimateRows(): number {
    return this.files.estimateRows();
  }
}

export function sourcesIn(plan: Plan): TableSource[] {
  const sources = new Set<TableSource>();
  visitPlan(plan, (node) => node.kind === 'scan' && sources.add(node.source));
  return [...sources];
}

export const exchangesIn = (plan: Plan): Exchange[] => sourcesIn(plan).filter((source) => source instanceof Exchange);

export const inputsOf = (plan: Plan): Stage[] => [...new Set(exchangesIn(plan).flatMap(({ stages }) => stages))];

export const mapSources = (plan: Plan, change: (source: TableSource) => TableSource): Plan =>
  rewritePlan(plan, (node) => (node.kind === 'scan' ? { ...node, source: change(node.source) } : node));

/** The stages that a plan needs, each after those that it reads. */
export function stagesBelow(plan: Plan, found = new Set<Stage>()): Set<Stage> {
  for (const stage of inputsOf(plan)) if (!found.has(stage)) stagesBelow(stage.plan, found).add(stage);
  return found;
}
