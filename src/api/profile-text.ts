import type { PipelineStatistics } from '../vm/statistics.ts';
import type { Profile } from './profile.ts';

interface Operator {
  readonly operator: string;
  readonly detail: string;
  readonly estimatedRows: number;
  readonly rows?: number;
  readonly children: readonly Operator[];
}

const count = (value: number) => String(Math.round(value)).replace(/\B(?=(\d{3})+$)/g, ',');
const time = (ms: number) => `${ms < 100 ? ms.toFixed(ms < 10 ? 2 : 1) : count(ms)} ms`;
const morsels = (value: number) => `${count(value)} ${value === 1 ? 'morsel' : 'morsels'}`;

function size(bytes: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), 4);
  return power === 0 ? `${bytes} bytes` : `${(bytes / 1000 ** power).toFixed(1)} ${' kMGT'[power]}B`;
}

function* treeLines(node: Operator, branch = '', trunk = ''): Generator<{ node: Operator; label: string }> {
  yield { node, label: `${branch}${node.operator} ${node.detail}`.trimEnd() };
  for (const [index, child] of node.children.entries()) {
    const isLast = index === node.children.length - 1;
    yield* treeLines(child, trunk + (isLast ? '└─ ' : '├─ '), trunk + (isLast ? '   ' : '│  '));
  }
}

/** One line for each operator, after its estimated rows and, once it has run, its actual ones. */
export function printOperators(root: Operator): string {
  const lines = [...treeLines(root)];
  const figures = [['estimated', ...lines.map(({ node }) => count(node.estimatedRows))]];
  if (root.rows !== undefined) figures.push(['actual', ...lines.map(({ node }) => count(node.rows ?? 0))]);
  const widths = figures.map((cells) => cells.reduce((widest, cell) => Math.max(widest, cell.length), 0));
  return ['operator', ...lines.map(({ label }) => label)]
    .map((label, row) => [...figures.map((cells, column) => cells[row].padStart(widths[column])), label].join('  '))
    .join('\n');
}

function printPipeline(pipeline: PipelineStatistics, index: number): string {
  const { description, timeMs, compileMs, morselSizes, threads } = pipeline;
  const tiers = Object.entries(pipeline.morsels).flatMap(([tier, used]) => (used ? `${count(used)} ${tier}` : []));
  const lines = [`Pipeline ${index}: ${description}`, `  time      ${time(timeMs)}`];
  if (compileMs > 0) lines.push(`  compiling ${time(compileMs)}`);
  if (tiers.length > 0) {
    const { min, max, mean } = morselSizes;
    const sizes = min === max ? `size ${count(min)}` : `sizes ${count(min)} to ${count(max)}, mean ${count(mean)}`;
    lines.push(`  morsels   ${tiers.join(', ')} (${sizes})`);
  }
  for (const [number, thread] of threads.entries()) {
    lines.push(`  ${`thread ${number}`.padEnd(9)} ${morsels(thread.morsels)} in ${time(thread.timeMs)}`);
  }
  return lines.join('\n');
}

export function printProfile(profile: Profile): string {
  const phases = Object.entries(profile.phases).map(([name, ms]) => `${name} ${time(ms)}`);
  const summary = [
    `Total ${time(profile.totalMs)} (${profile.cacheHit ? 'cached program' : phases.join(', ')})`,
    `Peak memory ${size(profile.peakMemoryBytes)}, read ${size(profile.bytesRead)}`,
  ];
  return [summary.join('\n'), printOperators(profile.plan), profile.pipelines.map(printPipeline).join('\n')].join(
    '\n\n',
  );
}
