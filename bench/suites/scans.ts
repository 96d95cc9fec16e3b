import { join } from 'node:path';
import { type BenchOptions, intoTable, named, quoted, rowCount, type Suite, selected } from '../suite.ts';
import { generatedFile, generatedRows } from '../tables.ts';
import { eventColumns } from './events-data.ts';
import { tpcFiles } from './tpc.ts';

const FORMATS = { CSV: 'csv', 'JSON lines': 'json', Parquet: 'parquet' };

const eventFile = (rows: number, extension: string) =>
  quoted(generatedFile(`events-${rows}.${extension}`, generatedRows(eventColumns(rows), rows)));

/** Both engines detect the file's layout and types for themselves. We do so once, and DuckDB for text at each run. */
const QUERIES = named({
  'two columns': 'SELECT kind, count(*), sum(bytes) FROM events GROUP BY 1 ORDER BY 1',
  'filter, four columns': `SELECT country, avg(latency), max(url) FROM events WHERE status = 404 GROUP BY 1 ORDER BY 1`,
  'all columns': `SELECT kind, sum(event_id % 1000), max(happened::TIMESTAMP), sum(user_id % 1000), sum(page_id), max(url),
    max(referrer), max(search), max(country), sum(campaign_id), sum(status), sum(bytes), sum(latency), sum(revenue)
    FROM events GROUP BY 1 ORDER BY 1`,
});

/** Each load has fresh processes, so that the memory held after its first run is the table's and the engine's alone. */
function* loading(options: BenchOptions, title: string, makeFile: () => string) {
  const load = intoTable('load', 'SELECT * FROM source');
  yield* selected(options, `Loading ${title} from Parquet`, [load], () => ({
    setup: [`CREATE VIEW source AS SELECT * FROM ${makeFile()}`],
  }));
}

export const scans: Suite = function* (options) {
  const { rows = 5_000_000, scale } = options;
  for (const [format, extension] of Object.entries(FORMATS)) {
    yield* selected(options, `Scanning ${format}, ${rowCount(rows)}`, QUERIES, () => ({
      setup: [`CREATE VIEW events AS SELECT * FROM ${eventFile(rows, extension)}`],
    }));
  }
  yield* loading(options, `${rowCount(rows)} of events`, () => eventFile(rows, 'parquet'));
  yield* loading(options, `lineitem at scale factor ${scale}`, () =>
    quoted(join(tpcFiles('tpch', scale, 'parquet'), 'lineitem.parquet')),
  );
};
