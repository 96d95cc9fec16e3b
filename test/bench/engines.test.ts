import { expect, it } from 'vitest';
import { Process } from '../../bench/process.ts';
import { duckdb } from '../../bench/suite.ts';

it('gives DuckDB the threads that are asked for, and lets it keep Parquet footers as we do', async () => {
  const engine = new Process(duckdb(3), undefined);
  try {
    const settings = "SELECT current_setting('threads'), current_setting('parquet_metadata_cache')";
    expect(await engine.answer(settings)).toEqual([['3', 'true']]);
  } finally {
    await engine.close();
  }
});
