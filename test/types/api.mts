// Checked by tsc against the packed package, as an ES module and as CommonJS. It is never run.
import type { Readable } from 'node:stream';
import type { RecordBatch, Table } from 'apache-arrow';
import { Kysely } from 'kysely';
import { type Database, type ErrorCode, MorselError, open, type Profile, type Query, type Row } from 'morselvm';
import { MorselDialect } from 'morselvm/kysely';

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
declare function typeOf<Actual>(value: Actual): <Expected>(proof: Same<Actual, Expected>) => void;

interface Total {
  city: string;
  total: number;
}

export async function queries(): Promise<void> {
  await using db = open({ threads: 2, memoryLimit: '4GB', tier: 'baseline', fileAccess: ['data'] });
  typeOf(db)<Database>(true);
  const query = db.sql<Total>`SELECT ${db.sql.join([db.sql.identifier('city'), 1], db.sql`,`)}`;
  typeOf(query)<Query<Total>>(true);
  typeOf(await query)<Total[]>(true);
  typeOf(await db.query('SELECT $a', { a: 1 }, { timeout: 5 }))<Row[]>(true);
  typeOf(await db.query({ type: 'select' }).values())<unknown[][]>(true);
  typeOf(await query.arrow())<Table>(true);
  typeOf(await query.profile())<Profile>(true);
  typeOf(query.stream('csv'))<Readable>(true);
  typeOf(query.webStream())<ReadableStream<Total>>(true);
  new Response(query.webStream('ndjson'));
  for await (const row of query) typeOf(row)<Total>(true);
  for await (const batch of query.batches()) typeOf(batch)<RecordBatch>(true);
  await query.catch((error) => typeOf(error.code)<ErrorCode>(true));
  await db.register('t', new Blob(['a\n1']).stream(), { format: 'csv', header: true });

  const kysely = new Kysely<{ totals: Total }>({ dialect: new MorselDialect({ database: db }) });
  typeOf(await kysely.selectFrom('totals').select('city').execute())<{ city: string }[]>(true);
}

export function mistakes(db: Database, error: unknown): void {
  if (error instanceof MorselError) typeOf(error.code)<ErrorCode>(true);
  // @ts-expect-error: there is no such tier.
  open({ tier: 'fast' });
  // @ts-expect-error: there is no such option.
  open({ thread: 2 });
  // @ts-expect-error: it is a tag.
  db.sql('SELECT 1');
  // @ts-expect-error: a separator is a fragment.
  db.sql.join([1, 2], ' OR ');
  // @ts-expect-error: parameters come as an array or an object.
  db.query('SELECT $1', 7);
  // @ts-expect-error: there is no such format.
  db.sql`SELECT 1`.stream('xml');
  // @ts-expect-error: a number is no source.
  db.register('t', 7);
}
