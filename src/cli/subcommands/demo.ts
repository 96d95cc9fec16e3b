import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { register } from '../../api/tables.ts';
import type { Profile } from '../../profile/profile.ts';
import { printProfile } from '../../profile/text.ts';
import { removingAfter } from '../cleanup.ts';
import { writeChunks } from '../output.ts';
import { note } from '../terminal.ts';
import { wholeNumber } from '../usage.ts';
import type { Runner } from './index.ts';
import { weatherChunks } from './weather.ts';

const WEATHER_QUERY = `SELECT column_0 AS city,
       MIN(column_1) AS min_temp, AVG(column_1) AS mean_temp, MAX(column_1) AS max_temp
FROM weather GROUP BY column_0 ORDER BY column_0;`;

export const run: Runner = (session, _, options) => {
  const rows = wholeNumber('--rows', options.rows ?? '10_000_000');
  const folder = mkdtempSync(join(tmpdir(), 'morselvm-demo-'));
  return removingAfter(folder, async () => {
    const path = join(folder, 'weather.csv');
    note(`Writing ${rows.toLocaleString('en')} rows to ${path}`);
    await writeChunks(path, weatherChunks(rows));
    await register(session.engine, 'weather', path, {});
    note(`\n${WEATHER_QUERY}\n`);
    note(`\n${printProfile((await session.run({ text: WEATHER_QUERY, profile: true })) as Profile)}`);
  });
};
