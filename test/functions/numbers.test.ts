import * as fc from 'fast-check';
import { test } from 'vitest';
import { rangeOf } from '../../src/types/sql-type.ts';
import { differential, sample } from './differential.ts';

const agree = await differential();

function integers(type) {
  const { min, max } = rangeOf({ id: type });
  const edges = [min, min + 1n, -25n, -7n, -1n, 0n, 1n, 2n, 7n, 15n, 64n, max / 2n + 1n, max - 1n, max];
  const values = [...edges, ...sample(fc.bigInt({ min, max }), 3)].filter((value) => value >= min);
  return { type, values: [...new Set(values.map(String))] };
}

function decimals(precision, scale) {
  const max = 10n ** BigInt(precision) - 1n;
  const unit = 10n ** BigInt(scale);
  const edges = [0n, 1n, unit / 2n, unit, (unit * 5n) / 2n, max / 3n, max].filter((value) => value <= max);
  const values = [...edges, ...edges.map((value) => -value), ...sample(fc.bigInt({ min: -max, max }), 4)];
  const spell = (value) =>
    value < 0n ? `-${spell(-value)}` : `${value / unit}.${String(value % unit).padStart(scale, '0')}`;
  return { type: `DECIMAL(${precision},${scale})`, values: [...new Set(values.map(spell))] };
}

const FLOAT_VALUES =
  '0 -0.0 0.5 -0.5 1 -1 2.5 -3.5 0.1 2.675 127.5 -128.5 1234.5678 1e-7 2147483648 1e19 -3e38 inf -inf nan';
const FLOAT = { type: 'FLOAT', values: FLOAT_VALUES.split(' ') };
const DOUBLE = { type: 'DOUBLE', values: [...FLOAT.values, '1e308', '5e-324', '9223372036854775807', '2147483647.5'] };
const INTEGERS = 'TINYINT SMALLINT INTEGER BIGINT HUGEINT UTINYINT USMALLINT UINTEGER UBIGINT'.split(' ').map(integers);
const [TINYINT, , INTEGER, BIGINT, HUGEINT, UTINYINT, , UINTEGER, UBIGINT] = INTEGERS;
const DECIMALS = [decimals(2, 2), decimals(4, 0), decimals(15, 2), decimals(18, 6), decimals(24, 4), decimals(38, 10)];
const BOOLEAN = { type: 'BOOLEAN', values: ['true', 'false'] };
const PLACES = { type: 'INTEGER', values: ['-40', '-19', '-9', '-2', '-1', '0', '1', '3', '400'] };

const named = (domains) => domains.map((domain) => [domain.type, domain]);
const pairs = (...list) => list.map(([a, b]) => [a.type, b.type, a, b]);
// DuckDB's greatest and least drop the sign of a zero.
const EXTREMES = ['greatest', 'least'].map((name) => `${name}(a, b) WHERE NOT contains(concat(a, b), '-0.0')`);
const ARITHMETIC = ['a + b', 'a - b', 'a * b', 'a / b', 'a // b', ...EXTREMES];
// DuckDB fails on the least integer modulo -1, which is 0.
const REMAINDER = 'a % b WHERE b::DOUBLE IS DISTINCT FROM -1';

test.each(named(INTEGERS))('arithmetic and bits on %s', async (_type, domain) => {
  await agree(
    [domain, domain],
    [...ARITHMETIC, REMAINDER, 'a & b', 'a | b', 'xor(a, b)', 'a << b', 'a >> b', 'nullif(a, b)'],
  );
  await agree(
    [domain],
    ['-a', 'abs(a)', 'sign(a)', '~a', 'a + 1', 'a * 1000', 'a - 1.5', 'round(a, -1)', 'trunc(a, -2)'],
  );
});

test.each(
  pairs(
    [TINYINT, UTINYINT],
    [INTEGER, BIGINT],
    [INTEGER, UINTEGER],
    [BIGINT, UBIGINT],
    [FLOAT, FLOAT],
    [DOUBLE, DOUBLE],
    [FLOAT, INTEGER],
    [DOUBLE, DECIMALS[2]],
    [INTEGER, DECIMALS[2]],
    [DECIMALS[3], BIGINT],
    ...DECIMALS.map((domain) => [domain, domain]),
    [DECIMALS[0], DECIMALS[1]],
    [DECIMALS[2], DECIMALS[3]],
    [DECIMALS[3], DECIMALS[4]],
    [DECIMALS[4], DECIMALS[5]],
  ),
)('arithmetic on %s and %s', (_left, _right, a, b) => agree([a, b], [...ARITHMETIC, REMAINDER]));

