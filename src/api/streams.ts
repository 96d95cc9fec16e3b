import { PassThrough, Readable } from 'node:stream';
import { MorselError } from '../errors.ts';
import { STREAM_FORMATS, type StreamFormat, streamOptions } from '../sinks/stream-formats.ts';
import { ENDED } from '../vm/run.ts';
import type { Engine } from './engine.ts';
import { Job } from './job.ts';
import { show } from './options.ts';
import type { Request } from './script.ts';

/** `Readable.from` would not do: once destroyed, it waits for the next chunk, and a query may take long over that. */
function readableOf(job: Job, groups: AsyncGenerator<readonly unknown[]>, objectMode: boolean): Readable {
  async function pushMore(stream: Readable): Promise<void> {
    let next = await groups.next();
    while (next.value?.length === 0) next = await groups.next();
    for (const chunk of next.done ? [null] : next.value) stream.push(chunk);
  }
  return new Readable({
    objectMode,
    read() {
      pushMore(this).catch((error) => this.destroy(error));
    },
    destroy(error, done) {
      job.cancel(ENDED);
      const finish = () => done(error);
      groups.return(undefined).then(finish, finish);
    },
  });
}

export function rowStream(engine: Engine, request: Request): Readable {
  const job = new Job(engine, request);
  const groups = job.stream(({ result, run, options }) => result.streamObjects(run, options));
  return readableOf(job, groups, true);
}

export function byteStream(engine: Engine, request: Request, format: StreamFormat): Readable {
  if (!STREAM_FORMATS.includes(format)) {
    throw new MorselError('INPUT', `A stream's format is one of ${STREAM_FORMATS.join(', ')}, not ${show(format)}.`);
  }
  const pipe = new PassThrough();
  const job = new Job(engine, { ...request, into: { path: '(stream)', options: streamOptions(format), stream: pipe } });
  async function* groups() {
    job.drain().then(
      () => pipe.end(),
      (error) => pipe.destroyed || pipe.destroy(error),
    );
    for await (const bytes of pipe) yield [bytes];
  }
  return readableOf(job, groups(), false);
}
