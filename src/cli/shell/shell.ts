import { MorselError } from '../../errors.ts';
import { duration } from '../../quantities.ts';
import { suggestion } from '../../suggestion.ts';
import { version } from '../../version.ts';
import { checkFormat, checkProfilePath, readSql } from '../arguments.ts';
import { describeFailure } from '../failure.ts';
import type { Session } from '../session.ts';
import { note } from '../terminal.ts';
import { UsageError, wholeNumber } from '../usage.ts';
import { completer } from './completion.ts';
import { Editor } from './editor.ts';
import { isDotCommand, statementsOf } from './syntax.ts';

const DEFAULT_ROWS = 40;

const KEYS = `
Enter runs SQL that ends with a semicolon. Otherwise it starts a line.
Tab completes tables, columns, functions and paths. Up recalls entries.
Ctrl-C cancels a query or drops the entry, and Ctrl-D leaves.`;

interface DotCommand {
  readonly takes?: string;
  readonly summary: string;
  run(shell: Shell, argument: string): unknown;
}

const COMMANDS: Readonly<Record<string, DotCommand>> = {
  '.tables': { summary: 'list the tables and views', run: (shell) => shell.runSql('SHOW TABLES') },
  '.read': { takes: 'FILE', summary: 'run the SQL in a file', run: (shell, path) => shell.runSql(readSql(path)) },
  '.format': {
    takes: 'FORMAT',
    summary: 'print as table, lines, markdown, csv, json or ndjson',
    run({ session }, name) {
      session.printing.format = checkFormat(name, undefined);
    },
  },
  '.rows': {
    takes: 'N|all',
    summary: `show this many rows as table or lines (${DEFAULT_ROWS} at first)`,
    run({ session }, text) {
      session.printing.mostRows = text === 'all' ? undefined : wholeNumber('.rows', text);
    },
  },
  '.timer': {
    takes: 'on|off',
    summary: 'show the time of each statement',
    run(shell, text) {
      if (text !== 'on' && text !== 'off') throw new UsageError(`.timer takes on or off, not '${text}'.`);
      shell.showsTime = text === 'on';
    },
  },
  '.profile': {
    takes: 'FILE|off',
    summary: "save each statement's profile, as .html or .json",
    run({ session }, path) {
      session.printing.profile = path === 'off' ? undefined : checkProfilePath(path);
    },
  },
  '.help': {
    summary: 'show this text',
    run() {
      for (const [name, { takes = '', summary }] of Object.entries(COMMANDS)) {
        note(`${`${name} ${takes}`.padEnd(18)} ${summary}`);
      }
      note(KEYS);
    },
  },
  '.quit': {
    summary: 'leave',
    run(shell) {
      shell.isOpen = false;
    },
  },
};

class Shell {
  readonly session: Session;
  showsTime = true;
  isOpen = true;
  private cancelling = new AbortController();

  constructor(session: Session) {
    this.session = session;
  }

  cancel(): void {
    this.cancelling.abort();
  }

  /** Prints each statement's result. A failure ends the text. */
  async runSql(sql: string): Promise<void> {
    for (const text of statementsOf(sql)) {
      const started = performance.now();
      await this.session.run({ text, options: { signal: this.cancelling.signal } });
      if (this.showsTime) note(duration(performance.now() - started), 'dim');
    }
  }

  async enter(entry: string): Promise<void> {
    this.cancelling = new AbortController();
    try {
      await (isDotCommand(entry) ? this.runCommand(entry) : this.runSql(entry));
    } catch (error) {
      const isCancelled = error instanceof MorselError && error.code === 'CANCELLED';
      note(isCancelled ? 'Cancelled.' : describeFailure(error), isCancelled ? 'yellow' : 'red');
    }
  }

  private runCommand(entry: string): unknown {
    const [, name, argument] = /^\s*([^\s;]+)\s*(.*?)[\s;]*$/s.exec(entry) as RegExpExecArray;
    const command = COMMANDS[name === '.exit' ? '.quit' : name];
    if (!command) throw new UsageError(`There is no command ${name}.${suggestion(name, Object.keys(COMMANDS))}`);
    if (!argument !== !command.takes) throw new UsageError(`${name} takes ${command.takes ?? 'nothing'}.`);
    return command.run(this, argument);
  }
}

export async function runShell(session: Session): Promise<void> {
  if (process.stdout.isTTY) session.printing.mostRows = DEFAULT_ROWS;
  note(`morselvm ${version()}. End SQL with a semicolon. .help lists the commands.`, 'dim');
  const shell = new Shell(session);
  using editor = new Editor(completer(session.engine, Object.keys(COMMANDS)));
  while (shell.isOpen) {
    const entry = await editor.read();
    if (entry === undefined) return;
    editor.onInterrupt = () => shell.cancel();
    await shell.enter(entry);
    editor.onInterrupt = undefined;
  }
}
