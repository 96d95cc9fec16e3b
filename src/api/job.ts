import type { Profile } from '../profile/profile.ts';
import type { Field } from '../types/sql-type.ts';
import { ENDED } from '../vm/run.ts';
import { Activity } from './activity.ts';
import type { Engine } from './engine.ts';
import { asMorselError, withExcerpt } from './failure.ts';
import { type Answer, discardRows, type Request, Script } from './script.ts';

/** Ends a stream whose reader has let go of it without leaving it. */
const droppedStreams = new FinalizationRegistry<Job>((job) => job.cancel(ENDED));

/**
 * One way of consuming a request, used once. Where a value of a file does not fit the type that was guessed, or memory
 * runs out, it starts the statement again, unless rows have been delivered.
 */
export class Job extends Activity {
  private readonly request: Request;
  private script: Script | undefined;

  constructor(engine: Engine, request: Request) {
    super(engine, request.access);
    this.request = request;
  }

  /** That of the last statement, once it has ended, if the request asked for one. */
  get profile(): Profile | undefined {
    return this.script?.profiler?.profile;
  }

  /** Whether the last statement reads files whose types may still turn out otherwise. */
  get guessesTypes(): boolean {
    return this.script?.guessesTypes ?? false;
  }

  async collect<T>(consume: (answer: Answer) => Promise<T>): Promise<T> {
    try {
      const script = this.start();
      for (;;) {
        try {
          const answer = script.answer();
          const value = await consume(answer instanceof Promise ? await answer : answer);
          script.profiler?.finish();
          return value;
        } catch (error) {
          if (!(await script.recoverFrom(error))) throw error;
        }
      }
    } catch (error) {
      throw this.explain(error);
    } finally {
      this.end();
    }
  }

  drain(): Promise<void> {
    return this.collect(discardRows);
  }

  stream<T>(produce: (answer: Answer) => AsyncIterable<T>): AsyncGenerator<T, void> {
    const batches = this.deliver(produce);
    droppedStreams.register(batches, this);
    return batches;
  }

  private async *deliver<T>(produce: (answer: Answer) => AsyncIterable<T>): AsyncGenerator<T, void> {
    let hasDelivered = false;
    try {
      const script = this.start();
      for (;;) {
        try {
          for await (const batch of produce(await script.answer())) {
            this.throwIfCancelled();
            if (!hasDelivered) this.claimMemory();
            hasDelivered = true;
            this.isParked = true;
            yield batch;
            this.isParked = false;
            this.throwIfCancelled();
          }
          script.profiler?.finish();
          return;
        } catch (error) {
          if (hasDelivered || !(await script.recoverFrom(error))) throw error;
        }
      }
    } catch (error) {
      throw this.explain(error);
    } finally {
      this.end();
    }
  }

  async describe(): Promise<readonly Field[]> {
    try {
      return await this.start().describe();
    } catch (error) {
      throw this.explain(error);
    } finally {
      this.end();
    }
  }

  private start(): Script {
    this.begin(this.request.options);
    this.script = new Script(this, this.request);
    return this.script;
  }

  private explain(error: unknown): Error {
    const { text } = this.request;
    return withExcerpt(asMorselError(error), text, this.script?.plannedText ?? text);
  }
}
