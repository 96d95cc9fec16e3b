import { readdirSync, readFileSync } from 'node:fs';
import { DuckDBInstance } from '@duckdb/node-api';
import { expect, it } from 'vitest';
import { corpusPath, describeCorpus } from '../support/corpus.ts';
import { failureOf } from '../support/database.ts';
import { fileOf, readFile, TIERS } from './read.ts';

const filesIn = (folder: string, ending: string) =>
  readdirSync(corpusPath(folder))
    .filter((name) => name.endsWith(ending))
    .map((name) => corpusPath(folder, name));

describeCorpus('CSV files from elsewhere', () => {
  it.each(TIERS)('reads csv-spectrum, %s', async (tier) => {
    const paths = filesIn('csv/spectrum', '.csv');
    expect(paths).toHaveLength(11);
    for (const path of paths) {
      const { names, rows } = await readFile(path, { all_varchar: true }, { tier });
      const objects = rows.map((row) => Object.fromEntries(names.map((name, column) => [name, row[column]])));
      expect(objects, path).toEqual(JSON.parse(readFileSync(path.replace(/csv$/, 'json'), 'utf8')));
      const typed = await readFile(path, {}, { tier });
      expect(
        typed.rows.map((row) => row.map((value) => String(value ?? ''))),
        path,
      ).toEqual(rows);
    }
  });

  it.each(TIERS)('reads names and temperatures with no options, %s', async (tier) => {
    const paths = filesIn('1brc/samples', '.txt');
    expect(paths).toHaveLength(12);
    for (const path of paths) {
      const { names, types, rows } = await readFile(path, {}, { tier, threads: 2 });
      const lines = readFileSync(path, 'utf8').trimEnd().split('\n');
      expect([names, types], path).toEqual([
        ['column_0', 'column_1'],
        ['VARCHAR', 'DOUBLE'],
      ]);
      expect(rows, path).toEqual(lines.map((line) => [line.split(';')[0], Number(line.split(';')[1])]));
    }
  });

  it('skips the remarks above a table', async () => {
    const { source, rows } = await readFile(corpusPath('1brc/weather_stations.csv'));
    expect(source.example.layout.skippedLines).toHaveLength(2);
    expect([rows.length, rows[0]]).toEqual([44691, ['Tokyo', 35.6897]]);
  });

  it.each(TIERS)('reads real files as DuckDB does, %s', async (tier) => {
    const duckdb = await (await DuckDBInstance.create(':memory:', { threads: '1' })).connect();
    for (const path of [...filesIn('csv/real/vega', 'sv'), ...filesIn('csv/real/fivethirtyeight', 'sv')]) {
      const isLatin = /avengers|biopics/.test(path);
      if (isLatin) expect((await failureOf(readFile(path))).message).toMatch(/line \d+.*UTF-8.*encoding/);
      const options = isLatin ? { encoding: 'latin-1' } : {};
      const { rows, types } = await readFile(path, options, { tier, threads: 2, largestMorsel: 8192 });
      const text = await readFile(path, { ...options, all_varchar: true }, { tier });
      // DuckDB refuses the control characters of Latin-1, so it gets those files as UTF-8.
      const peerPath = isLatin ? fileOf(readFileSync(path, 'latin1')) : path;
      const peer = await duckdb.runAndReadAll('FROM read_csv($1, all_varchar = true, header = true)', [peerPath]);
      const expected = peer.getRows().filter((row) => row.some((value) => value !== null));
      expect(JSON.stringify(text.rows) === JSON.stringify(expected), path).toBe(true);
      for (const [column, type] of types.entries()) {
        if (type !== 'BIGINT' && type !== 'DOUBLE') continue;
        const misread = rows.filter((row, index) => (row[column] ?? 0) !== Number(expected[index][column]));
        expect(misread, path).toEqual([]);
      }
    }
    duckdb.closeSync();
  });

  it.each([
    ['vega/airports.csv', 'VARCHAR VARCHAR VARCHAR VARCHAR VARCHAR DOUBLE DOUBLE'],
    ['vega/seattle-weather.csv', 'DATE DOUBLE DOUBLE DOUBLE DOUBLE VARCHAR'],
    ['vega/seattle-weather-hourly-normals.csv', 'TIMESTAMP DOUBLE DOUBLE DOUBLE'],
    ['vega/unemployment.tsv', 'BIGINT DOUBLE'],
    ['fivethirtyeight/congressional_resignations.csv', 'VARCHAR VARCHAR VARCHAR VARCHAR DATE VARCHAR VARCHAR VARCHAR'],
  ])('finds the types of %s', async (name, types) => {
    expect((await readFile(corpusPath('csv/real', name))).types.join(' ')).toBe(types);
  });
});
