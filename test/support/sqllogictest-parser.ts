interface Located {
  readonly line: number;
  readonly sql: string;
}

export interface StatementRecord extends Located {
  readonly kind: 'statement';
  readonly error: { readonly code: string | undefined; readonly fragment: string } | undefined;
}

export interface QueryRecord extends Located {
  readonly kind: 'query';
  /** One of I, R and T for each column. */
  readonly types: string;
  readonly sort: string;
  readonly label: string | undefined;
  readonly expected: readonly string[];
}

export type TestRecord = StatementRecord | QueryRecord;

const SORTS = ['nosort', 'rowsort', 'valuesort'];

/** The records that apply, given the names that `skipif` and `onlyif` may match. Loops are unrolled. */
export function parseRecords(text: string, name: string, traits: readonly string[]): TestRecord[] {
  const lines = text.split(/\r?\n/);
  let at = 0;

  function linesUntil(isEnd: (line: string) => boolean): string[] {
    const start = at;
    while (at < lines.length && !isEnd(lines[at])) at++;
    return lines.slice(start, at);
  }

  function record([keyword, first, ...rest]: string[], line: number): TestRecord {
    const sql = linesUntil((next) => next === '' || next === '----').join('\n');
    const expected = linesUntil((next) => next === '').slice(1);
    if (keyword === 'query' && /^[IRT]+$/.test(first ?? '')) {
      const [sort, label] = SORTS.includes(rest[0]) ? rest : ['nosort', ...rest];
      return { kind: 'query', line, sql, types: first, sort, label, expected };
    }
    if (keyword === 'statement' && first === 'error') {
      return { kind: 'statement', line, sql, error: { code: rest[0], fragment: expected.join('\n') } };
    }
    if (keyword === 'statement' && first === 'ok') return { kind: 'statement', line, sql, error: undefined };
    throw new Error(`${name}:${line}: cannot read "${lines[line - 1]}"`);
  }

  function repeat(variable: string, values: readonly string[]): TestRecord[] {
    const body = block();
    return values.flatMap((value) => {
      const fill = (part: string) => part.replaceAll(`\${${variable}}`, () => value);
      return body.map((item) =>
        item.kind === 'query'
          ? { ...item, sql: fill(item.sql), expected: item.expected.map(fill) }
          : { ...item, sql: fill(item.sql) },
      );
    });
  }

  function block(): TestRecord[] {
    const records: TestRecord[] = [];
    let applies = true;
    while (at < lines.length) {
      const words = lines[at++].replace(/#.*/, '').trim().split(/\s+/);
      const [keyword, first, ...rest] = words;
      if (keyword === '' || keyword === 'hash-threshold') continue;
      if (keyword === 'endloop') break;
      if (keyword === 'skipif' || keyword === 'onlyif') {
        applies &&= traits.includes(first) === (keyword === 'onlyif');
        continue;
      }
      if (keyword === 'halt') {
        if (applies) at = lines.length;
      } else {
        const count = (length: number) => Array.from({ length }, (_, index) => String(Number(rest[0]) + index));
        const values = keyword === 'loop' ? count(Number(rest[1]) - Number(rest[0])) : rest;
        const found = keyword === 'loop' || keyword === 'foreach' ? repeat(first, values) : [record(words, at)];
        if (applies) records.push(...found);
      }
      applies = true;
    }
    return records;
  }

  return block();
}
