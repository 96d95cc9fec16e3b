import { mapElements } from '../../types/packed.ts';
import { BIGINT, INTERVAL, listOf, type SqlType, TIMESTAMP, TIMESTAMPTZ } from '../../types/sql-type.ts';
import { type Example, type Overload, type ScalarBody, scalar } from '../define.ts';
import { FIELD_NAMES, fieldsOf } from '../time/interval-fields.ts';
import { isFiniteTime } from '../time/timestamps.ts';
import { Zone } from '../time/zone.ts';

const ofIntegers = (inclusive: boolean): Overload<ScalarBody>[] => [
  {
    takes: { stop: BIGINT },
    returns: listOf(BIGINT),
    lower: (b, [stop]) => b.call('list.series', [b.zero('i64'), stop, b.constant('i64', 1)], 'str', { inclusive }),
  },
  {
    takes: { start: BIGINT, stop: BIGINT, step: BIGINT },
    optional: 1,
    returns: listOf(BIGINT),
    lower: (b, [start, stop, step = b.constant('i64', 1)]) =>
      b.call('list.series', [start, stop, step], 'str', { inclusive }),
  },
];

const ofTimes = (type: SqlType, inclusive: boolean): Overload<ScalarBody> => ({
  takes: { start: type, stop: type, step: INTERVAL },
  returns: listOf(type),
  lower(b, [start, stop, step], { settings }) {
    const fields = fieldsOf(b, step);
    const rises = b.any(FIELD_NAMES.map((name) => b.greater(fields[name], 0)));
    const falls = b.any(FIELD_NAMES.map((name) => b.less(fields[name], 0)));
    b.fail(b.and(rises, falls), 'INPUT', 'The parts of the step of a series must not differ in sign');
    b.fail(b.not(b.and(isFiniteTime(b, start), isFiniteTime(b, stop))), 'INPUT', 'A series needs finite bounds');
    const zone = Zone.of(b, type, settings);
    if (zone.isUtc) return b.call('list.time_series', [start, stop, step], 'str', { inclusive });
    // Days and months are counted on the zone's clocks, and shorter steps in elapsed time.
    const byCalendar = b.or(b.notEqual(fields.months, 0), b.notEqual(fields.days, 0));
    const message = 'Outside UTC, the step of a series of TIMESTAMPTZ cannot mix days or months with a time';
    b.fail(b.and(byCalendar, b.notEqual(fields.microseconds, 0)), 'UNSUPPORTED', message);
    const [first, last] = [start, stop].map((bound) => b.select(byCalendar, zone.localOf(bound), bound));
    const data = b.call('list.time_series', [first, last, step], 'str', { inclusive });
    return mapElements(b, { type: listOf(type), data, valid: b.true }, (element) => {
      const instant = b.select(byCalendar, zone.instantOf(element.data), element.data);
      return { ...element, data: b.select(b.equal(element.data, first), start, instant) };
    });
  },
});

const stepping = (name: string, inclusive: boolean, examples: readonly Example[]) =>
  scalar(name, {
    doc: `A list from \`start\`, by default 0, ${inclusive ? 'through' : 'to just before'} \`stop\`.`,
    examples,
    overloads: () => [...ofIntegers(inclusive), ofTimes(TIMESTAMP, inclusive), ofTimes(TIMESTAMPTZ, inclusive)],
  });

export const series = [
  stepping('range', false, [
    ['range(3)', '[0, 1, 2]'],
    ["range(DATE '2024-01-31', DATE '2024-03-29', INTERVAL 1 MONTH)", "['2024-01-31 00:00:00', '2024-02-29 00:00:00']"],
  ]),
  stepping('generate_series', true, [['generate_series(5, 1, -2)', '[5, 3, 1]']]),
];
