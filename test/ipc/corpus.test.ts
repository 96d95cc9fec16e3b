import { readdirSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { decimalText } from '../../src/types/js-value.ts';
import { dateText, intervalText, timestampText, timeText } from '../../src/types/js-value-time.ts';
import { corpusPath, describeCorpus } from '../support/corpus.ts';
import { failureOf, scalar, testDatabase } from '../support/database.ts';

const NANOS = { SECOND: 10n ** 9n, MILLISECOND: 10n ** 6n, MICROSECOND: 1000n, NANOSECOND: 1n };

/** Thrown for a value that the engine could hold only by changing it. */
class Inexact extends Error {}

function exact(value, holds) {
  if (!holds) throw new Inexact();
  return value;
}

function micros(count, unit) {
  const nanos = BigInt(count) * NANOS[unit];
  return exact(nanos / 1000n, nanos % 1000n === 0n && BigInt.asIntN(64, nanos / 1000n) === nanos / 1000n);
}

const hex = (text) => new Uint8Array(Buffer.from(text, 'hex'));

function scalarOf(type, value) {
  switch (type.name) {
    case 'int':
      return type.bitWidth === 64 ? String(value) : Number(value);
    case 'floatingpoint':
      return type.precision === 'DOUBLE' ? value : Math.fround(value);
    case 'bool':
      return Boolean(value);
    case 'decimal':
      return exact(decimalText(BigInt(value), type.scale), value.replace('-', '').length <= type.precision);
    case 'date':
      return dateText(type.unit === 'DAY' ? value : exact(value / 86_400_000, value % 86_400_000 === 0));
    case 'time':
      return timeText(Number(micros(value, type.unit)));
    case 'timestamp':
      return timestampText(micros(value, type.unit), type.timezone ? 'Z' : '');
    case 'duration':
      return intervalText(0, 0, micros(value, type.unit));
    case 'interval':
      if (type.unit === 'YEAR_MONTH') return intervalText(value, 0, 0);
      if (type.unit === 'DAY_TIME') return intervalText(0, value.days, micros(value.milliseconds, 'MILLISECOND'));
      return intervalText(value.months, value.days, micros(value.nanoseconds, 'NANOSECOND'));
    default:
      return type.name.includes('binary') ? hex(value) : value;
  }
}

function viewOf(isText, { INLINED, SIZE, BUFFER_INDEX, OFFSET }, buffers) {
  if (INLINED !== undefined) return isText ? INLINED : hex(INLINED);
  const bytes = hex(buffers[BUFFER_INDEX]).slice(OFFSET, OFFSET + SIZE);
  return isText ? Buffer.from(bytes).toString() : bytes;
}

/** One value of Arrow's JSON integration format, as a result shows it. */
function valueAt(field, array, row, dictionaries) {
  const { type, children, dictionary } = field;
  if (type.name === 'null' || array.VALIDITY?.[row] === 0) return null;
  if (dictionary) {
    const [entries] = dictionaries.find(({ id }) => id === dictionary.id).data.columns;
    return valueAt({ type, children }, entries, Number(array.DATA[row]), dictionaries);
  }
  const child = (index, at) => valueAt(children[index], array.children[index], at, dictionaries);
  const span = (begin, length) => Array.from({ length: Number(length) }, (_, index) => child(0, Number(begin) + index));
  const list = () => span(array.OFFSET[row], array.OFFSET[row + 1] - array.OFFSET[row]);
  if (type.name === 'struct') return children.map((_, index) => child(index, row));
  if (type.name === 'map') return new Map(list());
  if (type.name === 'fixedsizelist') return span(row * type.listSize, type.listSize);
  if (type.name.endsWith('listview')) return span(array.OFFSET[row], array.SIZE[row]);
  if (type.name.endsWith('list')) return list();
  if (type.name === 'runendencoded')
    return child(
      1,
      array.children[0].DATA.findIndex((end) => Number(end) > row),
    );
  if (array.VIEWS) return viewOf(type.name === 'utf8view', array.VIEWS[row], array.VARIADIC_DATA_BUFFERS);
  return scalarOf(type, array.DATA[row]);
}

/** Structs become arrays, since their names may repeat. */
function withoutNames(value) {
  if (value instanceof Map) return new Map([...value].map(withoutNames));
  if (value === null || typeof value !== 'object' || value instanceof Uint8Array) return value;
  return Object.values(value).map(withoutNames);
}

const isLacking = ({ type, children }) => type.name === 'union' || type.precision > 38 || children.some(isLacking);

async function checkFile(db, path, { schema, batches, dictionaries }) {
  const rowCount = batches.reduce((sum, { count }) => sum + count, 0);
  expect(Number(await scalar(db, `SELECT count(*) FROM read_arrow('${path}')`))).toBe(rowCount);
  const columns = await db.query(`FROM read_arrow('${path}')`).columns();
  expect(columns).toHaveLength(schema.fields.length);
  let compared = 0;
  for (const [index, field] of schema.fields.entries()) {
    const label = `${path}, column ${index}`;
    const query = db.query(`SELECT "${columns[index].name}" FROM read_arrow('${path}')`);
    if (isLacking(field)) {
      expect(await failureOf(query), label).toMatchObject({
        code: 'UNSUPPORTED',
        detail: { column: field.name, file: path },
      });
      continue;
    }
    try {
      const expected = batches.flatMap(({ count, columns }) =>
        Array.from({ length: count }, (_, row) => [valueAt(field, columns[index], row, dictionaries)]),
      );
      expect(withoutNames(await query.values()), label).toEqual(expected);
      compared++;
    } catch (error) {
      if (!(error instanceof Inexact)) throw error;
      expect(await failureOf(query), label).toMatchObject({
        code: 'CONVERSION',
        detail: { column: field.name, file: path },
      });
    }
  }
  return compared;
}

describeCorpus("Arrow's integration files, read where they lie", () => {
  test.each([
    ['1.0.0-littleendian', 280],
    ['2.0.0-compression', 10],
    ['cpp-21.0.0', 400],
  ])('%s', async (folder, leastCompared) => {
    const db = testDatabase({ bigints: 'string', timestamps: 'string' });
    let compared = 0;
    for (const name of readdirSync(corpusPath('arrow', folder)).filter((file) => file.endsWith('.json.gz'))) {
      const path = corpusPath('arrow', folder, name);
      const text = gunzipSync(readFileSync(path)).toString();
      const expected = JSON.parse(text.replace(/("nanoseconds":\s*)(-?\d+)/g, '$1"$2"'));
      for (const extension of ['arrow_file', 'stream'])
        compared += await checkFile(db, path.replace('json.gz', extension), expected);
    }
    expect(compared).toBeGreaterThan(leastCompared);
  });
});
