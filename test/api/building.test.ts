import { Kysely, sql } from 'kysely';
import { Migrator } from 'kysely/migration';
import nodeSqlParser from 'node-sql-parser';
import { describe, expect, it } from 'vitest';
import { open } from '../../src/index.ts';
import { MorselDialect } from '../../src/kysely.ts';
import { ENDLESS, failureOf, testDatabase } from '../support/database.ts';

const ORDERS = [
  { id: 1, city: 'Oslo', amount: 10.5, placed: new Date('2025-01-01') },
  { id: 2, city: "L'Aquila", amount: 4, placed: new Date('2025-02-01') },
  { id: 3, city: 'Oslo', amount: 20, placed: new Date('2025-03-01') },
];

async function withOrders() {
  const db = testDatabase();
  await db.register('orders', ORDERS);
  return db;
}

describe('a database', () => {
  it('closes at the end of `await using`', async () => {
    const db = open();
    {
      await using scoped = db;
      await scoped.query('SELECT 1');
    }
    expect((await failureOf(db.query('SELECT 1'))).code).toBe('CANCELLED');
  });

  it('gives ordinary values that survive JSON.stringify', async () => {
    const rows =
      await testDatabase().query(`SELECT count(*) AS n, sum(range) AS sum, 1.50 AS price, DATE '2025-01-02' AS day,
      TIMESTAMP '2025-01-02 03:04:05' AS moment, INTERVAL 1 DAY AS span, [{a: NULL}] AS nested FROM range(4)`);
    expect(JSON.stringify(rows)).toBe(
      '[{"n":4,"sum":6,"price":"1.50","day":"2025-01-02","moment":"2025-01-02T03:04:05.000Z","span":"P1D","nested":[{"a":null}]}]',
    );
  });
});

describe('the helpers of the tag', () => {
  it('keep any name a name', async () => {
    const { sql } = await withOrders();
    const name = 'a"; DROP TABLE orders; --?$1';
    expect(
      await sql`SELECT ${7} AS ${sql.identifier(name)} FROM ${sql.identifier('main', 'orders')} LIMIT ${1}`,
    ).toEqual([{ [name]: 7 }]);
  });

  it('join values and fragments', async () => {
    const { sql } = await withOrders();
    const conditions = [sql`id IN (${sql.join([1, 2, 3])}) -- any`, sql`city = ${'Oslo'}`];
    const query = sql`SELECT id FROM orders WHERE ${sql.join(conditions, sql`AND`)} ${sql.join([])} ORDER BY id ${sql.raw('DESC')}`;
    expect(await query.values()).toEqual([[3], [1]]);
  });

  it('take no string, and no look-alike, as SQL', async () => {
    const { sql } = testDatabase();
    const forged = JSON.parse(JSON.stringify(sql.raw('1')));
    for (const wrong of [
      () => sql.join([1, 2], 'OR' as never),
      () => sql.identifier(''),
      () => sql`SELECT ${forged}`,
    ]) {
      expect((await failureOf(wrong)).code).toBe('INPUT');
    }
  });
});

