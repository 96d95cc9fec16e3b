import { machineType, type SqlType, TIMESTAMP, TIMESTAMPTZ, VARCHAR } from '../../types/sql-type.ts';
import { type Lowering, type ScalarEntry, scalar } from '../define.ts';
import { momentOf } from './moment.ts';
import { DATED_TYPES, withConstant } from './overloads.ts';
import { isFiniteTime, whereFinite } from './timestamps.ts';
import { Zone } from './zone.ts';

const printing =
  (type: SqlType, place: number, format: string): Lowering =>
  (b, args, { settings }) => {
    const value = args[place];
    const printed = whereFinite(b, value, (finite) => {
      const { date, time, offset } = momentOf(b, type, finite, settings);
      const zone = type === TIMESTAMPTZ ? settings.timeZone : '';
      return b.call('time.print_formatted', [date, time, offset], 'str', { format, zone });
    });
    return b.select(
      isFiniteTime(b, value),
      printed,
      b.select(b.less(value, 0), b.text('-infinity'), b.text('infinity')),
    );
  };

function parsing(format: string, orNull: boolean): { returns: SqlType; lower: Lowering } {
  const isZoned = /%z/i.test(format.replaceAll('%%', ''));
  const returns = isZoned ? TIMESTAMPTZ : TIMESTAMP;
  return {
    returns,
    lower(b, [text], { settings }) {
      const [data, valid = b.true] = b.callMany('time.parse_formatted', {
        inputs: isZoned ? new Zone(b, settings.timeZone).parserInputs(text) : [text],
        outputs: orNull ? [machineType(returns), 'bool'] : [machineType(returns)],
        options: { format, target: `${returns.id} by the format '${format}'` },
      });
      return { data, valid };
    },
  };
}

const parsers = (orNull: boolean) => [
  withConstant('format', { takes: { text: VARCHAR, format: VARCHAR }, returns: TIMESTAMP }, (format) =>
    parsing(format, orNull),
  ),
];

export const formatFunctions: readonly ScalarEntry[] = [
  scalar('strftime', {
    total: true,
    doc:
      'Writes a value by a constant format: `%Y %y %m %d %j` for the date, `%B %b %A %a` for names, `%H %I %p %M %S` ' +
      'for the time, `%g %f %n` for 3, 6 or 9 digits of a second, `%G %V %u` for ISO weeks, `%U %W %w` for other ' +
      'weeks, `%z %Z` for the zone, `%x %X %c` for ISO forms and `%%`. A dash, as in `%-d`, drops the padding.',
    examples: [
      ["strftime(TIMESTAMP '2024-02-09 15:04:05', '%a %-d %B %Y, %I:%M %p')", 'Fri 9 February 2024, 03:04 PM'],
    ],
    overloads: () =>
      DATED_TYPES.flatMap((type) =>
        [
          { value: type, format: VARCHAR },
          { format: VARCHAR, value: type },
        ].map((takes, place) =>
          withConstant('format', { takes, returns: VARCHAR }, (format) => ({ lower: printing(type, place, format) })),
        ),
      ),
  }),
  scalar('strptime', {
    doc:
      'Reads text by a constant format of `strftime`. Parts that are left out come ' +
      'from 1900-01-01. With `%z` or `%Z` it gives a TIMESTAMPTZ.',
    examples: [
      ["strptime('9/2/2024 3pm', '%d/%m/%Y %I%p')", '2024-02-09 15:00:00'],
      ["strptime('2024-02-09 15:00 +0530', '%Y-%m-%d %H:%M %z')", '2024-02-09 09:30:00+00'],
    ],
    overloads: parsers(false),
  }),
  scalar('try_strptime', {
    doc: 'Like `strptime`, with NULL for text that does not fit.',
    examples: [["try_strptime('30/2/2024', '%d/%m/%Y')", null]],
    overloads: parsers(true),
  }),
];
