import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import type { PlanProfile } from '../../src/index.ts';
import { failureOf, scalar, testDatabase, testFolder } from '../support/database.ts';

const GROUPED = 'SELECT range % 10 AS digit, count(*) FROM range(200000) WHERE range % 4 = 1 GROUP BY ALL';

const operators = (node: PlanProfile): PlanProfile[] => [node, ...node.children.flatMap(operators)];

describe('a profile', () => {
  it.each(['interpreted', 'baseline', 'optimized'] as const)('counts rows and morsels (%s)', async (tier) => {
    const profile = await testDatabase({ tier, threads: 2 }).query(GROUPED).profile();
    expect([...new Set(operators(profile.plan).map(({ rows }) => rows))]).toEqual([5, 50000]);
    expect(profile).toMatchObject({ cacheHit: false, bytesRead: 0, spilledBytes: 0 });
    expect(Object.keys(profile.phases)).toEqual(['parse', 'bind', 'optimize', 'generate', 'execute']);
    const [{ morsels, threads }] = profile.pipelines;
    expect(Object.keys(morsels).filter((name) => morsels[name] > 0)).toEqual([tier]);
    expect(threads.reduce((sum, { units }) => sum + units, 0)).toBe(200000);
    const spans = profile.timeline.spans.filter(({ pipeline }) => pipeline === 0);
    expect(spans.reduce((sum, span) => sum + span.morsels, 0)).toBe(morsels[tier]);
    for (const span of spans) {
      expect(span).toMatchObject(tier === 'interpreted' ? { tier, thread: 0 } : { tier });
      expect([0, span.startMs, span.endMs].toSorted((a, b) => a - b)).toEqual([0, span.startMs, span.endMs]);
    }
    expect(JSON.parse(JSON.stringify(profile))).toEqual(profile);
  });

  it('shows a pipeline that changes tier between morsels', async () => {
    const db = testDatabase({ threads: 2 });
    const count = 50_000_000;
    const sql = `SELECT sum(range % 1009) FROM range(${count}) WHERE range % 13 <> 5`;
    const { morsels } = (await db.query(sql).profile()).pipelines[0];
    expect(morsels.interpreted).toBeGreaterThan(0);
    expect(morsels.baseline + morsels.optimized).toBeGreaterThan(0);
  });

  it('says what each scan read, and what was proved', async () => {
    const db = testDatabase();
    const folder = testFolder({ 'a.csv': `id,unused\n${'3,x\n'.repeat(500)}`, 'b.csv': `id\n${'3\n'.repeat(50)}` });
    await db.register(
      't',
      [1, 3, 200].map((id) => ({ id, price: id })),
    );
    const sql = `SELECT sum(price * price) FROM '${folder}/a.csv' a JOIN '${folder}/b.csv' b USING (id)
      JOIN t USING (id) WHERE price > 2`;
    const profile = await db.query(`SELECT 1; ${sql}`).profile();
    const nodes = operators(profile.plan);
    const scanOf = (name: string) => nodes.find(({ scan, detail }) => scan && detail.includes(name));
    expect(profile.sql).toBe(sql);
    expect(scanOf('a.csv').scan).toMatchObject({ columns: ['id'], bytesRead: 2000 });
    expect(scanOf('b.csv').scan.bytesRead).toBe(100);
    expect(nodes.find(({ scan }) => scan?.bytesRead === 0)).toMatchObject({
      scan: { columns: ['id', 'price'], filters: ['price > 2'] },
      proofs: ['never NULL: id, price', 'bits needed: id 8, price 8', '1 operation narrowed'],
    });
    expect(nodes.flatMap(({ proofs }) => proofs)).toContain('1 overflow check dropped');
  });

  it('charges every pipeline to one operator, and marks every spilled byte', async () => {
    const db = testDatabase({ memoryLimit: '16MB' });
    const profile = await db.query('SELECT DISTINCT range * 7919 % 2000003 FROM range(2000000)').profile();
    const charged = operators(profile.plan).flatMap(({ pipelines }) => pipelines);
    expect(charged.toSorted((a, b) => a - b)).toEqual([...profile.pipelines.keys()]);
    expect(profile.spilledBytes).toBeGreaterThan(0);
    expect(profile.timeline.spills.reduce((sum, { bytes }) => sum + bytes, 0)).toBe(profile.spilledBytes);
  });

  it('stays small for a long recursion', async () => {
    const sql =
      'WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 60000) SELECT count(*) FROM r';
    expect((await testDatabase().query(sql).profile()).timeline.spans.length).toBeLessThan(30_000);
  });

  it('counts the bytes of a file, and is that of a write itself', async () => {
    const text = `n\n${'12345\n'.repeat(1000)}`;
    const profile = await testDatabase()
      .query(`CREATE TABLE t AS FROM '${testFolder({ 'a.csv': text })}/a.csv'`)
      .profile();
    expect(profile.bytesRead).toBeGreaterThanOrEqual(6000);
    expect(profile.plan.rows).toBe(1000);
  });

  it('is saved after each query once the pragmas ask for it', async () => {
    const db = testDatabase();
    const path = `${testFolder()}/profile.json`;
    await db.query(`PRAGMA enable_profiling = 'json'; PRAGMA profiling_output = '${path}'`);
    await db.query(GROUPED);
    expect(JSON.parse(readFileSync(path, 'utf8')).plan.rows).toBe(5);
    await db.query('PRAGMA enable_profiling; FROM range(1234)');
    expect(readFileSync(path, 'utf8')).toContain('1,234');
    await db.query('PRAGMA disable_profiling; FROM range(7)');
    expect(readFileSync(path, 'utf8')).toContain('1,234');
  });
});

describe('EXPLAIN', () => {
  const sections = async (text: string) => Object.fromEntries(await testDatabase().query(text).values());

  it('shows each stage', async () => {
    expect(await sections(`EXPLAIN ${GROUPED}`)).toEqual({
      logical_plan: expect.stringContaining('Aggregate'),
      physical_plan: expect.stringContaining('estimated'),
      bytecode: expect.stringContaining('range'),
      llvm_ir: expect.stringContaining('define '),
    });
  });

  it.each([
    ['PHYSICAL, ASSEMBLY', ['physical_plan', 'assembly']],
    ['LLVM false, BYTECODE false', ['logical_plan', 'physical_plan']],
    ['ANALYZE, UNOPTIMIZED', ['unoptimized_plan', 'analyzed_plan']],
  ])('takes the options %s', async (options, keys) => {
    expect(Object.keys(await sections(`EXPLAIN (${options}) ${GROUPED}`))).toEqual(keys);
  });

  it('refuses other options', async () => {
    expect((await failureOf(sections('EXPLAIN (FORMAT json) SELECT 1'))).message).toContain('no option FORMAT');
  });

  it('with ANALYZE puts actual rows beside the estimates', async () => {
    const { analyzed_plan } = await sections(`EXPLAIN ANALYZE ${GROUPED}`);
    expect(analyzed_plan).toMatch(/estimated +actual +time +operator.*[\d,]+ +50,000 .*Pipeline 0.*thread 0/s);
  });

  it('runs a write only with ANALYZE', async () => {
    const db = testDatabase();
    await db.query('EXPLAIN CREATE TABLE t AS SELECT 5 AS n; CREATE TABLE t (n INTEGER)');
    await db.query('EXPLAIN INSERT INTO t VALUES (1); EXPLAIN ANALYZE INSERT INTO t VALUES (2)');
    expect(await scalar(db, 'SELECT sum(n) FROM t')).toBe(2);
  });
});
