import * as fc from 'fast-check';
import { describe, test } from 'vitest';
import { differential, sample } from './differential.ts';

const agree = await differential();

const domain = (type: string, values: string | string[]) => ({
  type,
  values: typeof values === 'string' ? values.split(/,\s+/) : values,
});
const each = (names: string, write: (name: string) => string) => names.split(' ').map(write);
const randomTimes = (first: string, last: string, count: number) =>
  sample(fc.date({ min: new Date(first), max: new Date(last), noInvalidDate: true }), count).map((date) =>
    date.toISOString().slice(0, -1),
  );
const dateOf = (time: string) => time.slice(0, 10);

// A column's bounds decide which steps of the calendar are compiled, so each span is a table of its own.
const REGULAR = `1900-03-01, 1969-12-31, 1970-01-01, 1999-12-31, 2000-02-29, 2020-12-31, 2021-01-03, 2021-01-04,
  2023-02-28, 2024-01-31, 2024-02-29, 2024-03-31, 2024-12-30, 2100-02-28`.split(/,\s+/);
const NEAR = [...REGULAR, '0001-01-01', '1582-10-10', '1900-02-28', '2100-03-01', '9999-12-31', '10000-01-01'];
const FAR = [...NEAR, '0000-02-29', '0000-12-31', '-0001-01-01', '-0155-05-05', '-4800-02-29', '123456-07-08'];
const CLOCKS = ['00:00:00', '23:59:59.999999', '12:30:15.0005', '00:00:00.000001'];
const withClock = (dates: string[]) => dates.map((date, at) => `${date} ${CLOCKS[at % CLOCKS.length]}`);
const INFINITIES = ['infinity', '-infinity'];

const DATES = domain('DATE', [...FAR, ...INFINITIES]);
const TIMESTAMPS = domain('TIMESTAMP', [...withClock(FAR), ...INFINITIES]);
const TIMES = domain('TIME', [...CLOCKS, '24:00:00', '01:02:03']);
const INTERVALS = domain(
  'INTERVAL',
  `0 days, 1 day, -1 day, 1 month, -13 months, 1 year 1 day 1 us, 25 hours, -1 month 45 days -01:30:00.5,
  1 day -1 hour, 400 years, 2147483647 months, -2147483648 days`,
);
const SPANS = {
  'dates of two centuries': domain('DATE', [...REGULAR, ...randomTimes('1901', '2099', 200).map(dateOf)]),
  'dates since year 1': domain('DATE', [...NEAR, ...randomTimes('0001', '9999', 200).map(dateOf)]),
  'all dates': DATES,
  'timestamps of two centuries': domain('TIMESTAMP', [...withClock(REGULAR), ...randomTimes('1901', '2099', 200)]),
  'all timestamps': TIMESTAMPS,
};

const CLOCK_UNITS = 'hour minute second millisecond microsecond';
const UNITS = `millennium century decade year quarter month week day ${CLOCK_UNITS}`;
const PARTS = `${UNITS} dayofweek isodow dayofyear isoyear yearweek era epoch julian`;
// DuckDB's %n leaves three bytes unwritten.
const FORMAT = '%a %A %w %u %d %-d %b %B %m %-m %y %Y %G %V %H %-H %I %p %M %S %f %g %z %j %-j %U %W %c %%';

test.each(Object.entries(SPANS))('parts and truncation of %s', (_name, values) =>
  agree(
    [values],
    [
      ...each(`${PARTS} dayname monthname last_day epoch_ms epoch_us isfinite`, (name) => `${name}(a)`),
      ...each(`${UNITS} isoyear`, (unit) => `date_trunc('${unit}', a)`),
      ...['a', 'a::DATE', 'a::TIMESTAMP', 'a + INTERVAL 1 MONTH', `strftime(a, '${FORMAT}')`],
    ],
  ),
);

test('the ends of the ranges', async () => {
  const dates = domain('DATE', '5881580-07-10, 5877642-06-25 (BC), 294247-01-10, 294247-01-11, 290309-12-22 (BC)');
  await agree([dates], ['a', 'year(a)', 'day(a)', 'isodow(a)', 'a + 1', 'a - 1', 'TRY_CAST(a AS TIMESTAMP)']);
  const timestamps = domain('TIMESTAMP', '294247-01-10 04:00:54.775806, 290309-12-22 (BC) 00:00:00');
  await agree([timestamps], ['a', 'a::DATE', 'a::TIME', 'year(a)', 'a + INTERVAL 1 SECOND', 'a - INTERVAL 1 MONTH']);
});

