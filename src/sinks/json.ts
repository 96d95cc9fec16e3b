import { print as lowerToJson } from '../functions/nested/json.ts';
import { lowerCast } from '../types/cast.ts';
import { isNested, VARCHAR } from '../types/sql-type.ts';
import type { FormatRequest, OutputFormat } from './format.ts';
import { isPrintable, type LineColumn, lineCall, lineOptions } from './lines.ts';

const LINES = { opening: '', between: '', closing: '', empty: '' };
const ARRAY = { opening: '[\n  ', between: ',\n  ', closing: '\n]\n', empty: '[]\n' };

export function jsonFormat(request: FormatRequest): OutputFormat {
  const { fields, options } = request;
  const { compression, format } = lineOptions(request, 'json');
  const isArray = options.flag('array') ?? false;
  const quotesNonFinite = options.flag('quote_non_finite') ?? false;
  const frame = isArray ? ARRAY : LINES;
  return {
    ...format,
    spec: () => ({ kind: 'lines', ...compression, ...frame }),
    lower(b, values, settings) {
      const columns = values.map((value, index): LineColumn => {
        const prefix = `${index > 0 ? ',' : `${frame.between}{`}${JSON.stringify(fields[index].name)}:`;
        if (isNested(value.type)) {
          const data = b.under(value.valid, () => lowerToJson(b, value, { ...settings, quotesNonFinite }));
          return { value: { type: VARCHAR, data, valid: value.valid }, spec: { prefix, style: 'verbatim' } };
        }
        const printable = isPrintable(value.type) ? value : lowerCast(b, value, VARCHAR, { orNull: false, settings });
        return { value: printable, spec: { prefix, leadingZero: true, forcesQuotes: quotesNonFinite } };
      });
      return lineCall('writer.json', columns, { nullText: 'null', nullRow: '', ending: isArray ? '}' : '}\n' });
    },
  };
}
