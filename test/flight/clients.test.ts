import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, describe, expect, it } from 'vitest';
import { certificate, lacksClients, openWithEngine, python, TRIPS } from './support.ts';

const script = join(import.meta.dirname, 'clients.py');
const cases = Array.from(readFileSync(script, 'utf8').matchAll(/^def test_(\w+)/gm), ([, name]) => name);

describe.skipIf(lacksClients())('pyarrow and the ADBC driver', () => {
  let outcomes: Record<string, string>;

  beforeAll(async () => {
    const folder = mkdtempSync(join(tmpdir(), 'morselvm-flight-'));
    const { db, engine } = openWithEngine();
    try {
      await db.query(`${TRIPS}; CREATE VIEW dear_trips AS SELECT id FROM trips WHERE fare > 15`);
      writeFileSync(join(folder, 'late.csv'), `n\n${'1\n'.repeat(1_300_000)}0.5\n${'1\n'.repeat(700_000)}`);
      await db.register('late', join(folder, 'late.csv'));
      const tls = certificate();
      const plain = await db.serve({ port: 0, maxQueries: 8 });
      const secure = await db.serve({ port: 0, token: plain.token, tls });
      // The two servers are activities too, and so is the query that asks.
      db.function('other_queries', { args: [], returns: 'INTEGER', volatile: true }, () => engine.activities.size - 3);
      const env = { ...process.env, URL: plain.url, TLS_URL: secure.url, TOKEN: plain.token, CERT: tls.cert };
      outcomes = JSON.parse((await promisify(execFile)(python, [script], { env, timeout: 110_000 })).stdout);
    } finally {
      await db.close();
      rmSync(folder, { recursive: true });
    }
  });

  it.each(cases)('%s', (name) => expect(outcomes[`test_${name}`]).toBe('passed'));
});
