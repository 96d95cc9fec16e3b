import type { Session } from '../session.ts';

/** What a subcommand's module exports as `run`. `options` holds those that it declared. */
export type Runner = (
  session: Session,
  words: readonly string[],
  options: Readonly<Record<string, string | undefined>>,
) => Promise<void>;

export interface Subcommand {
  /** Its arguments, as the help names them. */
  readonly words: readonly string[];
  /** Options of its own, each with the name of its value. */
  readonly options?: Readonly<Record<string, string>>;
  readonly summary: string;
  load(): Promise<{ run: Runner }>;
}

/** An entry here is all that the parsing of arguments and the help need. */
export const SUBCOMMANDS: Readonly<Record<string, Subcommand>> = {
  inspect: {
    words: ['FILE'],
    summary: 'show the dialect and the types that are detected in a file',
    load: () => import('./inspect.ts'),
  },
  demo: {
    words: [],
    options: { rows: 'N' },
    summary: 'make weather data, summarise it, and show the profile',
    load: () => import('./demo.ts'),
  },
};

export function synopsis(name: string): string {
  const { words, options = {} } = SUBCOMMANDS[name];
  const optional = Object.entries(options).map(([option, value]) => `[--${option} ${value}]`);
  return ['morselvm', name, ...words, ...optional].join(' ');
}
