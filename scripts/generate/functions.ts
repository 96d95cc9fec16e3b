import { aggregates } from '../../src/functions/aggregates/index.ts';
import { type Entry, type Example, overloadsOf } from '../../src/functions/define.ts';
import { describeOverload } from '../../src/functions/overloads.ts';
import { scalarFamilies } from '../../src/functions/registry.ts';

const INTRODUCTION = `# Functions

\`npm run docs\` generates this page from the entries in \`src/functions\`. Every example runs as a test in every tier,
and is checked against DuckDB 2.0. Results are shown cast to VARCHAR.

A NULL argument gives NULL, unless the entry says otherwise. In a signature, \`integer\` is any integer type and \`float\`
is FLOAT or DOUBLE: the arguments are widened to one such type, which the result has too.
`;

const CONVERSIONS = `## Casts and mixed types

Casts and overloads follow DuckDB. A cast rounds a fraction: a float to an integer with halves to even, and anything
else with halves away from zero. A value that does not fit fails with CONVERSION, or is NULL under TRY_CAST. Text may
spell a number with white space around it, an exponent, underscores between digits, or \`0x\` or \`0b\` for an integer.

Where DuckDB would round a value without being asked to, we do not:

| Case | Here | DuckDB |
| --- | --- | --- |
| \`1 = '1.4'\` | false | true |
| \`DATE '2020-01-01' = '2020-01-01 12:00:00'\` | false | true |
| \`16777217 = 16777216::FLOAT\` | false: they are compared as DOUBLE | true |
| \`least(1::DECIMAL(38, 0), 0.25)\` | 0.25; a whole part that no longer fits fails | 0 |

One loss remains, as in DuckDB: an integer or a DECIMAL beside a DOUBLE becomes a DOUBLE, which holds about 16 digits.
Cast the DOUBLE to compare larger numbers exactly.`;

/** Backticks in the text need a longer fence. */
const code = (text: string): string => (text.includes('`') ? `\`\` ${text} \`\`` : `\`${text}\``);

function exampleLine([sql, result, difference]: Example): string {
  const shown = result === '' ? "''" : (result ?? 'NULL');
  return `SELECT ${sql};  -- ${shown}${difference ? ` (${difference})` : ''}`;
}

function describe<Body>(entry: Entry<Body>): string {
  const { doc, aliases = [], examples } = entry.definition;
  const signatures = new Set(
    overloadsOf(entry).map((overload) => `- ${code(entry.name + describeOverload(overload))}`),
  );
  return [
    `### ${code(entry.name)}`,
    [...signatures].join('\n'),
    aliases.length > 0 ? `${doc} Also named ${aliases.map(code).join(', ')}.` : doc,
    ['```sql', ...examples.map(exampleLine), '```'].join('\n'),
  ].join('\n\n');
}

function section<Body>(heading: string, entries: readonly Entry<Body>[]) {
  const listed = entries.filter(({ name }) => !name.startsWith('$'));
  const names = [...new Set(listed.map(({ name }) => code(name.replaceAll('|', '\\|'))))];
  const anchor = heading.toLowerCase().replaceAll(',', '').replaceAll(' ', '-');
  return {
    summary: `| [${heading}](#${anchor}) | ${names.join(' ')} |`,
    body: [`## ${heading}`, ...listed.map(describe)].join('\n\n'),
  };
}

/** The text of docs/functions.md. */
export function functionReference(): string {
  const sections = [
    ...Object.entries(scalarFamilies).map(([heading, entries]) => section(heading, entries)),
    section('Aggregates', aggregates),
  ];
  const contents = ['| Family | Functions |', '| --- | --- |', ...sections.map(({ summary }) => summary)].join('\n');
  return `${[`${INTRODUCTION}\n${contents}`, CONVERSIONS, ...sections.map(({ body }) => body)].join('\n\n')}\n`;
}