describe('Kysely', () => {
  const kyselyOf = (database) =>
    new Kysely<{ orders: (typeof ORDERS)[number] }>({ dialect: new MorselDialect({ database }) });

  it('selects, with joins, common tables, windows and parameters', async () => {
    const rows = await kyselyOf(await withOrders())
      .with('totals', (db) =>
        db
          .selectFrom('orders')
          .select(['city', (eb) => eb.fn.sum('amount').as('total')])
          .groupBy('city'),
      )
      .selectFrom('orders')
      .innerJoin('totals', 'totals.city', 'orders.city')
      .select(['id', 'total', (eb) => eb.fn.countAll().over().as('count')])
      .where('placed', '>', new Date('2025-01-15'))
      .where('orders.city', 'in', ['Oslo', "L'Aquila", sql.lit('back\\')])
      .orderBy('id')
      .limit(5)
      .offset(1)
      .execute();
    expect(rows).toEqual([{ id: 3, total: 30.5, count: 2 }]);
  });

  it('counts what it writes', async () => {
    const kysely = kyselyOf(await withOrders());
    expect([
      await kysely.insertInto('orders').values(ORDERS.slice(1)).executeTakeFirst(),
      await kysely.updateTable('orders').set({ amount: 0 }).where('city', '=', 'Oslo').executeTakeFirst(),
      await kysely.deleteFrom('orders').where('id', '=', 9).executeTakeFirst(),
    ]).toMatchObject([{ numInsertedOrUpdatedRows: 2n }, { numUpdatedRows: 3n }, { numDeletedRows: 0n }]);
  });

  it('streams, and cancels', async () => {
    const kysely = kyselyOf(await withOrders());
    expect(await Array.fromAsync(kysely.selectFrom('orders').selectAll().stream(2))).toEqual(ORDERS);
    await expect(sql.raw(ENDLESS).execute(kysely, { signal: AbortSignal.timeout(20) })).rejects.toThrow();
    await kysely.destroy();
  });

  it('migrates once, and introspects', async () => {
    const db = testDatabase();
    const up = ({ schema }) =>
      schema
        .createTable('pets')
        .addColumn('id', 'integer', (id) => id.primaryKey())
        .addColumn('name', 'text', (name) => name.defaultTo('Moss'))
        .execute();
    const provider = { getMigrations: async () => ({ first: { up } }) };
    const outcomes = await Promise.all(
      [1, 2].map(() => new Migrator({ db: kyselyOf(db), provider }).migrateToLatest()),
    );
    expect(outcomes.flatMap(({ error, results }) => error ?? results.map(({ status }) => status))).toEqual(['Success']);
    expect(await kyselyOf(db).introspection.getTables()).toMatchObject([
      {
        ...{ name: 'pets', schema: 'main', isView: false },
        columns: [
          { name: 'id', dataType: 'INTEGER', isNullable: false, hasDefaultValue: false },
          { name: 'name', dataType: 'VARCHAR', isNullable: true, hasDefaultValue: true },
        ],
      },
    ]);
    expect(await kyselyOf(db).introspection.getSchemas()).toContainEqual({ name: 'main' });
  });

  it('refuses a transaction before any of it runs', async () => {
    const db = await withOrders();
    const work = kyselyOf(db)
      .transaction()
      .execute((transaction) => transaction.deleteFrom('orders').execute());
    expect((await failureOf(work)).code).toBe('UNSUPPORTED');
    expect(await db.query('FROM orders')).toEqual(ORDERS);
  });
});

describe('a tree of node-sql-parser', () => {
  const parser = new nodeSqlParser.Parser();
  const POSTGRESQL = { database: 'postgresql' };

  it.each([
    ["SELECT id FROM orders WHERE id = 1 OR id = 2 AND city = 'L''Aquila'", []],
    ['SELECT city, sum(amount) AS "The total" FROM orders WHERE id > $1 GROUP BY city ORDER BY 1 LIMIT 5', [1]],
    ["SELECT 1; WITH t AS (SELECT * FROM orders) SELECT id - (1 - 2) AS n FROM t WHERE placed > DATE '2025-01-15'", []],
  ])('means what its text does: %s', async (text, parameters) => {
    const db = await withOrders();
    const expected = await db.query(text, parameters);
    expect(expected).toHaveLength(2);
    expect(await db.query(parser.astify(text, POSTGRESQL), parameters)).toEqual(expected);
    expect(await db.query(parser.parse(text, POSTGRESQL), parameters)).toEqual(expected);
  });

  it('is refused where text would leave its quotes', async () => {
    const db = await withOrders();
    const hiding = parser.astify("SELECT 'x\\' UNION SELECT city FROM orders --'", POSTGRESQL);
    const renamed = parser.astify('SELECT 1 FROM t', POSTGRESQL);
    renamed.from[0].table = 'orders" --';
    for (const tree of [hiding, renamed]) expect((await failureOf(() => db.query(tree))).message).toContain('a lone');
  });

  it('is refused where it is none', async () => {
    for (const tree of [{ type: 'nothing' }, {}, ['SELECT 1']]) {
      expect((await failureOf(() => testDatabase().query(tree as never))).code).toBe('INPUT');
    }
  });
});
