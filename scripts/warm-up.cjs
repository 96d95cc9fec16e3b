// Runs a bundle on everyday work, and saves the code that V8 compiled for it: node warm-up.cjs engine|command
const { mkdtempSync, rmSync, writeFileSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const { load, saveCaches } = require('../dist/load.cjs');

const folder = mkdtempSync(join(tmpdir(), 'morselvm-'));
const file = join(folder, 'rows.csv');
const lines = Array.from({ length: 20_000 }, (_, id) => `${id},name ${id % 9},${id / 8},2024-01-1${id % 9}\n`);
writeFileSync(file, `id,name,amount,day\n${lines.join('')}`);
const sql = `
  CREATE TABLE t AS FROM '${file.replaceAll("'", "''")}';
  SELECT a.name, count(*), sum(a.amount), avg(b.amount), min(b.day) FROM t a JOIN t b USING (id)
  WHERE a.amount > 1.5 AND b.name LIKE 'n%' GROUP BY 1 ORDER BY 2 DESC LIMIT 5`;

process.on('exit', (status) => {
  rmSync(folder, { recursive: true });
  if (status === 0) saveCaches();
});
if (process.argv[2] === 'command') {
  process.argv[2] = sql;
  load('command');
} else {
  load('engine').open().query(sql).then();
}