test('parts of times and intervals', async () => {
  await agree(
    [TIMES],
    each(`${CLOCK_UNITS} epoch epoch_ms`, (name) => `${name}(a)`),
  );
  const units = UNITS.replace(' week', '');
  await agree(
    [INTERVALS],
    [
      ...each(`${units} epoch`, (unit) => `date_part('${unit}', a)`),
      ...each(UNITS, (unit) => `date_trunc('${unit}', a)`),
      ...['a', '-a', 'epoch_us(a)'],
    ],
  );
});

test('arithmetic', async () => {
  for (const values of [DATES, TIMESTAMPS, TIMES, INTERVALS])
    await agree([values, INTERVALS], ['a + b', 'b + a', 'a - b WHERE b > to_days(-2147483648)']);
  await agree([DATES, domain('INTEGER', '0, 1, -366, 2147480000')], ['a + b', 'a - b']);
  await agree([DATES, TIMES], ['a + b']);
  await agree([INTERVALS, domain('BIGINT', '0, 3, -7, 4294967296')], ['a * b']);
  await agree(
    [INTERVALS, domain('DOUBLE', '0, 1.55, -0.3, 7, 1e300, nan')],
    ['a * b', 'a / b'].map((expression) => `${expression} WHERE NOT isnan(b) AND year(a) < 1000`),
  );
});

test.each([DATES, TIMESTAMPS])('differences of $type values', (values) =>
  agree(
    [values, values],
    [
      // DuckDB counts the days to an infinite date as if it were a number.
      'a - b WHERE isfinite(a) AND isfinite(b)',
      'age(a, b)',
      ...each(`${UNITS} isoyear`, (unit) => `date_diff('${unit}', a, b)`),
      ...each(UNITS, (unit) => `date_sub('${unit}', a, b)`),
    ],
  ),
);

test.each([DATES, TIMESTAMPS])('buckets of $type values', (values) =>
  agree(
    [domain('INTERVAL', '7 minutes, 1 day 1 hour, 14 days, 1 month, 5 months'), values],
    [
      'time_bucket(a, b)',
      "time_bucket(a, b, INTERVAL '1 day 2 hours')",
      `time_bucket(a, b, ${values.type} '2019-02-15 03:00:00')`,
      'time_bucket(INTERVAL 90 MINUTE, b)',
    ].map((expression) => `${expression} WHERE isfinite(b)`),
  ),
);

test('values from numbers', async () => {
  const years = domain('BIGINT', '-1, 0, 1900, 2000, 2023, 300000, 4294969296');
  const [months, days] = ['0, 1, 2, 12, 13', '0, 1, 28, 29, 31, 32'].map((values) => domain('BIGINT', values));
  await agree([years, months, days], ['make_date(a, b, c)', 'make_timestamp(a, b, c, 1, 2, 3.5)']);
  const seconds = domain('DOUBLE', '0, -0.5, 1.0000005, 59.9999999, 60.5, 61, 1e18, nan');
  await agree([domain('BIGINT', '-1, 0, 23, 24, 25'), domain('BIGINT', '0, 59, 60'), seconds], ['make_time(a, b, c)']);
  await agree(
    [seconds],
    each('to_seconds to_milliseconds to_timestamp', (name) => `${name}(a)`),
  );
  await agree(
    [domain('BIGINT', '0, -1, 1700000000000, 2147483647, 2147483648, 9223372036854775807')],
    each('to_years to_weeks to_days to_hours to_microseconds epoch_ms make_timestamp', (name) => `${name}(a)`),
  );
});

test('casts from text', async () => {
  const dates = `2020-1-2, 2020/01/02, 2020 1 2, 2020-01/02, 20-1-2, 20200102, 2021-02-29, 2020-13-01, 2020-01-00,
    2020-01-021, 0044-03-15 (BC), 0000-01-01 (BC), -0001-01-02, 99999999999-01-01, epoch, -Infinity, inf, infinite,
    2020-01-02T, 2020-01-02 x, 2020-01-02T03:04, 2020-01-02 3:4:5.1234567, 2020-01-02 24:00:00, 2020-01-02 24:00:01,
    2020-01-02 03:60:00, 2020-01-02 03, 2020-01-02 03:04:05Z, 2020-01-02 03:04:05+0230, 2020-01-02 23:04:05-05,
    2020-01-02 03:04:05+02:30:15, 2020-01-02 03:04:05+2, 2020-01-02 03:04:05 UTC, -`;
  await agree(
    [domain('VARCHAR', dates)],
    each('DATE TIMESTAMP TIMESTAMPTZ', (type) => `TRY_CAST(a AS ${type})`),
  );
  const times = '1:2, 12:, 12, 24:00:00, 24:00:01, 1:2:3.1234567, 12:00:60, 12:00:00+02, 2020-01-02 03:04:05, x';
  await agree([domain('VARCHAR', times)], ['TRY_CAST(a AS TIME)', 'a::TIME']);
  const intervals = `1.5 years 1.5 months, 1.5 days 1.5 hours ago, 1.55 weeks, 1.5 quarters, 1.1 months, 1.55 decades,
    5, -1 day -100:02:03.5, 1.5, @ 1d2h, 1:2, 1.5 us, 1.0006 ms, -1.5 s, +1 day, 1 day 5, .5 days, 1.123456789 HOURS,
    3 fortnights, 2147483648 days, 178956971 years, 9223372036854775808 us, 1 mil 1 c, day, ago`;
  await agree([domain('VARCHAR', intervals)], ['TRY_CAST(a AS INTERVAL)', 'a::INTERVAL']);
});

