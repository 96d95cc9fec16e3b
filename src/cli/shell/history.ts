import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { note } from '../terminal.ts';

export const HISTORY_SIZE = 1000;

/** Stands for a line break, wherever an entry has to be one line. */
export const BREAK = '\v';

/** Entries, one a line. They are only ever appended, so shells that run side by side lose none. */
export class HistoryFile {
  private path =
    process.env.MORSELVM_HISTORY ??
    join(process.env.XDG_STATE_HOME || join(homedir(), '.local/state'), 'morselvm/history');

  /** The newest is first. */
  read(): string[] {
    const text = this.attempt(() => (existsSync(this.path) ? readFileSync(this.path, 'utf8') : '')) ?? '';
    return text.split('\n').filter(Boolean).slice(-HISTORY_SIZE).reverse();
  }

  add(entry: string): void {
    this.attempt(() => {
      mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
      appendFileSync(this.path, `${entry}\n`, { mode: 0o600 });
    });
  }

  private attempt<T>(work: () => T): T | undefined {
    try {
      return this.path ? work() : undefined;
    } catch (error) {
      note(`The history is not kept: ${(error as Error).message}`, 'dim');
      this.path = '';
      return undefined;
    }
  }
}