const NUMBERS = [BOOLEAN, ...INTEGERS, ...DECIMALS, FLOAT, DOUBLE];
test.each(named(NUMBERS))('casts from %s', (_type, domain) =>
  agree(
    [domain],
    [
      // DuckDB casts true to .01 where there is no room for 1.
      ...NUMBERS.filter((to) => domain !== BOOLEAN || to !== DECIMALS[0]).map(({ type }) => `TRY_CAST(a AS ${type})`),
      ...[TINYINT, BIGINT, DECIMALS[2], FLOAT].map(({ type }) => `a::${type}`),
    ],
  ),
);

test('casts from text', () => {
  const written = `0 -0 +12 007 1_000 1__0 _1 1_ 1.5 -2.5 .5 5. . - + 1e2 15e-1 1e 1e+ 1E3 e5 0x1F 0XfF 0b11 0x -0x1 127 128 -128 -129
    255.4 255.5 0.005 -0.995 99.995 2147483648 9223372036854775807 -9223372036854775809 18446744073709551615 1e38 1e39 0e30
    170141183460469231731687303715884105727 -170141183460469231731687303715884105728 170141183460469231731687303715884105728
    12.5e-1 1.2.3 1,5 inf -Infinity NaN abc t F yes No TRUE tru 1`;
  const texts = { type: 'VARCHAR', values: [...written.split(/\s+/), '', ' ', ' 12 ', '\t3\n', '1 2'] };
  return agree(
    [texts],
    [...NUMBERS.map(({ type }) => `TRY_CAST(a AS ${type})`), 'a::INTEGER', 'a::DOUBLE', 'a::BOOLEAN'],
  );
});

test('floats print as the shortest text that reads back', async () => {
  const powers = Array.from({ length: 30 }, (_, index) => `1.25e${index - 9}`);
  await agree([{ type: 'DOUBLE', values: [...powers, ...sample(fc.double(), 300).map(String)] }], ['a']);
  await agree([{ type: 'FLOAT', values: [...powers, ...sample(fc.float(), 300).map(String)] }], ['a']);
});

test.each(named([...DECIMALS, FLOAT, DOUBLE]))('rounding %s', (_type, domain) =>
  agree(
    [domain],
    [
      ...['-a', 'abs(a)', 'sign(a)', 'floor(a)', 'ceil(a)', 'round(a)', 'trunc(a)'],
      // Where every digit is rounded away, DuckDB makes 0 of NULL too.
      ...[-3, -1, 0, 1, 2, 20].flatMap((places) =>
        ['round', 'trunc'].map((name) => `${name}(a, ${places}) WHERE a IS NOT NULL`),
      ),
    ],
  ),
);

test.each(named([INTEGER, BIGINT, HUGEINT, DOUBLE]))('rounding %s to varying places', (_type, domain) =>
  agree([domain, PLACES], ['round(a, b)', 'trunc(a, b) WHERE b > -40']),
);

test('functions of floats', async () => {
  const names = `sqrt cbrt exp ln log log2 log10 gamma lgamma degrees radians sin cos tan cot asin acos atan sinh cosh tanh
    asinh acosh atanh even isnan isinf isfinite signbit`;
  await agree(
    [DOUBLE],
    names.split(/\s+/).map((name) => `${name}(a)`),
  );
  await agree(
    [DOUBLE, DOUBLE],
    ['pow', 'log', 'atan2', 'fdiv', 'fmod', 'nextafter'].map((name) => `${name}(a, b)`),
  );
});

test('functions of integers', async () => {
  for (const domain of [BIGINT, HUGEINT]) await agree([domain, domain], ['gcd(a, b)', 'lcm(a, b)', 'hex(a)', 'bin(a)']);
  for (const domain of [TINYINT, INTEGER, BIGINT, UINTEGER]) await agree([domain], ['bit_count(a)']);
  await agree([INTEGER], ['factorial(a)', 'to_base(a, 36)', 'to_base(a, 2, 8)']);
});
