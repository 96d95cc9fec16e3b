import { Kysely, sql } from 'kysely';
import { Migrator } from 'kysely/migration';
import nodeSqlParser from 'node-sql-parser';
import { describe, expect, it } from 'vitest';
import { textOf } from '../../src/api/syntax-tree.ts';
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

  it('keep an OR within joined conditions', async () => {
    const { sql } = await withOrders();
    const idsWhere = (condition) => sql`SELECT id FROM orders WHERE ${condition}`.values();
    const oslo = sql`city = 'Oslo'`;
    expect(await idsWhere(sql.join([sql`id = 2 OR id = 1`, oslo], sql`AND`))).toEqual([[1]]);
    expect(await idsWhere(sql`${oslo} AND ${sql.join([sql`id = 1`, sql`id = 2`], sql.raw(' or '))}`)).toEqual([[1]]);
  });

  it('start no comment where fragments meet', async () => {
    const { sql } = testDatabase();
    expect(await sql`SELECT 1 -${sql`-1`}, ${sql`2 -`}-1, 3 -${sql``}-1`.values()).toEqual([[2, 3, 4]]);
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
    // Kysely gives up by itself. Only a write that has really stopped lets the next one have its turn.
    const endless = sql.raw(`CREATE TABLE never AS ${ENDLESS}`);
    await expect(endless.execute(kysely, { signal: AbortSignal.timeout(20) })).rejects.toThrow();
    expect(await kysely.deleteFrom('orders').executeTakeFirst()).toMatchObject({ numDeletedRows: 3n });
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
    ["SELECT id FROM orders WHERE id = 2 AND city = 'L''Aquila' OR id = - -1", []],
    ['SELECT city, sum(amount) AS "The total" FROM orders WHERE id > $1 GROUP BY city ORDER BY 1 LIMIT 5', [1]],
    ["SELECT 1; WITH t AS (SELECT * FROM orders) SELECT id - (1 - 2) AS n FROM t WHERE placed > DATE '2025-01-15'", []],
  ])('means what its text does: %s', async (text, parameters) => {
    const db = await withOrders();
    const expected = await db.query(text, parameters);
    expect(expected).toHaveLength(2);
    expect(await db.query(parser.astify(text, POSTGRESQL), parameters)).toEqual(expected);
    expect(await db.query(parser.parse(text, POSTGRESQL), parameters)).toEqual(expected);
  });

  const columnOf = (text: string) => parser.astify(`SELECT ${text}`, POSTGRESQL).columns[0].expr;
  const filtered = (text: string) => parser.astify(`SELECT id FROM orders WHERE ${text} ORDER BY id`, POSTGRESQL);
  const conditionOf = (text: string) => filtered(text).where;
  const binary = (left, operator: string, right) => ({ type: 'binary_expr', operator, left, right });
  const prefix = (operator: string, expr) => ({ type: 'unary_expr', operator, expr });
  const [oslo, either, sum] = [conditionOf("city = 'Oslo'"), conditionOf('id = 1 OR id = 2'), columnOf('id + 1')];
  const [two, four] = ['2', '4'].map(columnOf);

  it.each([
    ['OR after AND', binary(oslo, 'AND', either), [1]],
    ['or after and', binary(oslo, 'and', { type: 'expr', expr: { ...either, operator: 'or' } }), [1]],
    ['marked OR before AND', binary({ ...either, parentheses: true }, 'AND', oslo), [1]],
    ['OR inside NOT', prefix('NOT', either), [3]],
    ['OR inside IS', binary(either, 'IS', columnOf('FALSE')), [3]],
    ['a sum inside a product', binary(binary(sum, '*', two), '=', four), [1]],
    ['a sum after a minus', binary(binary(four, '-', sum), '=', two), [1]],
    ['a sum inside a sign', binary(prefix('-', sum), '=', prefix('-', four)), [3]],
    ['a negative number inside a sign', binary(sum, '=', prefix('-', columnOf('-4'))), [3]],
    ['OR as a bound', binary(oslo, 'BETWEEN', { type: 'expr_list', value: [either, either] }), [1]],
  ])('groups as a program built it: %s', async (_, where, ids) => {
    const tree = { ...filtered('true'), where };
    const before = structuredClone(tree);
    expect((await (await withOrders()).query(tree).values()).flat()).toEqual(ids);
    expect(tree).toEqual(before);
  });

  it('is refused where a program and the parser would mean different things by it', async () => {
    for (const [tree, cause] of [
      [{ ...filtered('true'), where: binary(either, 'AND', oslo) }, 'OR inside AND'],
      [filtered("id = 1 OR id = 2 AND city = 'Oslo'"), 'OR inside AND'],
      [filtered('id = 1 AND NOT EXISTS (SELECT 1) OR id = 2'), 'OR inside AND'],
      [parser.astify('SELECT false AND true OR true', POSTGRESQL), 'OR inside AND'],
      [filtered("'a' || id + 1 = 'a2'"), '|| inside +'],
      [filtered('NOT (id) = 1'), 'NOT inside ='],
    ]) {
      const failure = await failureOf(() => testDatabase().query(tree));
      expect(failure).toMatchObject({
        code: 'INPUT',
        message: expect.stringContaining(`${cause} without parentheses`),
      });
    }
  });

  it('is never regrouped where it comes straight from the parser', () => {
    const operands = [
      'b',
      'b = 1',
      'b IN (1)',
      "b ~ 'x'",
      'b IS NULL',
      'NOT (b)',
      'NOT EXISTS (SELECT 1)',
      'b + 1 * b',
    ];
    const texts = operands.flatMap((x) => [`a AND ${x} OR c`, `a OR ${x} AND c`, `a AND ${x} AND ${x} OR c`]);
    const outcomes = texts
      .flatMap((text) => [`SELECT ${text}`, `SELECT 1 WHERE ${text}`, `SELECT 1 FROM t JOIN u ON ${text}`])
      .map((text) => {
        const tree = parser.astify(text, POSTGRESQL);
        try {
          return textOf(tree) === parser.sqlify(tree, POSTGRESQL) ? 'kept' : text;
        } catch (error) {
          return error.message.includes('two meanings') ? 'refused' : text;
        }
      });
    expect(new Set(outcomes)).toEqual(new Set(['kept', 'refused']));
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
