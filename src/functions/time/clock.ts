import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import { DATE, TIMESTAMP, TIMESTAMPTZ, VARCHAR } from '../../types/sql-type.ts';
import type { FunctionSettings } from '../binding.ts';
import { type ScalarEntry, scalar } from '../define.ts';
import { between } from './calendar.ts';
import { withConstant } from './overloads.ts';
import { dateOfTimestamp, keepingInfinity, MILLISECOND } from './timestamps.ts';
import { Zone } from './zone.ts';

/** What a JavaScript `Date` can hold. */
const CLOCK_RANGE = between(-8_640_000_000_000_000_000n, 8_640_000_000_000_000_000n);

/** The clock is read once, as a run starts. */
const now = (b: Builder): Register =>
  b.assume(
    b.argument('i64', (_, clock) => BigInt(clock) * MILLISECOND, 'now'),
    CLOCK_RANGE,
  );

const localNow = (b: Builder, { timeZone }: FunctionSettings): Register => new Zone(b, timeZone).localOf(now(b));

export const today = (b: Builder, settings: FunctionSettings): Register => dateOfTimestamp(b, localNow(b, settings));

export const clockFunctions: readonly ScalarEntry[] = [
  scalar('now', {
    total: true,
    doc: 'The instant at which the query started, to the millisecond. Also written `CURRENT_TIMESTAMP`.',
    aliases: ['get_current_timestamp', 'transaction_timestamp'],
    examples: [['now() = CURRENT_TIMESTAMP', 'true']],
    takes: {},
    returns: TIMESTAMPTZ,
    varies: 'run',
    lower: now,
  }),
  scalar('today', {
    total: true,
    doc: 'The date of `now()` in the zone of `SET TimeZone`. Also written `CURRENT_DATE`.',
    aliases: ['current_date'],
    examples: [['today() = now()::DATE', 'true']],
    takes: {},
    returns: DATE,
    varies: 'run',
    lower: (b, _args, { settings }) => today(b, settings),
  }),
  scalar('current_localtimestamp', {
    doc: 'What the clocks show at `now()` in the zone of `SET TimeZone`. Also written `LOCALTIMESTAMP`.',
    examples: [['current_localtimestamp()::DATE = today()', 'true']],
    takes: {},
    returns: TIMESTAMP,
    varies: 'run',
    lower: (b, _args, { settings }) => localNow(b, settings),
  }),
  scalar('timezone', {
    doc:
      "What a zone's clocks show at an instant, or the instant at which they show a timestamp. Also written " +
      '`value AT TIME ZONE zone`, with a constant zone. A skipped time moves forward, and a repeated one is the later.',
    examples: [
      ["timezone('Asia/Kolkata', TIMESTAMPTZ '2024-01-01 00:00:00Z')", '2024-01-01 05:30:00'],
      ["TIMESTAMP '2024-11-03 01:30' AT TIME ZONE 'America/New_York'", '2024-11-03 06:30:00+00'],
    ],
    overloads: [
      withConstant('zone', { takes: { zone: VARCHAR, instant: TIMESTAMPTZ }, returns: TIMESTAMP }, (name) => ({
        lower: (b, [, instant]) => keepingInfinity(b, instant, (finite) => new Zone(b, name).localOf(finite)),
      })),
      withConstant('zone', { takes: { zone: VARCHAR, local: TIMESTAMP }, returns: TIMESTAMPTZ }, (name) => ({
        lower: (b, [, local]) => keepingInfinity(b, local, (finite) => new Zone(b, name).instantOf(finite)),
      })),
    ],
  }),
];
