import { setMaxListeners } from 'node:events';
import { resolve } from 'node:path';
import type { Engine } from '../api/engine.ts';
import { perform } from '../api/tables.ts';
import type { RunContext } from '../bytecode/program.ts';
import { MorselError } from '../errors.ts';
import type { Turns } from '../flight/bounds.ts';
import type { Plan } from '../plan/logical.ts';
import type { StageProfile } from '../profile/profile.ts';
import type { Workshop } from '../sinks/destinations/destination.ts';
import type { RemoteOptions } from '../sources/files/remote/options.ts';
import type { FileSource } from '../sources/files/source.ts';
import { Series } from '../sources/series.ts';
import { ENDED } from '../vm/run.ts';
import type { Warning } from '../warnings.ts';
import { allOrFirstFailure, type Connections, WorkerLost } from './connections.ts';
import { Crew, type Manager } from './crew.ts';
import { ExchangeSource } from './exchange/scan.ts';
import { Store } from './exchange/store.ts';
import type { Member } from './member.ts';
import { Outputs, type Partition } from './outputs.ts';
import { packPlan } from './plan/codec.ts';
import { Exchange, exchangesIn, inputsOf, mapSources, SharedFiles, type Stage, sourcesIn } from './plan/stage.ts';
import type { StageList } from './plan/stage-list.ts';
import type { Location, Outcome, TaskSource } from './protocol.ts';
import { type Listing, listingOf } from './shared-files.ts';
import { type Circumstances, runTask, type Task, type TaskResult } from './task.ts';

/** What all the queries of a database share. */
export interface Surroundings {
  readonly engine: Engine;
  readonly manager: Manager;
  readonly turns: Turns;
  readonly ca: string | undefined;
  /** How a worker at this address is to reach S3. */
  remoteFor(url: string): Promise<RemoteOptions>;
}

/** One pass over the stages that have yet to run, until a worker is lost. */
interface Round {
  readonly members: readonly Member[];
  readonly connections: Connections;
  readonly signal: AbortSignal;
  readonly stages: Map<Stage, Promise<void>>;
}

/** A query that has lost workers so often may be what kills them. */
const MOST_ROUNDS = 5;

export const shapeOf = (exchange: Exchange) => ({
  description: exchange.description,
  columns: exchange.columns,
  rows: exchange.estimateRows(),
});

/** Runs all stages but the last for one run of a statement, and brings that one its inputs. */
export class Execution {
  /** The files of each exchange in the last stage. */
  readonly inputs: Promise<Map<Exchange, readonly string[]>>;
  private readonly surroundings: Surroundings;
  private readonly list: StageList;
  private readonly run: RunContext;
  private readonly circumstances: Circumstances;
  private readonly store: Store;
  private readonly outputs: Outputs;
  private readonly ending = new AbortController();
  private readonly crew: Crew;
  private readonly listings = new Map<FileSource, Promise<Listing>>();
  /** The coordinator's stages that read no other. They run once, whatever becomes of the workers. */
  private readonly snapshots = new Map<Stage, Promise<void>>();
  private readonly warnings = new Set<string>();
  private readonly workshop = Promise.withResolvers<Workshop | undefined>();
  private attempts = 0;

  constructor(
    surroundings: Surroundings,
    list: StageList,
    run: RunContext,
    planned: Pick<Circumstances, 'settings' | 'lastId'>,
  ) {
    this.surroundings = surroundings;
    this.list = list;
    this.run = run;
    this.circumstances = { ...planned, parameters: run.parameters, clock: run.clock };
    this.store = new Store(surroundings.engine.tempDirectory);
    this.outputs = new Outputs(list);
    setMaxListeners(0, this.ending.signal);
    this.crew = new Crew(surroundings.manager, this.ending.signal);
    run.signal.addEventListener('abort', () => this.ending.abort(ENDED));
    this.ending.signal.addEventListener('abort', () => this.workshop.resolve(undefined));
    for (const stage of list.stages) {
      if (stage.place === 'workers' || inputsOf(stage.plan).length > 0) continue;
      this.snapshots.set(stage, this.runHere(stage, stage.plan, this.ending.signal));
      this.snapshots.get(stage)?.catch((error) => this.ending.abort(error));
    }
    this.inputs = this.runRounds()
      .catch((error) => {
        throw this.ending.signal.reason ?? error;
      })
      .finally(() => this.ending.abort(ENDED));
    const settled = Promise.allSettled([this.inputs, ...this.snapshots.values()]);
    // A failure to tidy up must not hide the outcome.
    run.onEnd(() => void settled.then(() => this.store.remove()).catch(() => undefined));
  }

