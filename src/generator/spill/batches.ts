import type { Action } from '../../bytecode/program.ts';
import type { Column } from '../../plan/expression.ts';
import { finishSetup, type Stream } from '../stream.ts';
import type { Partitions } from './partitions.ts';

/**
 * Runs an operator once for each batch, and frees all that it held after each. `generate` adds its pipelines, and gives
 * those that stay open, with `columns`. The loop takes its place in the program once the last of them is finished, so
 * that whatever consumes the rows is part of it. `prepare` adds pipelines whose results may outlast the batch.
 */
export function forEachBatch(
  partitions: Partitions,
  columns: readonly Column[],
  generate: () => Stream[],
  prepare?: () => void,
): Stream[] {
  const { generation } = partitions;
  const { program } = generation;
  finishSetup(generation);
  const head = program.setAside(() => {
    const probe = partitions.advance();
    prepare?.();
    return probe;
  });
  const { result: streams, actions, resets, drops } = program.setAside(generate);
  const body: Action[] = [...head.actions, ...actions];

  let open = streams.length;
  for (const stream of streams) {
    // Text may point into the batch's states, so a consumer that holds on to it must make a copy.
    stream.precomputed.clear();
    for (const column of columns) {
      const value = stream.get(column);
      if (!value.coded) stream.set(column, { ...value, data: stream.b.fleeting(value.data) });
    }
    stream.place = (finish) => {
      const last = program.setAside(finish);
      body.push(...last.actions);
      if (--open === 0) {
        body.push(...head.resets, ...resets, ...drops);
        program.act({ kind: 'repeat', probe: head.result, enough: Infinity, mostRounds: Infinity, body });
      }
      return last.result;
    };
  }
  return streams;
}
