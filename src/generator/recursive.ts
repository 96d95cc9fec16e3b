import type { StateRef } from '../bytecode/graph.ts';
import type { PhysicalBranch, PhysicalOf } from '../plan/physical.ts';
import { machineType } from '../types/sql-type.ts';
import type { Value } from '../types/value.ts';
import { GROUP_KEY_OFFSET, lookUpGroups } from './aggregate.ts';
import { KeyLayout } from './keys.ts';
import { anyShape, appendRows, RowLayout, scanRows } from './rows.ts';
import { finishSetup, type Generation, Stream } from './stream.ts';

type Recursive = PhysicalOf<'recursive'>;

/** Gives what drops each row that the recursion has had before. One task at a time uses the table of those. */
function rememberRows(
  generation: Generation,
  { columns }: Recursive,
): (stream: Stream, values: readonly Value[]) => void {
  const { b } = new Stream(generation, 'any rows', 0);
  const keyColumns = columns.map(({ type }, index) => {
    const anyValue = { type, data: b.column(index, machineType(type)), valid: b.column(columns.length, 'bool') };
    return { values: [anyValue], codes: [], nullIsValue: true };
  });
  const keys = new KeyLayout([b], keyColumns, GROUP_KEY_OFFSET);
  const state = generation.program.state('group_table', {
    keys: keys.parts,
    initial: new Uint8Array(keys.end + 8),
    exact: true,
  });
  return ({ b }, values) => {
    b.serial = true;
    const row = lookUpGroups(b, state, keys.encode(b, values).parts);
    b.filter(b.not(b.update('or', row, keys.end, b.true)));
  };
}

/** Each round adds the rows of the one before to the result, and makes the next rows from them. */
export function produceRecursive(generation: Generation, plan: Recursive): Stream {
  const { program } = generation;
  const layout = new RowLayout(plan.columns.map(({ type }) => anyShape(type)));
  const [result, current, next] = [0, 1, 2].map(() => program.state('rows', { width: layout.end }));
  const dropSeen = plan.distinct ? rememberRows(generation, plan) : undefined;
  const store = ({ plan: input, sources }: PhysicalBranch, state: StateRef) => {
    for (const stream of generation.produce(input)) {
      const values = sources.map((column) => stream.get(column));
      dropSeen?.(stream, values);
      layout.store(stream.b, appendRows(stream.b, state, layout.end), values);
      stream.finish('next round');
    }
  };
  const scan = (state: StateRef, description: string) =>
    scanRows(generation, { state, mostRows: undefined }, { description, expectedRows: plan.estimatedRows });

  store(plan.initial, current);
  finishSetup(generation);
  generation.shares.set(plan.share, { state: current, layout, mostRows: undefined });
  program.repeat(() => {
    const [round, row] = scan(current, 'last round');
    layout.store(round.b, appendRows(round.b, result, layout.end), layout.load(round.b, row));
    const copy = round.finish('all rounds');
    store(plan.step, next);
    program.act({ kind: 'swap', first: current.index, second: next.index });
    program.act({ kind: 'reset', state: next.index });
    return copy;
  });

  const [stream, row] = scan(result, 'all rounds');
  stream.setAll(plan.columns, layout.load(stream.b, row));
  return stream;
}