  get profile(): StageProfile[] {
    return this.outputs.profile;
  }

  /** As `Distribution.delegate`. */
  delegate(workshop: Workshop | undefined): () => number {
    this.workshop.resolve(workshop);
    return () => {
      const { folders, rows } = this.outputs.written;
      for (const folder of folders) workshop?.adopt(folder);
      return rows;
    };
  }

  private async runRounds(): Promise<Map<Exchange, readonly string[]>> {
    const { ending, crew } = this;
    using _turn = await this.surroundings.turns.take(ending.signal);
    this.surroundings.manager.watch(ending.signal).catch((error) => ending.abort(error));
    for (let round = 1; ; round++) {
      const connections = await crew.muster();
      const { members } = crew;
      this.outputs.forgetLost();
      const signal = AbortSignal.any([ending.signal, ...members.map((member) => member.signal)]);
      setMaxListeners(0, signal);
      try {
        return await this.inputsOf(this.list.last, { members, connections, signal, stages: new Map() });
      } catch (error) {
        const cause = signal.reason ?? error;
        if (ending.signal.aborted || !(cause instanceof WorkerLost)) throw cause;
        if (round < MOST_ROUNDS) continue;
        throw new MorselError('IO', `The query has lost workers ${MOST_ROUNDS} times, and gives up. ${cause.message}`);
      }
    }
  }

  /** Makes a failure stop the others of its round or, unless a worker was lost, of the query. */
  private readonly heed = (error: unknown): never => {
    if (!(error instanceof WorkerLost)) this.ending.abort(error);
    else this.crew.members.find(({ hold }) => hold === error.hold)?.lose(error.message);
    throw error;
  };

  private async completeInputs(plan: Plan, round: Round): Promise<void> {
    const complete = (stage: Stage) =>
      this.snapshots.get(stage) ??
      round.stages.getOrInsertComputed(stage, () => this.complete(stage, round).catch(this.heed));
    await allOrFirstFailure(inputsOf(plan).map(complete));
    round.signal.throwIfAborted();
  }

  /** Fetches what a plan on the coordinator reads. */
  private async inputsOf(plan: Plan, round: Round): Promise<Map<Exchange, readonly string[]>> {
    await this.completeInputs(plan, round);
    const fetch = async (exchange: Exchange) => {
      const locations = this.outputs.takenBy(exchange, 0, undefined).map((partition) => locationOf(partition));
      const paths = await round.connections
        .fetch(locations, this.store, COORDINATOR.hold, round.signal)
        .catch(this.heed);
      return [exchange, paths] as const;
    };
    return new Map(await allOrFirstFailure(exchangesIn(plan).map(fetch)));
  }

  private async complete(stage: Stage, round: Round): Promise<void> {
    const missing = this.outputs.missingOf(stage);
    if (missing.length === 0) return;
    if (stage.place === 'workers') {
      await this.completeInputs(stage.plan, round);
      await allOrFirstFailure(missing.map((task) => this.runThere(stage, task, round).catch(this.heed)));
      return;
    }
    const paths = await this.inputsOf(stage.plan, round);
    const plan = mapSources(stage.plan, (source) =>
      source instanceof Exchange ? new ExchangeSource(shapeOf(source), () => paths.get(source) ?? []) : source,
    );
    await this.runHere(stage, plan, this.ending.signal);
  }

  private taskOf({ columns, routing }: Stage): Task {
    return {
      ...this.circumstances,
      output: { columns, routing, partitions: this.list.tasks },
      attempt: this.attempts++,
    };
  }

  private async copyOf({ writes }: Stage, { attempt }: Task): Promise<Task['copy']> {
    const workshop = writes && (await this.workshop.promise);
    return (
      workshop && { path: resolve(workshop.path, `task-${attempt}`), options: writes.options, fields: writes.fields }
    );
  }

