import type { Session } from '../session.ts';

/** What a subcommand's module exports as `run`. `options` holds those that it declared, and `lists` every value of each. */
export type Runner = (
  session: Session,
  words: readonly string[],
  options: Readonly<Record<string, string | undefined>>,
  lists: Readonly<Record<string, readonly string[] | undefined>>,
) => Promise<void>;

export interface Subcommand {
  /** Its arguments, as the help names them. */
  readonly words: readonly string[];
  /** Options of its own, each with the name of its value, which is empty for a flag. */
  readonly options?: Readonly<Record<string, string>>;
  /** A line of help for each option, where they are too many for the synopsis. */
  readonly help?: Readonly<Record<string, string>>;
  readonly summary: string;
  load(): Promise<{ run: Runner }>;
}

const SERVE_OPTIONS = [
  ['host', 'HOST', 'where to listen (default: 127.0.0.1)'],
  ['port', 'N', '0 takes any that is free (default: 8815)'],
  ['tls-cert', 'FILE', 'a certificate in PEM form; needed off loopback'],
  ['tls-key', 'FILE', 'its private key'],
  ['insecure', '', 'listen off loopback without TLS'],
  ['init', 'FILE', 'run this SQL first, such as CREATE TABLE and SET'],
  ['file-access', 'PATH', 'a folder or URL prefix that clients may touch; may be repeated'],
  ['read-only', '', 'refuse changes to tables and files'],
  ['max-message-size', 'SIZE', 'of a message from a client (default: 64MiB)'],
  ['max-statements', 'N', 'open statements (default: 1024)'],
  ['max-queries', 'N', 'calls that run at once (default: 64)'],
];

const WORKER_OPTIONS = [
  ['host', 'HOST', 'where to listen (default: 127.0.0.1)'],
  ['port', 'N', 'by default, any that is free'],
  ['tls-cert', 'FILE', 'a certificate in PEM form'],
  ['tls-key', 'FILE', 'its private key'],
  ['lease', 'SECONDS', 'end after this long without a query, or once the standard input closes'],
];

const withHelp = (rows: readonly string[][]) => ({
  options: Object.fromEntries(rows),
  help: Object.fromEntries(rows.map(([option, , line]) => [option, line])),
});

/** An entry here is all that the parsing of arguments and the help need. */
export const SUBCOMMANDS: Readonly<Record<string, Subcommand>> = {
  inspect: {
    words: ['FILE'],
    summary: 'show the dialect and the types that are detected in a file',
    load: () => import('./inspect.ts'),
  },
  ask: {
    words: ['QUESTION'],
    options: { 'sample-rows': 'N' },
    summary: 'have the chat model write a query of the tables, and run it',
    load: () => import('./ask.ts'),
  },
  demo: {
    words: [],
    options: { rows: 'N' },
    summary: 'make weather data, summarise it, and show the profile',
    load: () => import('./demo.ts'),
  },
  serve: {
    words: [],
    ...withHelp(SERVE_OPTIONS),
    summary: 'serve the tables over Arrow Flight SQL; the token is MORSELVM_TOKEN',
    load: () => import('./serve.ts'),
  },
  worker: {
    words: [],
    ...withHelp(WORKER_OPTIONS),
    summary: 'run the tasks of a cluster; Ray starts one on each node',
    load: () => import('./worker.ts'),
  },
};

export function synopsis(name: string): string {
  const { words, options = {}, help } = SUBCOMMANDS[name];
  const optional = Object.entries(options).map(([option, value]) => `[--${option} ${value}]`);
  return ['morselvm', name, ...words, ...(help ? ['[options]'] : optional)].join(' ');
}
