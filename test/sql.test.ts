import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describe, expect, it } from 'vitest';
import { MODES } from './support/modes.ts';
import { playFile } from './support/sqllogictest.ts';

const folder = fileURLToPath(new URL('sql/', import.meta.url));
const files = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.test'));

describe.each(files.sort())('%s', (file) => {
  it.each(Object.keys(MODES))('%s', async (mode) => {
    const { played, failures } = await playFile(folder + file, MODES[mode]);
    if (failures.length > 0) expect.fail(`${failures.length} records fail\n\n${failures.slice(0, 5).join('\n\n')}`);
    expect(played).toBeGreaterThan(0);
  });
});
