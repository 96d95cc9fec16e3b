import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import type { TextRow } from './answers.ts';
import { benchPath } from './data.ts';
import { type Contender, type Sql, sqlFor } from './suite.ts';

export interface Timing {
  readonly ms: number;
  readonly peakBytes: number;
  /** The process's resident memory once the statement has ended. */
  readonly heldBytes?: number | undefined;
}

/** A contender's process. Each has its own, so that its memory is its own and its first run is really its first. */
export class Process {
  readonly contender: Contender;
  private readonly child: ChildProcessByStdio<Writable, Readable, null>;
  private readonly replies: AsyncIterator<string>;
  private readonly closed: Promise<unknown>;

  constructor(contender: Contender, memoryLimit: string | undefined) {
    this.contender = contender;
    const [program, ...args] = contender.command ?? [process.execPath, benchPath('engines', 'host.mjs')];
    this.child = spawn(program, [...args, JSON.stringify({ ...contender, memoryLimit })], {
      stdio: ['pipe', 'pipe', 'inherit'],
    });
    // An engine that has died, for lack of memory say, shows as the end of its replies.
    this.child.stdin.on('error', () => {});
    this.closed = new Promise((resolve) => this.child.on('close', resolve));
    this.replies = createInterface({ input: this.child.stdout })[Symbol.asyncIterator]();
  }

  time(sql: Sql): Promise<Timing> {
    return this.ask('time', sql);
  }

  async answer(sql: Sql, rewrite = (text: string) => text): Promise<TextRow[]> {
    return (await this.ask<{ rows: TextRow[] }>('answer', rewrite(sqlFor(sql, this.contender.engine)))).rows;
  }

  async types(sql: Sql): Promise<string[]> {
    return (await this.ask<{ types: string[] }>('types', sql)).types;
  }

  async close(): Promise<void> {
    this.child.stdin.end();
    await this.closed;
  }

  private async ask<Reply>(kind: string, sql: Sql): Promise<Reply> {
    this.child.stdin.write(`${JSON.stringify({ kind, sql: sqlFor(sql, this.contender.engine) })}\n`);
    const line = await this.replies.next();
    const reply = line.done ? { error: 'the process ended' } : JSON.parse(line.value);
    if (reply.error) throw new Error(reply.error);
    return reply;
  }
}
