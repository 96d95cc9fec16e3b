import { VECTOR_SIZE } from '../../bytecode/machine.ts';
import type { Conformer } from './conform.ts';
import type { FunctionContext, Implementation } from './definition.ts';

/** The values of each argument. */
export type Columns = readonly ArrayLike<unknown>[];

/** The conformed result for each row. */
export type Results = unknown[] | Float64Array;

/** A row whose result does not go into `results`: a promise, or anything but a number where that is a typed array. */
export type Stop = { readonly row: number; readonly promise?: unknown; readonly value?: unknown };

export type RowLoop = (
  context: FunctionContext,
  columns: Columns,
  first: number,
  end: number,
  results: Results,
) => Stop | undefined;

/** Any typed array of numbers. */
type Numbers = Float64Array;

let loopCount = 0;

/**
 * Each function gets code of its own, into which V8 can inline it. Equal texts would share what V8 learns. With `own`,
 * the loop works on those arrays, and not on the ones that it is passed.
 */
function compile(
  arity: number,
  implementation: Implementation,
  { conform, passes = 'false' }: Conformer,
  own?: { readonly columns: Columns; readonly results: Results },
): RowLoop {
  const names = Array.from({ length: arity }, (_, place) => `c${place}`);
  const arrays = `const ${names.map((name, place) => `${name} = columns[${place}], `).join('')}out = results;`;
  const source = `// ${loopCount++}
    ${own ? arrays : ''}
    return (context, columns, first, end, results) => {
      ${own ? '' : arrays}
      const takesAny = Array.isArray(out);
      // The bounds may come as floats, which would make the row one too.
      for (let row = first | 0, last = end | 0; row < last; row++) {
        let value = implementation.call(context${names.map((name) => `, ${name}[row]`).join('')});
        if (!(typeof value === 'number' && ${passes})) {
          if (typeof value === 'object' && typeof value?.then === 'function') return { row, promise: value };
          value = conform(value);
          if (typeof value !== 'number' && !takesAny) return { row, value };
        }
        out[row] = value;
      }
    };`;
  const make = new Function('implementation', 'conform', 'columns', 'results', source);
  return make(implementation, conform, own?.columns, own?.results);
}

/** V8 checks a typed array's kind, length and address at each row, unless it is a constant. Copying costs less. */
function compileForNumbers(like: readonly Numbers[], implementation: Implementation, conformer: Conformer) {
  const own = {
    columns: like.map((column) => new (column.constructor as Float64ArrayConstructor)(VECTOR_SIZE)),
    results: new Float64Array(VECTOR_SIZE),
  };
  const loop = compile(like.length, implementation, conformer, own);
  return (context: FunctionContext, columns: readonly Numbers[], first: number, end: number, results: Numbers) => {
    for (let place = 0; place < columns.length; place++) own.columns[place].set(columns[place]);
    const stop = loop(context, columns, first, end, results);
    results.set(own.results.subarray(first, end), first);
    return stop;
  };
}

/** Calls a function for the rows from `first` to `end`, for as long as it answers at once. */
export function rowLoop(arity: number, implementation: Implementation, conformer: Conformer): RowLoop {
  const forAny = compile(arity, implementation, conformer);
  let forNumbers: ReturnType<typeof compileForNumbers> | undefined;
  return (context, columns, first, end, results) => {
    if (Array.isArray(results) || columns.some(Array.isArray)) return forAny(context, columns, first, end, results);
    forNumbers ??= compileForNumbers(columns as Numbers[], implementation, conformer);
    return forNumbers(context, columns as Numbers[], first, end, results);
  };
}
