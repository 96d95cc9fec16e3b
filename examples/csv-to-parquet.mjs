// Converts a CSV file to Parquet, and describes its columns.
// node examples/csv-to-parquet.mjs trips.csv trips.parquet
import { open } from 'morselvm';

const [input, output] = process.argv.slice(2);
await using db = open();
await db.register('input', input);

const [{ Count }] = await db.sql`COPY input TO ${output} (FORMAT parquet, COMPRESSION zstd)`;
console.log(`Wrote ${Count} rows to ${output}`);
console.table(await db.sql`SELECT column_name, column_type, min, max, null_percentage FROM (SUMMARIZE input)`);
