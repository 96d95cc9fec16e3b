import { seededRandom } from '../data.ts';
import { named, rowCount, type Suite, selected } from '../suite.ts';
import { type Columns, copyInto, generatedFile, generatedRows } from '../tables.ts';

const DIMENSIONS = 384;
const VECTOR = `FLOAT[${DIMENSIONS}]`;

const DOCUMENTS: Columns = {
  id: ['INTEGER', 'i'],
  embedding: [
    VECTOR,
    `list_transform(range(${DIMENSIONS}), lambda place: uniform(i * ${DIMENSIONS} + place, 1) - 0.5)`,
  ],
};

const below = seededRandom(1);
const WANTED = Array.from({ length: DIMENSIONS }, () => (below(2001) - 1000) / 1000);

/** The engines add floats in different orders, so distances are compared to four places. */
const nearest = (type: string) => `SELECT id, round(distance::DOUBLE, 4) FROM (
  SELECT id, array_cosine_distance(embedding, [${WANTED}]::${type}) AS distance
  FROM documents ORDER BY distance LIMIT 10) ORDER BY distance`;

/** DuckDB is fastest on arrays of a fixed size, for which morselvm has lists. */
const perEngine = (sql: (type: string) => string) => ({ morselvm: sql('FLOAT[]'), duckdb: sql(VECTOR) });

export const vectors: Suite = function* (options) {
  const { rows = 1_000_000 } = options;
  const queries = named({ 'top 10 by cosine distance': perEngine(nearest) });
  yield* selected(options, `Vector search, ${rowCount(rows)}`, queries, () => ({
    setup: [
      perEngine((type) => `CREATE TABLE documents (id INTEGER, embedding ${type})`),
      copyInto('documents', generatedFile(`documents-${rows}.parquet`, generatedRows(DOCUMENTS, rows))),
    ],
  }));
};
