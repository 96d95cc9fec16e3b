import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import { DATE, INTERVAL, type SqlType, TIME, TIMESTAMP, TIMESTAMPTZ, VARCHAR } from '../../types/sql-type.ts';
import { type GenericOverload, type Lowered, type ScalarBody, type ScalarEntry, scalar } from '../define.ts';
import { describeOverload } from '../overloads.ts';
import { between, civilOf, firstOfMonth, monthAt, monthCount } from './calendar.ts';
import { floorRemainder } from './division.ts';
import { fieldsOf, type IntervalFields, negated } from './interval-fields.ts';
import { accepts, withConstant } from './overloads.ts';
import { addToTimestamp } from './steps.ts';
import {
  DAY,
  dateOfTimestamp,
  isFiniteTime,
  keepingInfinity,
  midnightOf,
  shifted,
  whereFinite,
  within,
} from './timestamps.ts';
import { Zone } from './zone.ts';

/** Buckets of months count from January 2000, and the others from its first Monday. */
const DEFAULT_ORIGIN = 10_959n * DAY;
const MONTH_COUNTS = between(-4_000_000, 4_000_000);

/** How far a value lies past the last of the points that are `width` apart and include `origin`. */
function excess(b: Builder, value: Register, origin: Register, width: Register): Register {
  const distance = b.checked('subtract', value, origin, 'The timestamp is too far from the origin of the buckets');
  if (typeof width.constant === 'bigint' && width.constant > 0n) return floorRemainder(b, distance, width.constant);
  const rest = b.remainder(distance, width);
  return b.add(rest, b.select(b.less(rest, 0), width, 0));
}

function bucketOf(b: Builder, width: IntervalFields, timestamp: Register, origin?: Register): Register {
  const start = origin ?? b.constant('i64', DEFAULT_ORIGIN);
  const length = shifted(b, midnightOf(b, width.days), width.microseconds);
  const isMonthly = b.notEqual(width.months, 0);
  const isMixed = b.and(isMonthly, b.or(b.notEqual(width.days, 0), b.notEqual(width.microseconds, 0)));
  b.fail(isMixed, 'INPUT', 'The width of a bucket cannot mix months with days or time');
  const isPositive = b.select(isMonthly, b.greater(width.months, 0), b.greater(length, 0));
  b.fail(b.not(isPositive), 'INPUT', 'The width of a bucket must be positive');
  const byMonths = b.under(isMonthly, () => {
    const [count, first] = [timestamp, start].map((each) => monthCount(b, civilOf(b, dateOfTimestamp(b, each))));
    const bucket = b.subtract(count, excess(b, count, first, width.months));
    const { year, month } = monthAt(b, within(b, bucket, MONTH_COUNTS, 'timestamp'));
    return midnightOf(b, firstOfMonth(b, year, month));
  });
  const byLength = b.under(b.not(isMonthly), () =>
    shifted(b, timestamp, b.subtract(0, excess(b, timestamp, start, length))),
  );
  return b.select(isMonthly, byMonths, byLength);
}

/** Days and months follow the zone's clocks. Shorter buckets keep their length across a change. */
function bucketInZone(b: Builder, zone: Zone, width: IntervalFields, instant: Register): Register {
  const origin = zone.instantOf(b.constant('i64', DEFAULT_ORIGIN));
  const onClock = zone.instantOf(bucketOf(b, width, zone.localOf(instant)));
  return b.select(b.equal(width.microseconds, 0), onClock, bucketOf(b, width, instant, origin));
}

type Anchor = 'origin' | 'offset' | undefined;

function lowerBucket(
  b: Builder,
  type: SqlType,
  anchor: Anchor,
  [interval, value, third]: readonly Register[],
): Lowered {
  const width = fieldsOf(b, interval);
  const toTimestamp = (each: Register) => (type === DATE ? midnightOf(b, each) : each);
  const bucket = (timestamp: Register): Register => {
    if (anchor === undefined) return bucketOf(b, width, timestamp);
    if (anchor === 'origin')
      return whereFinite(b, third, (origin) => bucketOf(b, width, timestamp, toTimestamp(origin)));
    const offset = fieldsOf(b, third);
    return addToTimestamp(b, bucketOf(b, width, addToTimestamp(b, timestamp, negated(b, offset))), offset);
  };
  const data = keepingInfinity(b, value, (finite) => {
    const start = bucket(toTimestamp(finite));
    return type === DATE ? dateOfTimestamp(b, start) : type === TIME ? floorRemainder(b, start, DAY) : start;
  });
  return { data, valid: anchor === 'origin' ? isFiniteTime(b, third) : b.true };
}

function overload(type: SqlType, anchor: Anchor): GenericOverload<ScalarBody> {
  const takes = { width: INTERVAL, value: type, ...(anchor && { [anchor]: anchor === 'origin' ? type : INTERVAL }) };
  const parameters = Object.values(takes);
  return {
    signature: describeOverload({ takes, returns: type }),
    resolve(args) {
      if (!accepts(parameters, args)) return undefined;
      // A constant width turns the division into a multiplication, and drops the other kind of bucket.
      const known = args[0].type.id === 'INTERVAL' ? args[0].constant() : undefined;
      return {
        parameters,
        returns: type,
        lower: (b, [width, ...rest]) =>
          lowerBucket(b, type, anchor, [typeof known === 'bigint' ? b.constant('i128', known) : width, ...rest]),
      };
    },
  };
}

export const timeBucket: ScalarEntry = scalar('time_bucket', {
  doc:
    'The start of the bucket that holds the value. Buckets count from Monday 2000-01-03, or from January 2000 if ' +
    'they are months wide. Those of a TIMESTAMPTZ are in UTC, unless a constant names a zone.',
  examples: [
    ["time_bucket(INTERVAL '15 minutes', TIMESTAMP '2024-05-17 10:44')", '2024-05-17 10:30:00'],
    ["time_bucket(INTERVAL 7 DAY, DATE '2024-05-17', DATE '2024-01-07')", '2024-05-12'],
    ["time_bucket(INTERVAL 1 DAY, TIMESTAMPTZ '2024-05-17 20:00:00Z', 'Asia/Tokyo')", '2024-05-17 15:00:00+00'],
  ],
  overloads: () => [
    ...[DATE, TIMESTAMP, TIMESTAMPTZ, TIME].flatMap((type) =>
      ([undefined, 'origin', 'offset'] as const).map((anchor) => overload(type, anchor)),
    ),
    withConstant(
      'zone',
      { takes: { width: INTERVAL, value: TIMESTAMPTZ, zone: VARCHAR }, returns: TIMESTAMPTZ },
      (name) => ({
        lower: (b, [width, value]) =>
          keepingInfinity(b, value, (finite) => bucketInZone(b, new Zone(b, name), fieldsOf(b, width), finite)),
      }),
    ),
  ],
});
