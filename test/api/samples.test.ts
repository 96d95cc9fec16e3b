import { readdirSync, readFileSync } from 'node:fs';
import {
  Dictionary,
  Int32,
  RecordBatchReader,
  Table,
  tableFromArrays,
  tableToIPC,
  Utf8,
  vectorFromArray,
} from 'apache-arrow';
import { expect, it } from 'vitest';
import { corpusPath, describeCorpus } from '../support/corpus.ts';
import { testDatabase, testFolder } from '../support/database.ts';
import { TIERS } from '../support/modes.ts';

const WEATHER = `SELECT column_0 AS city,
  MIN(column_1) AS min_temp, AVG(column_1) AS mean_temp, MAX(column_1) AS max_temp
FROM weather GROUP BY column_0 ORDER BY column_0;`;

describeCorpus('the weather samples', () => {
  /** The expected files round half up to tenths. */
  const tenths = (value: number) => (Math.round(Number((value * 10).toFixed(6))) / 10 + 0).toFixed(1);

  it.each(TIERS)('are summarised rightly (%s)', async (tier) => {
    const inputs = readdirSync(corpusPath('1brc/samples')).filter((name) => name.endsWith('.txt'));
    expect(inputs).toHaveLength(12);
    const db = testDatabase({ tier });
    for (const input of inputs) {
      const path = corpusPath('1brc/samples', input);
      await db.register('weather', path);
      const rows = await db.query(WEATHER).values();
      const cities = rows.map(([city]) => Buffer.from(city));
      expect(cities, input).toEqual(cities.toSorted(Buffer.compare));
      // The expected files sort by UTF-16 units, and SQL by bytes.
      rows.sort(([a], [b]) => (a < b ? -1 : 1));
      const summary = rows.map(([city, ...figures]) => `${city}=${figures.map(tenths).join('/')}`);
      expect(`{${summary.join(', ')}}`, input).toBe(readFileSync(path.replace(/txt$/, 'out'), 'utf8').trim());
    }
  });
});

const ticks = (...values: number[]) => tableToIPC(tableFromArrays({ n: Int32Array.from(values) }));

/** For the cases whose fault shows only when the data comes from JavaScript. */
const REGISTRATIONS = {
  'arrow-sliced-dictionary': (db) => {
    const c = vectorFromArray(
      [null, null, 'rust', 'teal', null, 'rust', 'teal'],
      new Dictionary(new Utf8(), new Int32()),
    );
    return db.register('paint', new Table({ c }).slice(3));
  },
  'arrow-later-batches-dropped': (db) =>
    db.register(
      'tick',
      new Table([ticks(10, 20), ticks(300)].flatMap((bytes) => RecordBatchReader.from(bytes).readAll())),
    ),
  'js-objects-null-column-dropped': (db) =>
    db.register(
      'pet',
      ['Moss', 'Pip'].map((name) => ({ name, chip: null })),
    ),
};

describeCorpus('faults that other engines have had', () => {
  const contents = (file) =>
    Array.isArray(file) ? file.map(([line, times]) => `${line}\n`.repeat(times)).join('') : file;
  const cases = JSON.parse(readFileSync(corpusPath('../cases/known-faults.json'), 'utf8'));

  for (const { kind, files = {}, setup = [], sql, expected } of cases) {
    it.each(TIERS)(`${kind} (%s)`, async (tier) => {
      const db = testDatabase({ tier });
      const folder = testFolder(
        Object.fromEntries(Object.entries(files).map(([name, file]) => [name, contents(file)])),
      );
      const query = (text: string) => db.query(text.replace(/'(\w+\.csv)'/, `'${folder}/$1'`)).values();
      for (const text of setup) await query(text);
      expect(await query(sql)).toEqual(expected);
      await REGISTRATIONS[kind]?.(db);
      expect([await query(sql), await query(sql)]).toEqual([expected, expected]);
    });
  }
});
