import type { Engine } from '../api/engine.ts';
import type { RunContext } from '../bytecode/program.ts';
import type { SettingValues } from '../catalog/settings.ts';
import { Turns } from '../flight/bounds.ts';
import type { Branch, Plan } from '../plan/logical.ts';
import { expressionsOf, somePlan, subqueriesIn } from '../plan/transform.ts';
import type { RemoteOptions } from '../sources/files/remote/options.ts';
import { FileSource } from '../sources/files/source.ts';
import { Connections } from './connections.ts';
import type { Manager } from './crew.ts';
import type { Distributor } from './distribution.ts';
import { ExchangeSource } from './exchange/scan.ts';
import { Execution, type Surroundings, shapeOf } from './execution.ts';
import type { ClusterOptions, WorkerAddresses } from './options.ts';
import { cutIntoStages } from './plan/cut.ts';
import { Mover } from './plan/fragment.ts';
import { Exchange, mapSources, stagesBelow } from './plan/stage.ts';
import { StageList } from './plan/stage-list.ts';
import { RayJob } from './ray/job.ts';
import { isShareable } from './shared-files.ts';

/** Each query keeps a call open to each worker. A connection takes 256. */
const MOST_QUERIES = 64;

function unmanaged({ urls, token }: WorkerAddresses, ca: string | undefined): Manager {
  const roster = { urls: [...urls], connections: new Connections(token, ca) };
  return {
    patienceMs: 0,
    roster: async () => roster,
    watch: async () => undefined,
    close: async () => roster.connections.close(),
  };
}

const readsSharedFiles = (root: Plan): boolean =>
  somePlan(root, (plan) =>
    plan.kind === 'scan'
      ? plan.source instanceof FileSource && isShareable(plan.source)
      : expressionsOf(plan)
          .flatMap(subqueriesIn)
          .some((subquery) => readsSharedFiles(subquery.plan)),
  );

const isPrivate = (url: string): boolean => /^grpc\+tls:|^grpc:\/\/(127(\.\d+){3}|\[::1\]):/.test(url);

/** The workers of one database. */
export class Cluster implements Surroundings {
  readonly engine: Engine;
  readonly manager: Manager;
  readonly turns = new Turns(MOST_QUERIES, Number.POSITIVE_INFINITY);
  readonly ca: string | undefined;
  /** How many there were at the last look. */
  private size = 0;

  constructor(engine: Engine, given: string | ClusterOptions) {
    const options: ClusterOptions = typeof given === 'string' ? { ray: given } : given;
    const ca = options.ca && Buffer.from(options.ca).toString();
    const manager = 'urls' in options ? unmanaged(options, ca) : new RayJob(options, ca);
    this.engine = engine;
    this.ca = ca;
    this.manager = {
      patienceMs: manager.patienceMs,
      watch: (signal) => manager.watch(signal),
      close: () => manager.close(),
      roster: async (signal) => {
        const roster = await manager.roster(signal);
        this.size = roster.urls.length;
        return roster;
      },
    };
  }

  /** Starts the workers, unless the statement has nothing for them. */
  async distributorFor(
    { plan: bound }: Branch,
    settings: SettingValues,
    signal: AbortSignal,
  ): Promise<Distributor | undefined> {
    const { forceDistribution } = settings;
    if (forceDistribution === 'off' && !readsSharedFiles(bound)) return undefined;
    const tasks = (await this.manager.roster(signal)).urls.length;
    return (branch, context, program, target) => {
      const mover = new Mover(context, tasks, forceDistribution === 'shuffle');
      const last = cutIntoStages(branch, mover, forceDistribution !== 'off', target);
      if (!last) return undefined;
      program.relyOn(() => this.size === tasks);
      const list = new StageList([...stagesBelow(last.plan)], last.plan, tasks);
      const planned = { settings, lastId: context.newId() };
      const executions = new WeakMap<RunContext, Execution>();
      const locate = (exchange: Exchange) => async (run: RunContext) => {
        const { inputs } = executions.getOrInsertComputed(run, () => new Execution(this, list, run, planned));
        return (await inputs).get(exchange) ?? [];
      };
      const plan = mapSources(last.plan, (source) =>
        source instanceof Exchange ? new ExchangeSource(shapeOf(source), locate(source)) : source,
      );
      return {
        last: { ...last, plan },
        print: () => list.print(),
        delegate: (run, workshop) => executions.get(run)?.delegate(workshop) ?? (() => 0),
        profileOf: (run) => executions.get(run)?.profile ?? [],
      };
    };
  }

  /** Keys never cross a network in the clear. Without them, a worker looks for its own, as in its machine's role. */
  readonly remoteFor = async (url: string): Promise<RemoteOptions> => {
    const { http: { retries, timeout } = {}, s3: { credentials: given, ...s3 } = {} } = this.engine.files.options;
    const sent = given === 'anonymous' || isPrivate(url) ? given : undefined;
    return { http: { retries, timeout }, s3: { ...s3, credentials: typeof sent === 'function' ? await sent() : sent } };
  };

  close(): Promise<void> {
    return this.manager.close();
  }
}
