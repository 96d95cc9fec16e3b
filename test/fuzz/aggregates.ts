import type { Expressions } from './expressions.ts';
import type { Random } from './random.ts';
import type { Kind } from './schema.ts';

interface Use {
  /** What stands in the OVER clause, for a window. */
  readonly over?: string;
  readonly allowsDistinct?: boolean;
}

/** An aggregate of this kind whose result is exact and does not depend on the order of rows. */
export function aggregateCall(random: Random, expressions: Expressions, kind: Kind, use: Use = {}): string {
  const { over, allowsDistinct = true } = use;
  const value = (wanted: Kind) => expressions.of(wanted, 1);
  const distinct = () => random.maybe(allowsDistinct ? 0.2 : 0, () => 'DISTINCT ');
  const filter = random.maybe(0.15, () => ` FILTER (WHERE ${expressions.condition(1)})`);
  const call = (name: string, inside: string) =>
    `${name}(${inside})${filter}${over === undefined ? '' : ` OVER (${over})`}`;
  const sum = () => call('sum', distinct() + value(kind));
  const extreme = () => call(random.pick(['min', 'max']), value(kind));
  const byItself = () => {
    const column = expressions.column(kind);
    return call(random.pick(['arg_min', 'arg_max']), `${column}, ${column}`);
  };
  const sorted = (name: string, wanted: Kind, more = '') => {
    const column = expressions.column(wanted);
    // Text that grows with every frame would be too long, and a literal cannot be a sort key.
    if (over !== undefined || !/^\w+\./.test(column)) return call('max', `CAST(${column} AS VARCHAR)`);
    return call(name, `${distinct()}${column}${more} ORDER BY ${column}${random.pick(['', ' DESC'])}`);
  };
  const quantile = () => call('quantile_disc', `${value(kind)}, ${random.pick([0, 0.25, 0.5, 1])}`);
  const special: Record<Kind, readonly (() => string)[]> = {
    integer: [
      sum,
      sum,
      () => call('count', '*'),
      () => call('count', distinct() + value(expressions.kind())),
      () => call(random.pick(['bit_and', 'bit_or', 'bit_xor']), value(kind)),
    ],
    // A sum has 38 digits. Where it meets a longer fraction, DuckDB rounds that and we do not.
    decimal: [() => `CAST(${sum()} AS DECIMAL(30,3))`],
    double: [
      () => call('median', `TRY_CAST(${value('integer')} AS SMALLINT)`),
      sum,
      sum,
      () => `(round(${call('avg', `${distinct()}TRY_CAST(${value('integer')} AS SMALLINT)`)} * 4) / 4)`,
    ],
    boolean: [() => call(random.pick(['bool_and', 'bool_or']), expressions.condition(1))],
    text: [
      extreme,
      () => sorted('string_agg', 'text', ", '|'"),
      () => `CAST(${sorted('list', random.pick(['integer', 'text'] as const))} AS VARCHAR)`,
    ],
    date: [],
  };
  return random.chance(0.1) ? random.oneOf(byItself, quantile) : random.oneOf(extreme, ...special[kind]);
}
