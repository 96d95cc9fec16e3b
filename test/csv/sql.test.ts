import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { afterAll, describe, expect, it } from 'vitest';
import { open } from '../../src/index.ts';
import { corpusPath, describeCorpus } from '../support/corpus.ts';
import { failureOf } from '../support/database.ts';
import { fileOf, TIERS } from './read.ts';

const lateFraction = `kg\n${Array(200_000).fill('4').with(150_000, '4.75').join('\n')}\n`;

describe.each(TIERS)('CSV in SQL, %s', (tier) => {
  const db = open({ tier, threads: 3 });
  afterAll(() => db.close());
  const values = (sql: string) => db.query(sql).values();

  it('counts rows with no column read', async () => {
    expect(await values(`SELECT count(*) FROM '${fileOf('task\nsweep\n"a\nb"\nwash;dry\n')}'`)).toEqual([[3]]);
  });

  it('takes options', async () => {
    const options = "sep = '|', header => false, columns => {'a': 'VARCHAR', 'b': 'DECIMAL(4,1)'}, nullstr => ['-']";
    expect(await values(`FROM read_csv('${fileOf('1|2\n-|3.5\n')}', ${options})`)).toEqual([
      ['1', '2.0'],
      [null, '3.5'],
    ]);
  });

  it('widens a column and starts again', async () => {
    expect(await values(`SELECT max(kg), count(*) FROM '${fileOf(lateFraction)}'`)).toEqual([[4.75, 200_000]]);
  });

  it('names the types option once rows have been delivered', async () => {
    const drain = async () => {
      for await (const _ of db.query(`FROM '${fileOf(lateFraction)}'`));
    };
    expect(await failureOf(drain())).toMatchObject({
      code: 'CONVERSION',
      message: expect.stringContaining('types =>'),
    });
  });

  it('sees each rewrite of a file through a cached program', async () => {
    const file = fileOf('');
    for (const [content, sum] of [
      ['n\n111\n', 111],
      ['n\n222\n', 222],
      ['n\n2.5\n', 2.5],
      ['m;n\n1;2\n', 2],
    ] as const) {
      writeFileSync(file, content);
      expect(await values(`SELECT sum(n) FROM '${file}'`)).toEqual([[sum]]);
    }
  });

  it('keeps long text past the buffer that it was read into', async () => {
    const lines = Array.from({ length: 40_000 }, (_, row) => `${row},"a long ""name"" number ${row % 1000}"`);
    const file = fileOf(`id,name\n${lines.join('\n')}`);
    const joined = `SELECT count(DISTINCT a.name), max(b.name) FROM '${file}' a JOIN '${file}' b USING (id, name)`;
    expect(await values(joined)).toEqual([[1000, 'a long "name" number 999']]);
    expect(await values(`SELECT id FROM '${file}' LIMIT 2 OFFSET 30000`)).toEqual([[30_000], [30_001]]);
  });

  describeCorpus('by station', () => {
    it('gives the least, mean and greatest temperature', async () => {
      const names = readdirSync(corpusPath('1brc/samples')).filter((name) => name.endsWith('.txt'));
      for (const path of names.map((name) => corpusPath('1brc/samples', name))) {
        const rows = await values(
          `SELECT column_0, min(column_1), avg(column_1), max(column_1) FROM '${path}' GROUP BY 1`,
        );
        const output = readFileSync(path.replace(/txt$/, 'out'), 'utf8').trim().slice(1, -1);
        const stations = [...output.matchAll(/(.+?)=([-\d.]+)\/([-\d.]+)\/([-\d.]+)(?:, |$)/g)];
        const expected = new Map(stations.map(([, name, ...figures]) => [name, figures.map(Number)]));
        const wrong = rows.filter(([name, min, mean, max]) => {
          const [least, roundedMean, greatest] = expected.get(String(name)) ?? [];
          return min !== least || max !== greatest || Math.abs(Number(mean) - roundedMean) > 0.0500001;
        });
        expect([wrong, rows.length], path).toEqual([[], expected.size]);
      }
    });
  });
});
