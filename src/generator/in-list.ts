import { columnsIn, type Expression, isVolatile } from '../plan/expression.ts';
import { BOOLEAN, machineType } from '../types/sql-type.ts';
import type { Value } from '../types/value.ts';
import { buildHashTable } from './hash-join.ts';
import type { Stream } from './stream.ts';
import { streamOfValues } from './values.ts';

/** Comparisons of numbers vectorise, so they beat a lookup for longer than those of text do. */
const MOST_COMPARISONS = { text: 6, number: 24 };

const isFixed = (item: Expression) => item.kind === 'constant' || item.kind === 'parameter';

export function isLongList({ kind, args }: Expression): boolean {
  if (kind !== 'in' || args.length - 1 <= MOST_COMPARISONS[machineType(args[0].type) === 'str' ? 'text' : 'number'])
    return false;
  const neverNull = (item: Expression) => item.kind === 'cast' && !item.orNull && isFixed(item.args[0]);
  return args
    .slice(1)
    .every((item) => isFixed(item) || (neverNull(item) && columnsIn(item).size === 0 && !isVolatile(item)));
}

const isNullItem = (item: Expression): boolean =>
  item.kind === 'cast' ? isNullItem(item.args[0]) : item.kind === 'constant' && item.value === null;

/** IN over many fixed items, as a lookup in a table of them. */
export function lookUpInList(stream: Stream, needle: Value, items: readonly Expression[]): Value {
  const { b, generation } = stream;
  const [list, [item]] = streamOfValues(
    generation,
    [needle.type],
    items.map((each) => [each]),
  );
  const table = buildHashTable([{ stream: list, keys: [item], payload: [] }], {
    nullSafe: [false],
    keysOnly: true,
    probeRows: stream.expectedRows,
  });
  const found = table.contains(b, [needle]);
  return { type: BOOLEAN, data: found, valid: items.some(isNullItem) ? found : needle.valid };
}
