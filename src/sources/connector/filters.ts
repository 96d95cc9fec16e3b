import type { Datum } from '../../bytecode/program.ts';
import { decimalText, narrowInteger } from '../../types/js-value.ts';
import { dateText, timeText } from '../../types/js-value-time.ts';
import { type Field, isIntegral, type SqlType } from '../../types/sql-type.ts';
import type { ScanTest } from '../table-source.ts';
import type { ConnectorFilter, FilterValue } from './definition.ts';

/** Undefined where JavaScript has no exact form for it. */
function plainValue(datum: NonNullable<Datum>, type: SqlType): FilterValue | undefined {
  if (isIntegral(type)) return narrowInteger(datum as bigint);
  switch (type.id) {
    case 'BOOLEAN':
      return Boolean(datum);
    case 'FLOAT':
    case 'DOUBLE':
      return Number(datum);
    case 'DECIMAL':
      return decimalText(datum as bigint, type.scale);
    case 'VARCHAR':
      return typeof datum === 'string' ? datum : Buffer.from(datum as Uint8Array).toString();
    case 'BLOB':
      return new Uint8Array(typeof datum === 'string' ? Buffer.from(datum) : (datum as Uint8Array));
    case 'DATE':
      return dateText(Number(datum));
    case 'TIME':
      return timeText(Number(datum));
    case 'TIMESTAMP':
    case 'TIMESTAMPTZ': {
      const date = new Date(Number((datum as bigint) / 1000n));
      return (datum as bigint) % 1000n === 0n && !Number.isNaN(date.getTime()) ? date : undefined;
    }
    default:
      return undefined;
  }
}

/** The tests that one run can state exactly in plain values. Leaving a test out is always safe. */
export function filtersOf(tests: readonly ScanTest[], columns: readonly Field[], parameters: readonly Datum[]) {
  return tests.flatMap(({ column: index, operator, values: given }): ConnectorFilter[] => {
    const { name: column, type } = columns[index];
    if (operator === 'null' || operator === 'not null') return [{ column, operator: `is ${operator}` }];
    const datums = given.map(({ value }) => value?.(parameters)).filter((datum) => datum !== null);
    const values = datums.map((datum) => (datum === undefined ? undefined : plainValue(datum, type)));
    if (!values.every((value) => value !== undefined)) return [];
    if (operator === 'in' && values.length !== 1) return [{ column, operator, values }];
    if (values.length !== 1) return [];
    return [
      {
        column,
        operator: operator === 'in' ? '=' : operator === 'prefix' ? 'starts with' : operator,
        value: values[0],
      },
    ];
  });
}
