import { readdirSync, readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { parse } from '../src/sql/parse.ts';
import { corpusPath, describeCorpus } from './support/corpus.ts';

function readFiles(folder, extension) {
  const names = readdirSync(corpusPath(folder), { recursive: true }).filter((name) => name.endsWith(extension));
  return names.map((name) => readFileSync(corpusPath(folder, name), 'utf8'));
}

/** The SQL of the records that apply to PostgreSQL. */
function sqlOfRecords(script) {
  return script.split(/\r?\n\r?\n/).flatMap((record) => {
    const [, conditions, sql] = /^([\s\S]*?)^(?:statement|query) .*\s([\s\S]*)/m.exec(record) ?? [];
    if (!sql || /^(skipif postgresql|onlyif (?!postgresql))/m.test(conditions)) return [];
    return [sql.split(/^----/m)[0]];
  });
}

function failures(texts) {
  return texts.flatMap((text) => {
    try {
      return parse(text).length > 0 ? [] : [`No statement in ${text}`];
    } catch (error) {
      return [`${error.message}\n${text}`];
    }
  });
}

describeCorpus('parsing the corpus', () => {
  it('reads every query and schema', () => {
    const texts = readFiles('queries', '.sql');
    expect(texts.length).toBeGreaterThan(130);
    expect(failures(texts)).toEqual([]);
  });

  it('reads every record of sqllogictest', () => {
    const texts = readFiles('sqllogictest', '.test').flatMap(sqlOfRecords);
    expect(texts.length).toBeGreaterThan(50_000);
    expect(failures(texts).slice(0, 5)).toEqual([]);
  });
});
