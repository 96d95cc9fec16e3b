// Turns a zone of Node's Intl data into the tables that native/runtime/time/zone.h searches. Intl only tells the offset
// at an instant, so the changes are found by sampling and bisection. Times here are in seconds.

/** A stretch of time with one offset. The last never ends. */
interface Period {
  readonly end: number;
  readonly offset: number;
}

export interface ZoneRules {
  /** Where the zone has only ever had one offset. */
  readonly fixedOffset: number | undefined;
  /** Gives the offset at an instant. */
  readonly byInstant: Uint8Array;
  /** Gives the offset of a clock's reading. A skipped one has the offset from before, and a repeated one from after. */
  readonly byLocal: Uint8Array;
}

const HOUR = 3600;
const DAY = 24 * HOUR;
const MICROSECONDS = 1e6;
const BUCKET_MICROSECONDS = 2 ** 42;
const newYear = (year: number): number => Date.UTC(year, 0) / 1000;

/** No zone changed before the first year, or changed back before the second. */
const START = newYear(1840);
const FIRST_SUMMER_TIME = newYear(1915);
/** The database lists changes one by one until 2087. After it every zone has a yearly rule, or none. */
const REPEATING_YEAR = 2089;
const END = newYear(REPEATING_YEAR + 40);

/** Shorter than the time for which any zone left an offset and then came back to it. */
function samplingStep(time: number): number {
  if (time < FIRST_SUMMER_TIME) return 180 * DAY;
  return time < newYear(REPEATING_YEAR - 1) ? 6 * DAY : 60 * DAY;
}

/** From a text that ends as in `GMT-04:56:02`. */
function secondsOf(label: string): number {
  const [hours = 0, minutes = 0, seconds = 0] = label.match(/\d+/g)?.map(Number) ?? [];
  return (hours * HOUR + minutes * 60 + seconds) * (label.includes('+') ? 1 : -1) || 0;
}

function findPeriods(format: Intl.DateTimeFormat): Period[] {
  const labelAt = (time: number) => {
    const text = format.format(time * 1000);
    return text.slice(text.indexOf('GMT'));
  };
  const periods: Period[] = [];
  let label = labelAt(START);
  for (let low = START; low < END; ) {
    let high = low + samplingStep(low);
    if (labelAt(high) !== label) {
      while (high - low > 1) {
        // Nearly every change is on the hour.
        const hour = Math.round((low + high) / 2 / HOUR) * HOUR;
        const middle = low < hour && hour < high ? hour : high % HOUR === 0 ? high - 1 : Math.floor((low + high) / 2);
        if (labelAt(middle) === label) low = middle;
        else high = middle;
      }
      periods.push({ end: high, offset: secondsOf(label) });
      label = labelAt(high);
    }
    low = high;
  }
  return [...periods, { end: 2 * END, offset: secondsOf(label) }];
}

/** A header, the periods, and for each bucket of time the first period that reaches into it. */
function tableOf(periods: readonly Period[]): Uint8Array {
  const words = [START * MICROSECONDS, END * MICROSECONDS, REPEATING_YEAR, periods.length];
  for (const { end, offset } of periods) words.push(end * MICROSECONDS, offset);
  const index = new Uint16Array(Math.ceil(((END - START) * MICROSECONDS) / BUCKET_MICROSECONDS));
  for (let bucket = 0, place = 0; bucket < index.length; bucket++) {
    while ((periods[place].end - START) * MICROSECONDS <= bucket * BUCKET_MICROSECONDS) place++;
    index[bucket] = place;
  }
  return Buffer.concat([BigInt64Array.from(words, BigInt), index].map(({ buffer }) => new Uint8Array(buffer)));
}

function readRules(timeZone: string): ZoneRules | undefined {
  let format: Intl.DateTimeFormat;
  try {
    format = new Intl.DateTimeFormat('en', { timeZone, second: 'numeric', timeZoneName: 'longOffset' });
  } catch {
    return undefined;
  }
  const periods = findPeriods(format);
  const local = periods.map(({ end, offset }, place) => ({ end: end + (periods[place + 1]?.offset ?? 0), offset }));
  const fixedOffset = periods.length === 1 ? periods[0].offset : undefined;
  return { fixedOffset, byInstant: tableOf(periods), byLocal: tableOf(local) };
}

const UTC: ZoneRules = { fixedOffset: 0, byInstant: new Uint8Array(), byLocal: new Uint8Array() };
const known = new Map<string, ZoneRules>();

/** Undefined where there is no such zone. UTC's tables are empty. */
export function zoneRules(name: string): ZoneRules | undefined {
  const key = name.toLowerCase();
  if (key === 'utc' || key === 'etc/utc') return UTC;
  const rules = known.get(key) ?? readRules(name);
  if (rules) known.set(key, rules);
  return rules;
}
