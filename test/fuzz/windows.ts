import { aggregateCall } from './aggregates.ts';
import type { Expressions } from './expressions.ts';
import type { Random } from './random.ts';
import type { Kind } from './schema.ts';

export const direction = (random: Random): string =>
  random.pick(['', ' ASC', ' DESC']) + random.pick(['', ' NULLS FIRST', ' NULLS LAST']);

function frame(random: Random, unit: string, offsets: boolean): string {
  const near = () =>
    offsets
      ? random.pick(['CURRENT ROW', `${random.below(4)} PRECEDING`, `${random.below(4)} FOLLOWING`])
      : 'CURRENT ROW';
  const start = random.chance(0.4) ? 'UNBOUNDED PRECEDING' : near();
  let end = random.chance(0.3) ? 'UNBOUNDED FOLLOWING' : near();
  if (start.endsWith('FOLLOWING') && !end.endsWith('FOLLOWING')) end = '4 FOLLOWING';
  if (start === 'CURRENT ROW' && end.endsWith('PRECEDING')) end = start;
  return `${unit} BETWEEN ${start} AND ${end}${random.maybe(0.2, () => ` EXCLUDE ${random.pick(['CURRENT ROW', 'GROUP', 'TIES'])}`)}`;
}

/** A window call whose result is the same however ties are ordered. `ids` together tell all rows apart. */
export function windowCall(random: Random, expressions: Expressions, kind: Kind, ids: readonly string[]): string {
  const any = () => expressions.column(expressions.kind());
  const partition = random.maybe(0.6, () => `PARTITION BY ${random.some(1, 2, any).join(', ')}`);
  const keys = (fewest: number) => random.some(fewest, 2, () => any() + direction(random));
  const tied = () => `${partition} ORDER BY ${keys(1).join(', ')}`;
  const total = () => `${partition} ORDER BY ${[...keys(0), ...ids].join(', ')}`;
  const value = () => expressions.of(kind, 1);
  const nulls = () => random.maybe(0.3, () => ' IGNORE NULLS');
  const shifted = () => {
    const column = expressions.column(kind);
    return random.oneOf(
      value,
      () => `${value()}, ${random.below(3)}`,
      () => `${column}, ${random.below(3)}, ${column}`,
    );
  };
  const framed = (over: string) => aggregateCall(random, expressions, kind, { over, allowsDistinct: false });
  const makers = [
    () => aggregateCall(random, expressions, kind, { over: random.chance(0.5) ? partition : tied() }),
    () => framed(`${total()} ${frame(random, 'ROWS', true)}`),
    () => framed(`${tied()} ${random.chance(0.5) ? frame(random, 'GROUPS', true) : frame(random, 'RANGE', false)}`),
    () =>
      framed(
        `${partition} ORDER BY ${expressions.column('integer')} % 50${direction(random)} ${frame(random, 'RANGE', true)}`,
      ),
    () => `${random.pick(['lag', 'lead'])}(${shifted()}${nulls()}) OVER (${total()})`,
    () =>
      `${random.pick(['first_value', 'last_value'])}(${value()}${nulls()}) OVER (${total()} ${frame(random, 'ROWS', true)})`,
    () => `nth_value(${value()}, ${1 + random.below(3)}${nulls()}) OVER (${total()} ${frame(random, 'ROWS', true)})`,
  ];
  if (kind === 'integer') {
    makers.push(
      () => `${random.pick(['rank', 'dense_rank'])}() OVER (${tied()})`,
      () => `${random.pick(['row_number()', 'ntile(3)'])} OVER (${total()})`,
    );
  }
  if (kind === 'double')
    makers.push(() => `floor(${random.pick(['percent_rank', 'cume_dist'])}() OVER (${tied()}) * 64)`);
  return random.oneOf(...makers);
}