  private async runHere(stage: Stage, plan: Plan, signal: AbortSignal): Promise<void> {
    const task = this.taskOf(stage);
    const record = this.outputs.begin(stage, 0, task.attempt, undefined);
    const mayRestart = sourcesIn(stage.plan).every((source) => source instanceof Exchange || source instanceof Series);
    const options = { signal, onWarning: (warning: Warning) => this.warn(warning) };
    const result = await perform(
      this.surroundings.engine,
      (activity) => runTask(activity, plan, task, this.store, mayRestart),
      options,
    );
    this.note(result, record);
  }

  private async runThere(stage: Stage, index: number, round: Round): Promise<void> {
    const member = round.members[index % round.members.length];
    const task = this.taskOf(stage);
    const record = this.outputs.begin(stage, index, task.attempt, member);
    const placeholders = sourcesIn(stage.plan) as (Exchange | SharedFiles)[];
    const sources = await allOrFirstFailure(placeholders.map((source) => this.sourceFor(source, index, member)));
    const { ca, remoteFor } = this.surroundings;
    const remote = await remoteFor(member.url);
    // A task that needs no other worker is still of use after one is lost.
    const signal = inputsOf(stage.plan).length > 0 ? round.signal : this.ending.signal;
    const outcome = await member.run(
      { ...task, copy: await this.copyOf(stage, task), plan: packPlan(stage.plan, placeholders), sources, remote, ca },
      signal,
    );
    if (outcome.kind !== 'done') throw this.errorOf(outcome, placeholders, member);
    for (const warning of outcome.warnings) this.warn(warning);
    this.note(outcome, record);
  }

  private note(result: TaskResult, record: (result: TaskResult) => void): void {
    this.run.countInput({ bytes: result.bytesRead });
    record(result);
  }

  private async sourceFor(source: Exchange | SharedFiles, task: number, member: Member): Promise<TaskSource> {
    if (source instanceof SharedFiles) {
      const { files, isWhole } = source;
      const listing = await this.listings.getOrInsertComputed(files, () => listingOf(files, this.run));
      return { kind: 'files', listing, task: isWhole ? undefined : task };
    }
    const partitions = this.outputs.takenBy(source, task, member);
    await allOrFirstFailure(
      partitions.filter(({ holder }) => !holder).map(({ name }) => member.upload(this.store, name)),
    );
    return {
      kind: 'exchange',
      shape: shapeOf(source),
      locations: partitions.map((partition) => locationOf(partition, member)),
    };
  }

  private errorOf(
    outcome: Exclude<Outcome, { kind: 'done' }>,
    sources: readonly unknown[],
    { url }: Member,
  ): MorselError {
    if (outcome.kind === 'lost') return new WorkerLost(outcome.hold, outcome.reason);
    if (outcome.kind === 'failed') {
      const { code, message, span, detail } = outcome;
      const isOfMachine = code === 'IO' || code === 'OUT_OF_MEMORY' || code === 'INTERNAL';
      return new MorselError(code, isOfMachine ? `On the worker ${url}: ${message}` : message, {
        span,
        detail: { ...detail, worker: url },
      });
    }
    const { files } = sources[outcome.source] as SharedFiles;
    const problem = `The workers found other types in ${files.description} than its sample showed`;
    const message = `${problem}, so the coordinator reads it alone. Name the types to have it divided.`;
    this.warn({ code: 'NOT_DISTRIBUTED', message, file: files.exampleFile.path, count: 0, rows: [] });
    return files.keepLocal();
  }

  /** Several tasks may read one file, or one task read it twice. */
  private warn(warning: Warning): void {
    if (this.warnings.size < this.warnings.add(warning.message).size) this.run.warn(warning);
  }
}

const COORDINATOR = { url: '', hold: 'coordinator' };

/** What the coordinator wrote is with its reader. */
function locationOf({ name, holder }: Partition, reader: Omit<Location, 'name'> = COORDINATOR): Location {
  const { url, hold } = holder ?? reader;
  return { url, hold, name };
}
