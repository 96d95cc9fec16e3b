import type { StageProfile } from '../profile/profile.ts';
import { fileName } from './exchange/store.ts';
import type { Member } from './member.ts';
import { type Exchange, inputsOf, type Stage } from './plan/stage.ts';
import type { StageList } from './plan/stage-list.ts';
import type { TaskResult } from './task.ts';

/** A worker, or undefined for the coordinator. */
type Holder = Member | undefined;

interface Output extends TaskResult {
  readonly attempt: number;
  readonly holder: Holder;
  readonly timeMs: number;
}

export interface Partition {
  readonly name: string;
  readonly holder: Holder;
}

interface Progress {
  /** By task. */
  outputs: (Output | undefined)[];
  attempts: number;
  shuffledBytes: number;
  startedAt?: number;
  endedAt?: number;
}

const sum = (values: readonly (number | undefined)[]): number =>
  values.reduce<number>((all, value) => all + (value ?? 0), 0);

/** Which attempt of each task counts, and where its rows are. */
export class Outputs {
  private readonly list: StageList;
  private readonly progress = new Map<Stage, Progress>();
  /** The partitions that each has been sent. */
  private readonly copies = new Map<Holder, Set<string>>();

  constructor(list: StageList) {
    this.list = list;
  }

  private of(stage: Stage): Progress {
    return this.progress.getOrInsertComputed(stage, () => ({
      outputs: Array.from({ length: this.list.tasksOf(stage) }),
      attempts: 0,
      shuffledBytes: 0,
    }));
  }

  missingOf(stage: Stage): number[] {
    return this.of(stage).outputs.flatMap((output, task) => (output ? [] : [task]));
  }

  /** Gives what takes the result of the attempt. */
  begin(stage: Stage, task: number, attempt: number, holder: Holder): (result: TaskResult) => void {
    const [progress, startedAt] = [this.of(stage), performance.now()];
    progress.attempts++;
    progress.startedAt ??= startedAt;
    return (result) => {
      progress.endedAt = performance.now();
      progress.outputs[task] = { ...result, attempt, holder, timeMs: progress.endedAt - startedAt };
    };
  }

  /**
   * Forgets the outputs of lost workers, and all that was made from their stages. A task that runs again may give other
   * rows, as under `random()`, so no stage may have read some from one attempt and some from another.
   */
  forgetLost(): void {
    const changed = new Set<Stage>();
    for (const stage of this.list.stages) {
      const progress = this.of(stage);
      const isStale = inputsOf(stage.plan).some((input) => changed.has(input));
      const isGone = (output: Output | undefined) => output !== undefined && (isStale || output.holder?.signal.aborted);
      if (isStale || progress.outputs.some(isGone)) changed.add(stage);
      progress.outputs = progress.outputs.map((output) => (isGone(output) ? undefined : output));
    }
  }

  /** The partitions that one task reads through an exchange, in order. They count as sent to its holder. */
  takenBy({ stages, taking }: Exchange, task: number, reader: Holder): Partition[] {
    const all = stages.flatMap((stage) =>
      this.of(stage).outputs.map((output) => ({ stage, output: output as Output })),
    );
    const [first, end] = [task, task + 1].map((edge) => Math.ceil((all.length * edge) / this.list.tasks));
    const copies = this.copies.getOrInsertComputed(reader, () => new Set());
    return (taking === 'turn' ? all.slice(first, end) : all).flatMap(({ stage, output: { attempt, holder, bytes } }) =>
      (taking === 'partition' ? [task] : [...bytes.keys()]).flatMap((partition) => {
        const [name, size] = [fileName(attempt, partition), bytes[partition]];
        if (size === undefined) return [];
        if (holder !== reader && copies.size < copies.add(name).size) this.of(stage).shuffledBytes += size;
        return [{ name, holder }];
      }),
    );
  }

  /** The folders in which tasks have written partitions of a COPY, and their rows. */
  get written(): { folders: string[]; rows: number } {
    const outputs = this.list.stages.flatMap((stage) => this.of(stage).outputs.filter((output) => output?.folder));
    return {
      folders: outputs.flatMap((output) => output?.folder ?? []),
      rows: sum(outputs.map((output) => output?.rows)),
    };
  }

  get profile(): StageProfile[] {
    const { list } = this;
    return list.stages.map((stage) => {
      const { outputs, attempts, shuffledBytes, startedAt = 0, endedAt = startedAt } = this.of(stage);
      return {
        ...list.outlineOf(stage),
        reruns: Math.max(attempts - outputs.length, 0),
        rows: sum(outputs.map((output) => output?.rows)),
        bytes: sum(outputs.flatMap((output) => output?.bytes)),
        shuffledBytes,
        timeMs: endedAt - startedAt,
        taskMs: sum(outputs.map((output) => output?.timeMs)),
      };
    });
  }
}