test('strptime reads what strftime writes', () => {
  const formats = ['%c.%f', '%-d/%-m/%y %-I%p', '%a %d %b %Y', '%B %Y', '%Y %j', '%G %V %u', '%Y %U %w', '%Y %W %w'];
  return agree(
    [SPANS['timestamps of two centuries']],
    formats.map((format) => `strptime(strftime(a, '${format}'), '${format}')`),
  );
});

describe.each(['America/New_York', 'Australia/Lord_Howe', 'America/Sao_Paulo', 'Pacific/Apia'])(
  'in %s',
  async (zone) => {
    const agreeInZone = await differential(zone);
    const changes = {
      'America/New_York': ['2021-03-14T07:00Z', '2021-11-07T06:00Z'],
      'Australia/Lord_Howe': ['2021-04-03T15:00Z', '2021-10-02T15:30Z'],
      'America/Sao_Paulo': ['2017-10-15T03:00Z', '2018-02-18T02:00Z'],
      'Pacific/Apia': ['2011-09-24T14:00Z', '2012-03-31T14:00Z'],
    }[zone];
    const around = changes.flatMap((change) =>
      [-1470, -1410, -30, -0.001, 0, 15, 45, 1410, 1470].map((minutes) =>
        new Date(Date.parse(change) + minutes * 60_000).toISOString(),
      ),
    );
    const spread = [...randomTimes('1800', '2200', 150), ...randomTimes('2200', '9000', 50)].map((time) => `${time}Z`);
    const instants = domain('TIMESTAMPTZ', [...around, ...spread, ...INFINITIES]);
    const nearby = domain('TIMESTAMPTZ', around);

    test('casts, parts and truncation', async () => {
      await agreeInZone(
        [instants],
        [
          ...[
            'a',
            'a::DATE',
            'a::TIMESTAMP',
            'a::TIMESTAMP::TIMESTAMPTZ',
            'a::DATE::TIMESTAMPTZ',
            "strftime(a, '%c %z %Z')",
          ],
          ...each('year day hour minute timezone timezone_minute', (part) => `date_part('${part}', a)`),
          ...each('year month week day hour minute', (unit) => `date_trunc('${unit}', a)`),
          ...each('1d 1mon 5h', (width) => `time_bucket(INTERVAL '${width}', a, '${zone}')`),
          'time_bucket(INTERVAL 1 DAY, a)',
          'epoch_us(a)',
        ],
      );
      const clocks = changes.flatMap((change) =>
        Array.from({ length: 100 }, (_, at) => new Date(Date.parse(change) + (at - 50) * 1_800_000).toISOString()),
      );
      await agreeInZone(
        [
          domain(
            'VARCHAR',
            clocks.map((clock) => clock.slice(0, -1)),
          ),
        ],
        ['a::TIMESTAMPTZ'],
      );
    });

    test('arithmetic', async () => {
      const steps = domain(
        'INTERVAL',
        '1 day, 24 hours, 1 day 1 hour, 1 day -1 hour, 1 month, 7 months 1 day 30 minutes',
      );
      await agreeInZone([nearby, steps], ['a + b', 'a - b']);
      // DuckDB misses a day whose midnight the clocks skipped.
      const isComparable = (expression: string) => !(/Sao_Paulo|Apia/.test(zone) && expression.includes('day'));
      const counts = (name: string) => each('month day hour minute', (unit) => `${name}('${unit}', a, b)`);
      await agreeInZone(
        [nearby, nearby],
        ['a - b', 'age(a, b)', ...counts('date_sub'), ...counts('date_diff').filter(isComparable)],
      );
    });
  },
);
