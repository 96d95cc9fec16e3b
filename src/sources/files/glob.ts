// Glob libraries make regular expressions that backtrack, so ten wildcards in SQL would hold the JS thread for minutes.
import { MorselError } from '../../errors.ts';

/** One name of a path, or with no `name` any number of folders. */
interface Step {
  readonly name: RegExp | undefined;
  readonly next: Step | undefined;
}

const TOKEN = /\\.|\[[^\]/]+\]|./gsu;
const MOST_TOKENS = 200_000;

function split(tokens: readonly string[], separator: string): string[][] {
  const parts: string[][] = [[]];
  for (const token of tokens) {
    if (token === separator) parts.push([]);
    else parts[parts.length - 1].push(token);
  }
  return parts;
}

function* withoutBraces(glob: string): Generator<string[]> {
  const pending: string[][] = [glob.match(TOKEN) ?? []];
  let size = 0;
  for (let tokens = pending.pop(); tokens; tokens = pending.pop()) {
    const open = tokens.lastIndexOf('{', tokens.lastIndexOf('}'));
    const close = tokens.indexOf('}', open);
    if (open < 0 || close < 0) {
      yield tokens;
      continue;
    }
    const choices = split(tokens.slice(open + 1, close), ',');
    for (const choice of choices.length > 1 ? choices : [['\\{', ...choices[0], '\\}']]) {
      pending.push([...tokens.slice(0, open), ...choice, ...tokens.slice(close + 1)]);
      size += pending[pending.length - 1].length;
      if (size > MOST_TOKENS) throw new MorselError('LIMIT', 'This glob has too many choices. List the files.');
    }
  }
}

function sourceOf(token: string): string {
  if (token === '?') return '.';
  if (!/^\[.+\]$/s.test(token)) return RegExp.escape(token.replace(/^\\(?=.)/s, ''));
  const [, not, members] = /^\[([!^](?!\]))?(.+)\]$/s.exec(token) as RegExpExecArray;
  const items = members.replace(/(.)(?:-(.))?/gsu, (_, first, last = first) =>
    first.codePointAt(0) > last.codePointAt(0) ? '' : `${RegExp.escape(first)}-${RegExp.escape(last)}`,
  );
  // Names such as `copy[1]` also match themselves.
  return /^\[\w+\]$/.test(token) ? `(?:[${items}]|${RegExp.escape(token)})` : `[${not ? '^' : ''}${items}]`;
}

/** What lies between two stars is taken at its first place, which is never worse, and a lookahead is not tried again. */
function nameMatching(tokens: readonly string[]): RegExp {
  const [first, ...later] = split(tokens, '*').map((part) => part.map(sourceOf).join(''));
  const last = later.length > 0 ? `.*${later.pop()}` : '';
  const middle = later.map((part, index) => `(?=(.*?${part}))(?:\\${index + 1})`).join('');
  return new RegExp(`^${/^[*?]$|^\[[!^]/.test(tokens[0]) ? '(?!\\.)' : ''}${first}${middle}${last}$`, 'su');
}

function stepsOf(tokens: readonly string[]): Step | undefined {
  const isDeep = (name: readonly string[] | undefined) => name?.join('') === '**';
  const names = split(tokens, '/').filter((name) => name.length > 0 && name.join('') !== '.');
  if (isDeep(names.at(-1))) names.push(['*']);
  return names.reduceRight<Step | undefined>(
    (next, name) => ({ name: isDeep(name) ? undefined : nameMatching(name), next }),
    undefined,
  );
}

/** A glob, as seen from one folder. */
export class Glob {
  private readonly steps: readonly Step[];

  private constructor(steps: readonly (Step | undefined)[]) {
    const all = new Set(steps.filter((step) => step !== undefined));
    for (const { name, next } of all) if (!name && next) all.add(next);
    this.steps = [...all];
  }

  static of(text: string): Glob {
    return new Glob(Array.from(withoutBraces(text), stepsOf));
  }

  get isEmpty(): boolean {
    return this.steps.length === 0;
  }

  inside(folder: string): Glob {
    const follow = (step: Step) => (step.name ? step.name.test(folder) && step.next : !folder.startsWith('.') && step);
    return new Glob(this.steps.map((step) => follow(step) || undefined));
  }

  matchesName(file: string): boolean {
    return this.steps.some(({ name, next }) => !next && name?.test(file));
  }

  matchesPath(path: string): boolean {
    const folders = path.split('/');
    const file = folders.pop() as string;
    return folders.reduce<Glob>((glob, folder) => glob.inside(folder), this).matchesName(file);
  }
}
