import { type Entry, overloadsOf } from '../../../src/functions/define.ts';
import { describeOverload } from '../../../src/functions/overloads.ts';
import { BY_NAME, BY_TYPE, LEFT_OUT, UNTYPED, WRITTEN_OUT } from './arguments.ts';

/** Overloads on these run the same code as those on the common types. */
const RARE_TYPES = /\b(U?(TINY|SMALL|HUGE)INT|UINTEGER|UBIGINT|FLOAT)\b/;

/** The types that stand in for each word of a generic signature. */
const INSTANCES: readonly (readonly [word: RegExp, types: readonly string[]])[] = [
  [/\bT\b(?=\[\]\[\])/g, ['BIGINT']],
  [/\b(T|any|ANY)\b/g, ['BIGINT', 'VARCHAR']],
  [/(?<=\w )number(?=\[)/g, ['BIGINT']],
  [/(?<=\w )number\b/g, ['BIGINT', 'DOUBLE', 'DECIMAL']],
  [/(?<=\w )integer\b/g, ['BIGINT']],
  [/(?<=\w )float\b/g, ['DOUBLE']],
];

/** Each list of parameters that a signature stands for. Optional ones are left out, but for a path or a length. */
function parameterLists(signature: string): string[][] {
  const written = signature
    .replaceAll(/^\(|\)( →.*)?$/g, '')
    .replaceAll(/\[(, (?:path|length|fill)[^\]]*)\]/g, '$1')
    .replaceAll(/\[(?!\]).*/g, '')
    .replace(/([^,]+), \.\.\.$/, '$1, $1');
  const instances = INSTANCES.reduce(
    (texts, [word, types]) => texts.flatMap((text) => types.map((type) => text.replaceAll(word, type))),
    [written],
  );
  return instances.map((text) => text.split(/,\s+(?![^(]*\))/).filter(Boolean));
}

function argumentsFor(name: string, parameters: readonly string[]): string[] | undefined {
  const uses = new Map<string, number>();
  const chosen = parameters.map((parameter) => {
    const [parameterName, ...words] = parameter.split(' ');
    const type = words.join(' ');
    if (parameterName === 'part' && parameters.some((other) => other.endsWith(' TIME'))) return "'minute'";
    const earlier = uses.get(type) ?? 0;
    uses.set(type, earlier + 1);
    const columns: readonly string[] | undefined = BY_TYPE[type];
    return (
      BY_NAME.find(([pattern]) => pattern.test(`${name} ${parameterName}`))?.[1] ??
      columns?.[earlier % columns.length] ??
      UNTYPED[parameter]
    );
  });
  return chosen.every((argument) => argument !== undefined) ? chosen : undefined;
}

function written(name: string, args: readonly string[]): string {
  if (/^\w/.test(name)) return `${name}(${args.join(', ')})`;
  return args.length === 1 ? `${name} ${args[0]}` : args.join(` ${name} `);
}

function callsOfEntry<Body>(entry: Entry<Body>): string[] {
  const { name } = entry;
  if (Object.hasOwn(WRITTEN_OUT, name)) return [...WRITTEN_OUT[name]];
  const calls = overloadsOf(entry)
    .map((overload) => describeOverload('takes' in overload ? { ...overload, signature: '' } : overload))
    .flatMap(parameterLists)
    .filter((parameters) => !RARE_TYPES.test(parameters.join()))
    .map((parameters) => argumentsFor(name, parameters))
    .flatMap((args) => (args ? [written(name, args)] : []));
  // A function that no rule serves fails under its own name, and so cannot be forgotten.
  return calls.length > 0 ? calls : [`${name}(needs a line in arguments.ts)`];
}

/** One call for each overload of each function, on the columns of `samples`. */
export const callsOf = <Body>(entries: readonly Entry<Body>[]): string[] => [
  ...new Set(
    entries
      .filter(({ name }) => !name.startsWith('$'))
      .flatMap(callsOfEntry)
      .filter((call) => !LEFT_OUT.some((pattern) => pattern.test(call))),
  ),
];
