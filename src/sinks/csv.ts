import { bindError } from '../catalog/names.ts';
import { lowerCast } from '../types/cast.ts';
import { type SqlType, VARCHAR } from '../types/sql-type.ts';
import type { FormatRequest, OutputFormat } from './format.ts';
import { isPrintable, lineCall, lineOptions } from './lines.ts';

const LINE_ENDINGS = { '\n': '\n', '\\n': '\n', '\r\n': '\r\n', '\\r\\n': '\r\n', '\r': '\r', '\\r': '\r' };
/** The characters that numbers, booleans, dates and timestamps are printed with. */
const IN_VALUES = /[\w+.: ()-]/;
/** What such a value can begin with. */
const LIKE_A_VALUE = /^([-.\d]|(true|false|nan|inf|infinity)$)/;

const isText = ({ id }: SqlType): boolean => id === 'VARCHAR' || id === 'BLOB';

function dialectOf({ options, extension }: FormatRequest) {
  const usualDelimiter = extension === 'tsv' ? '\t' : ',';
  const character = 'one ASCII character';
  const given = options.text('delimiter delim sep separator', character, /^(\\t|(?![\r\n])\p{ASCII})$/u);
  const delimiter = given === '\\t' ? '\t' : (given ?? usualDelimiter);
  const quote = options.text('quote', `${character}, or ''`, /^[!-~]?$/) ?? '"';
  const escaping = options.text('escape', `${character}, or ''`, /^[!-~]?$/) || quote;
  const nullText = options.text('nullstr null') ?? '';
  if (delimiter === quote || delimiter === escaping) throw bindError('DELIMITER must differ from QUOTE and ESCAPE.');
  if ([delimiter, quote, '\r', '\n'].some((special) => special && nullText.includes(special))) {
    throw bindError('NULLSTR cannot hold the delimiter, the quote or a line break.');
  }
  const ending = options.choice('new_line', LINE_ENDINGS) ?? '\n';
  const escapesFormulas = options.flag('escape_formulas') ?? false;
  return { delimiter, quote, escape: quote && escaping, nullText, ending, escapesFormulas };
}

export function csvFormat(request: FormatRequest): OutputFormat {
  const { fields, options } = request;
  const names = fields.map(({ name }) => name);
  const { compression, format } = lineOptions(request, 'csv');
  const dialect = dialectOf(request);
  const header = options.flag('header') === false ? undefined : names;
  const forced = new Set(options.columns('force_quote', names));
  if (forced.size > 0 && !dialect.quote) throw bindError('FORCE_QUOTE needs a QUOTE.');
  const mayClash =
    IN_VALUES.test(dialect.delimiter + dialect.quote + dialect.escape) || LIKE_A_VALUE.test(dialect.nullText);
  // Readers skip an empty row, and take a pair of quotes as NULL in any column but one of text.
  const marked = fields.findIndex(({ type }) => !isText(type));
  const nullCells = fields.map((_, index) => (index === marked ? dialect.quote.repeat(2) : ''));
  const nullRow = nullCells.join(dialect.delimiter) + dialect.ending;
  return {
    ...format,
    spec: () => ({
      kind: 'lines',
      ...compression,
      ...dialect,
      header,
      opening: '',
      between: '',
      closing: '',
      empty: '',
    }),
    lower(b, values, settings) {
      const columns = values.map((value, index) => {
        const { type } = fields[index];
        const forcesQuotes = forced.has(index);
        const isDirect = isPrintable(value.type) && !mayClash && !forcesQuotes;
        const spec = {
          prefix: index > 0 ? dialect.delimiter : '',
          leadingZero: type.id === 'DECIMAL' && type.precision > type.scale,
          isText: isText(type),
          forcesQuotes,
        };
        return { value: isDirect ? value : lowerCast(b, value, VARCHAR, { orNull: false, settings }), spec };
      });
      return lineCall('writer.csv', columns, { ...dialect, nullRow });
    },
  };
}
