import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import {
  BIGINT,
  BLOB,
  DOUBLE,
  HUGEINT,
  INTEGER,
  isIntegral,
  isNumeric,
  type SqlType,
  VARCHAR,
} from '../../types/sql-type.ts';
import type { Argument } from '../binding.ts';
import { type Example, routine, scalar } from '../define.ts';

const CONCAT = 'text.concat';
const MOST_FUSED_PARTS = 32;

/** Takes over the parts of an inner concatenation, so that `a || b || c` copies each byte once. */
function concatenate(b: Builder, parts: readonly Register[]): Register {
  const fused = parts.flatMap((part) => {
    const { definition } = part;
    return definition.kind === 'output' && definition.call.routine === CONCAT ? definition.call.inputs : [part];
  });
  return b.call(CONCAT, fused.length <= MOST_FUSED_PARTS ? fused : parts, 'str');
}

const isList = ({ type }: Argument): boolean => type.id === 'LIST';
const isText = (argument: Argument | undefined): boolean =>
  argument?.type.id === 'VARCHAR' || argument?.type.id === 'NULL';

const mapping = (name: string, routineName: string, doc: string, example: Example, aliases: readonly string[] = []) =>
  scalar(name, {
    total: true,
    doc,
    aliases,
    examples: [example],
    takes: { text: VARCHAR },
    returns: VARCHAR,
    lower: routine(routineName),
  });

const padding = (name: string, end: 'start' | 'end', example: Example) =>
  scalar(name, {
    doc: `Pads the ${end} with \`fill\`, by default spaces, to \`width\` characters. A longer text keeps its first \`width\`.`,
    examples: [example],
    takes: { text: VARCHAR, width: BIGINT, fill: VARCHAR },
    optional: 1,
    returns: VARCHAR,
    lower: (b, [text, width, fill = b.text(' ')]) => b.call(`text.pad_${end}`, [text, width, fill], 'str'),
  });

function formattedAs({ type }: Argument): SqlType {
  if (type.id === 'BOOLEAN') return type;
  return isIntegral(type) ? HUGEINT : isNumeric(type) ? DOUBLE : VARCHAR;
}

const formatting = (name: string, routineName: string, doc: string, examples: readonly Example[]) =>
  scalar(name, {
    doc: `${doc} A DECIMAL is written as a DOUBLE: cast it to VARCHAR to keep more than 15 digits.`,
    examples,
    signature: '(pattern VARCHAR, value any, ...) → VARCHAR',
    resolve: (args) =>
      isText(args[0])
        ? { parameters: args.map(formattedAs), returns: VARCHAR, lower: routine(routineName) }
        : undefined,
  });

export const building = [
  scalar('||', {
    total: true,
    doc: 'Joins two values as text, or two BLOBs. NULL in either gives NULL.',
    examples: [
      ["'a' || 1 || 'b'", 'a1b'],
      ["'a' || NULL", null],
    ],
    signature: '(first any, second any) → VARCHAR or BLOB',
    resolve(args) {
      if (args.length !== 2 || args.some(isList)) return undefined;
      const type = args.every((argument) => argument.type.id === 'BLOB') ? BLOB : VARCHAR;
      return { parameters: [type, type], returns: type, lower: concatenate };
    },
  }),
  scalar('concat', {
    total: true,
    doc: 'Joins values as text, and skips NULLs.',
    examples: [["concat('a', NULL, 1.5)", 'a1.5']],
    signature: '(value any, ...) → VARCHAR',
    resolve(args) {
      if (args.length === 0 || args.some(isList)) return undefined;
      return {
        parameters: args.map(() => VARCHAR),
        returns: VARCHAR,
        lowerNullable: (b, values) =>
          concatenate(
            b,
            values.map(({ data, valid }) => b.select(valid, data, b.text(''))),
          ),
      };
    },
  }),
  scalar('concat_ws', {
    doc: 'Joins values as text with a separator between them, and skips NULLs.',
    examples: [["concat_ws(', ', 'a', NULL, 1)", 'a, 1']],
    signature: '(separator VARCHAR, value any, ...) → VARCHAR',
    resolve(args) {
      if (args.length < 2 || !isText(args[0]) || args.some(isList)) return undefined;
      return {
        parameters: args.map(() => VARCHAR),
        returns: VARCHAR,
        lowerNullable: (b, [separator, ...parts]) => ({
          data: b.call('text.join', [separator.data, ...parts.flatMap(({ data, valid }) => [data, valid])], 'str'),
          valid: separator.valid,
        }),
      };
    },
  }),
  mapping('lower', 'text.lower', 'The text in lower case.', ["lower('ÉCOLE')", 'école'], ['lcase']),
  mapping('upper', 'text.upper', 'The text in upper case.', ["upper('école')", 'ÉCOLE'], ['ucase']),
  mapping('reverse', 'text.reverse', 'The text backward. Accents stay on their letters.', [
    "reverse('héllo')",
    'olléh',
  ]),
  mapping('strip_accents', 'text.strip_marks', 'The text without its accents.', [
    "strip_accents('Crème brûlée')",
    'Creme brulee',
  ]),
  mapping('nfc_normalize', 'text.nfc', "The text in Unicode's normal form C.", [
    "length(nfc_normalize('e' || chr(769)))",
    '1',
  ]),
  scalar('replace', {
    total: true,
    doc: 'Replaces every `from` by `to`.',
    examples: [["replace('a-b-c', '-', '::')", 'a::b::c']],
    takes: { text: VARCHAR, from: VARCHAR, to: VARCHAR },
    returns: VARCHAR,
    lower: routine('text.replace'),
  }),
  scalar('translate', {
    doc: 'Replaces each character of `from` by the one at its place in `to`, or drops it where `to` is too short.',
    examples: [["translate('1.234,5', ',.', '.')", '1234.5']],
    takes: { text: VARCHAR, from: VARCHAR, to: VARCHAR },
    returns: VARCHAR,
    lower: routine('text.translate'),
  }),
  scalar('repeat', {
    doc: 'The value `count` times over.',
    examples: [["repeat('ab', 3)", 'ababab']],
    overloads: [
      { takes: { text: VARCHAR, count: BIGINT }, returns: VARCHAR, lower: routine('text.repeat') },
      { takes: { bytes: BLOB, count: BIGINT }, returns: BLOB, lower: routine('text.repeat') },
    ],
  }),
  padding('lpad', 'start', ["lpad('42', 5, '0')", '00042']),
  padding('rpad', 'end', ["rpad('a', 4, '.-')", 'a.-.']),
  scalar('chr', {
    doc: 'The character with that Unicode code.',
    examples: [['chr(233)', 'é']],
    takes: { code: INTEGER },
    returns: VARCHAR,
    lower: routine('text.from_code_point'),
  }),
  formatting(
    'format',
    'text.format_braces',
    'Fills the fields of a pattern, as Python does: `{index:fill align sign # 0 width , .precision type}`.',
    [
      ["format('{} has {:,} rows', 'trips', 1234567)", 'trips has 1,234,567 rows'],
      ["format('{1:*>6}|{0:.2f}', pi(), 'ab')", '****ab|3.14'],
    ],
  ),
  formatting(
    'printf',
    'text.format_percents',
    'Fills the fields of a pattern, as C does: `%flags width .precision type`.',
    [["printf('%s: %05d, %.1f%%', 'id', 42, 12.34)", 'id: 00042, 12.3%']],
  ),
];
