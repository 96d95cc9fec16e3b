import { execFileSync, spawnSync } from 'node:child_process';
import { tableFromIPC } from 'apache-arrow';
import { onTestFinished } from 'vitest';
import { Database } from '../../src/api/database.ts';
import { Engine } from '../../src/api/engine.ts';
import { FlightClient } from '../../src/flight/client.ts';
import { toIpc } from '../../src/flight/ipc.ts';
import type { ServeOptions } from '../../src/flight/options.ts';
import { loadArrow } from '../../src/results/arrow-library.ts';

export const TRIPS = `CREATE TABLE trips (id INTEGER PRIMARY KEY, city VARCHAR, fare DECIMAL(9,2));
  INSERT INTO trips VALUES (1, 'Oslo', 10), (2, 'Oslo', 20), (3, 'Lima', 7.25)`;

export const python = process.env.MORSELVM_PYTHON ?? 'python3';

/** Only CI insists on a Python that has Apache's clients. */
export const lacksClients = (): boolean =>
  process.env.CI !== 'true' && spawnSync(python, ['-c', 'import pyarrow.flight, adbc_driver_flightsql']).status !== 0;

export function openWithEngine(): { db: Database; engine: Engine } {
  const engine = new Engine({}, loadArrow);
  return { db: new Database(engine), engine };
}

/** Gives the rows of a text, with BIGINT as a number. */
export const asker = (client: FlightClient) => async (sql: string) => {
  const chunks = await Array.fromAsync(toIpc(client.call('DoGet', [{ ticket: Buffer.from(sql) }])));
  const rows = tableFromIPC(Buffer.concat(chunks)).toArray();
  return rows.map((row) => row.toArray().map((value: unknown) => (typeof value === 'bigint' ? Number(value) : value)));
};

/** Serves a database, by default a new one with the table `trips`, until the test ends. */
export async function served(options: ServeOptions = {}, given?: Database) {
  const own = openWithEngine();
  const db = given ?? own.db;
  onTestFinished(() => own.db.close());
  await own.db.query(TRIPS);
  const server = await db.serve({ port: 0, ...options });
  const client = new FlightClient(server.url, { token: server.token });
  onTestFinished(() => client[Symbol.dispose]());
  return { db, engine: own.engine, server, client, ask: asker(client) };
}

let made: { cert: string; key: string } | undefined;

/** A certificate for the loopback address, signed by itself. */
export function certificate(): { cert: string; key: string } {
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -keyout - -subj /CN=test';
  const names = ['-addext', 'subjectAltName=IP:127.0.0.1,DNS:localhost'];
  if (!made) {
    const pem = execFileSync('openssl', [...request.split(' '), ...names], { encoding: 'utf8', stdio: 'pipe' });
    const [key, cert] = pem.split(/(?=-----BEGIN CERTIFICATE)/);
    made = { cert, key };
  }
  return made;
}
