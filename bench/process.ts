import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import type { TextRow } from './answers.ts';
import { benchPath } from './data.ts';
import { type Contender, type Sql, sqlFor } from './suite.ts';

export interface Timing {
  readonly ms: number;
  readonly peakBytes: number;
}

/** A contender's process. Each has its own, so that its memory is its own and its first run is really its first. */
export class Process {
  readonly contender: Contender;
  private readonly child: ChildProcessByStdio<Writable, Readable, null>;
  private readonly replies: AsyncIterator<string>;
  private readonly exited: Promise<unknown>;

  constructor(contender: Contender) {
    this.contender = contender;
    const [program, ...args] =
      'command' in contender
        ? contender.command
        : [process.execPath, benchPath('engines', 'host.mjs'), JSON.stringify(contender)];
    this.child = spawn(program, args, { stdio: ['pipe', 'pipe', 'inherit'] });
    this.exited = once(this.child, 'exit');
    this.replies = createInterface({ input: this.child.stdout })[Symbol.asyncIterator]();
  }

  time(sql: Sql): Promise<Timing> {
    return this.ask('time', sql);
  }

  async answer(sql: Sql, rewrite = (text: string) => text): Promise<TextRow[]> {
    return (await this.ask<{ rows: TextRow[] }>('answer', sql, rewrite)).rows;
  }

  async close(): Promise<void> {
    this.child.stdin.end();
    await this.exited;
  }

  private async ask<Reply>(kind: string, sql: Sql, rewrite = (text: string) => text): Promise<Reply> {
    const text = rewrite(sqlFor(sql, 'engine' in this.contender ? this.contender.engine : 'morselvm'));
    this.child.stdin.write(`${JSON.stringify({ kind, sql: text })}\n`);
    const line = await this.replies.next();
    const reply = line.done ? { error: 'the process ended' } : JSON.parse(line.value);
    if (reply.error) throw new Error(`${this.contender.label}: ${reply.error}`);
    return reply;
  }
}
