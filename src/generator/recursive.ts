import type { StateRef } from '../bytecode/graph.ts';
import type { PhysicalBranch, PhysicalOf } from '../plan/physical.ts';
import { firstOccurrences } from './first-occurrences.ts';
import { anyShape, appendRows, RowLayout, scanRows } from './rows.ts';
import { finishSetup, type Generation, type Stream } from './stream.ts';

type Recursive = PhysicalOf<'recursive'>;

/** Each round adds the rows of the one before to the result, and makes the next rows from them. */
export function produceRecursive(generation: Generation, plan: Recursive): Stream {
  const { program } = generation;
  const layout = new RowLayout(plan.columns.map(({ type }) => anyShape(type)));
  const [result, current, next] = [0, 1, 2].map(() => program.state('rows', { width: layout.end }));
  const isNew = plan.distinct
    ? firstOccurrences(
        generation,
        plan.columns.map(({ type }) => type),
      )
    : undefined;
  const store = ({ plan: input, sources }: PhysicalBranch, state: StateRef) => {
    for (const stream of generation.produce(input)) {
      const values = sources.map((column) => stream.get(column));
      if (isNew) stream.b.filter(isNew(stream.b, values));
      layout.store(stream.b, appendRows(stream.b, state, layout.end), values);
      stream.finish('next round');
    }
  };
  const scan = (state: StateRef, description: string) =>
    scanRows(generation, { state, mostRows: undefined }, { description, expectedRows: plan.estimatedRows });

  store(plan.initial, current);
  finishSetup(generation);
  generation.shares.set(plan.share, { state: current, layout, mostRows: undefined });
  program.repeat(
    () => {
      const [round, row] = scan(current, 'last round');
      layout.store(round.b, appendRows(round.b, result, layout.end), layout.load(round.b, row));
      const copy = round.finish('all rounds');
      store(plan.step, next);
      program.act({ kind: 'swap', first: current.index, second: next.index });
      program.act({ kind: 'reset', state: next.index });
      return copy;
    },
    plan.enough,
    generation.maxRecursion,
  );

  const [stream, row] = scan(result, 'all rounds');
  stream.setAll(plan.columns, layout.load(stream.b, row));
  return stream;
}
