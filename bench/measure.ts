import { setTimeout } from 'node:timers/promises';
import { difference, type TextRow, withoutLimit } from './answers.ts';
import { checksum } from './checksum.ts';
import { benchPath } from './data.ts';
import { Process, type Timing } from './process.ts';
import type { Measurement, Outcome, WorkloadResult } from './results.ts';
import type { BenchOptions, Contender, Query, Sql, Workload } from './suite.ts';
import { sqlFor } from './suite.ts';

/** Lets work that an engine does after its answer, such as compiling or freeing, end before the next one's turn. */
const PAUSE_MS = 15;

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

function summary([first, ...later]: readonly Timing[]): Measurement {
  return {
    firstMs: first.ms,
    hotMs: median((later.length > 0 ? later : [first]).map(({ ms }) => ms)),
    peakBytes: Math.max(first.peakBytes, ...later.map(({ peakBytes }) => peakBytes)),
    heldBytes: first.heldBytes,
  };
}

async function setUp(engine: Process, statements: readonly Sql[]): Promise<Measurement> {
  // An engine with nothing to load is still waited for, so that none starts while another is timed.
  const steps: Timing[] = [];
  for (const sql of statements.length > 0 ? statements : ['SELECT 1']) steps.push(await engine.time(sql));
  const ms = steps.reduce((sum, step) => sum + step.ms, 0);
  const peakBytes = Math.max(...steps.map((step) => step.peakBytes));
  return summary([{ ms, peakBytes, heldBytes: steps[steps.length - 1].heldBytes }]);
}

async function answerOf(engine: Process, { sql, checksumOf }: Query): Promise<TextRow[]> {
  if (checksumOf === undefined) return engine.answer(sql);
  const select = sqlFor(checksumOf, engine.contender.engine);
  return engine.answer(checksum(select, await engine.types(select)));
}

/** One query's runs and answers, on engines that may come in several groups. */
class Trial {
  readonly query: Query;
  readonly outcomes: Outcome[] = [];
  private readonly ours: Contender;
  private ourAnswer: TextRow[] | undefined;

  constructor(query: Query, ours: Contender) {
    this.query = query;
    this.ours = ours;
  }

  /** Runs the query on each engine in turn, again and again, and then checks their answers. */
  async run(engines: readonly Process[], runs: number): Promise<void> {
    const { sql, reset } = this.query;
    const entries = engines.map((engine) => ({ engine, timings: [] as Timing[], outcome: {} as Outcome }));
    const onEach = async (step: (entry: (typeof entries)[number]) => Promise<void>) => {
      for (const entry of entries.filter(({ outcome }) => !outcome.error)) {
        await step(entry).catch(({ message }: Error) => {
          entry.outcome = { error: message.split('\n')[0].replaceAll(benchPath('data/'), '') };
        });
      }
    };
    for (let run = 0; run <= runs; run++) {
      await onEach(async ({ engine, timings }) => {
        if (reset) await engine.time(reset);
        this.query.before?.(engine.contender.engine);
        timings.push(await engine.time(sql));
        await setTimeout(PAUSE_MS);
      });
    }
    await onEach(async (entry) => {
      entry.outcome = { measurement: summary(entry.timings), differs: await this.check(entry.engine, engines[0]) };
    });
    if (reset) await onEach(async ({ engine }) => void (await engine.time(reset)));
    this.outcomes.push(...entries.map(({ outcome }) => outcome));
  }

  private async check(engine: Process, first: Process): Promise<string | undefined> {
    const { sql, ties } = this.query;
    const answer = await answerOf(engine, this.query);
    if (engine.contender === this.ours) this.ourAnswer = answer;
    if (!this.ourAnswer) return undefined;
    const digits = engine.contender.roundsDecimals ? 'rounded' : 'all';
    const strictly = difference(this.ourAnswer, answer, 'in order', digits);
    if (!strictly || !ties) return strictly;
    const loosely = difference(this.ourAnswer, answer, 'any order', digits);
    if (!loosely || first.contender !== this.ours) return loosely;
    return difference(
      await first.answer(sql, withoutLimit),
      await engine.answer(sql, withoutLimit),
      'any order',
      digits,
    );
  }
}

export async function measure(workload: Workload, options: BenchOptions): Promise<WorkloadResult> {
  const { contenders, partial = false, runs = options.runs } = workload;
  const { threads, memoryLimit } = options;
  const apart = options.apart || workload.apart === true;
  const trials = workload.queries.map((query) => new Trial(query, contenders[0]));
  const setup: Measurement[] = [];
  for (const group of apart ? contenders.map((contender) => [contender]) : [contenders]) {
    const engines = group.map((contender) => new Process(contender, memoryLimit));
    try {
      for (const engine of engines) {
        const failed = (cause: Error) => Promise.reject(new Error(`${engine.contender.label}: ${cause.message}`));
        setup.push(await setUp(engine, engine.contender.setup ?? workload.setup).catch(failed));
      }
      for (const trial of trials) await trial.run(engines, runs);
    } finally {
      await Promise.all(engines.map((engine) => engine.close()));
    }
  }
  return {
    name: memoryLimit ? `${workload.name}, within ${memoryLimit}` : workload.name,
    contenders: contenders.map(({ label }) => label),
    threads,
    runs,
    apart,
    partial,
    setup,
    queries: trials.map(({ query, outcomes }) => ({ name: query.name, outcomes })),
  };
}
