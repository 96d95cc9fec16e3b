import { fstatSync } from 'node:fs';
import { isatty } from 'node:tty';
import type { Progress, ProgressListener } from '../api/progress.ts';
import { size } from '../quantities.ts';
import { paint } from './terminal.ts';

/** Work that ends sooner is over before a bar could be read. */
const DELAY_MS = 500;
const WIDTH = 24;

let state: 'off' | 'waiting' | 'shown' = 'off';

/** A listener that draws the bar, if there is a terminal that no reader of a pipe may be writing to. */
export function startProgressBar(output: string | undefined): ProgressListener | undefined {
  if (!isatty(2) || !(output !== undefined || isatty(1) || fstatSync(1).isFile())) return undefined;
  state = 'waiting';
  return draw;
}

/** Whatever else writes to the terminal during a query calls this first. */
export function endProgressBar(): void {
  if (state === 'shown') process.stderr.write('\r\x1b[K');
  state = 'off';
}

process.on('exit', endProgressBar);

function draw({ fraction, elapsedMs, bytesRead, spilledBytes }: Progress): void {
  if (state === 'off' || elapsedMs < DELAY_MS) return;
  const bar = (share: number) => '█'.repeat(Math.round(share * WIDTH)).padEnd(WIDTH, '░');
  const parts = [
    fraction !== undefined && `${bar(fraction)} ${String(Math.floor(fraction * 100)).padStart(2)}%`,
    `${(elapsedMs / 1000).toFixed(1)} s`,
    bytesRead > 0 && `${size(bytesRead)} read`,
    spilledBytes > 0 && `${size(spilledBytes)} spilled`,
  ];
  const line = parts
    .filter(Boolean)
    .join('  ')
    .slice(0, (process.stderr.columns || 80) - 1);
  process.stderr.write(`\r${paint('dim', line, process.stderr)}\x1b[K`);
  state = 'shown';
}
