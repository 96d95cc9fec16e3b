import type { ModelUsage } from '../ai/meter.ts';
import { oneLine } from '../control-codes.ts';
import { counted, duration, size, withCommas } from '../quantities.ts';
import type { PipelineStatistics } from '../vm/statistics.ts';
import type { PlanProfile, Profile, StageProfile } from './profile.ts';

/** A node of a plan, which may not have run. */
interface Operator extends Pick<PlanProfile, 'operator' | 'detail' | 'estimatedRows' | 'proofs'> {
  readonly scan?: { columns: readonly string[]; filters: readonly string[]; bytesRead?: number } | undefined;
  readonly children: readonly this[];
}

/** What is said below an operator's name, each with its label. */
export function remarksOn({ scan, proofs }: Operator): [label: string, text: string][] {
  const remarks: [string, string | undefined][] = [
    ['columns', scan?.columns.join(', ')],
    ['filters', scan?.filters.join(' AND ')],
    ['read', scan?.bytesRead ? size(scan.bytesRead) : undefined],
    ...proofs.map((proof): [string, string] => ['proved', proof]),
  ];
  return remarks.filter((remark): remark is [string, string] => Boolean(remark[1]));
}

function* treeLines<Node extends Operator>(node: Node, branch = '', trunk = ''): Generator<[string, Node?]> {
  yield [`${branch}${node.operator} ${node.detail}`.trimEnd(), node];
  const margin = trunk + (node.children.length > 0 ? '│  ' : '   ');
  for (const [label, text] of remarksOn(node)) yield [`${margin}${label.padEnd(7)} ${text}`];
  for (const [index, child] of node.children.entries()) {
    const isLast = index === node.children.length - 1;
    yield* treeLines(child, trunk + (isLast ? '└─ ' : '├─ '), trunk + (isLast ? '   ' : '│  '));
  }
}

function printTree<Node extends Operator>(root: Node, columns: Record<string, (node: Node) => string>): string {
  const lines = [...treeLines(root)];
  const figures = Object.entries(columns).map(([name, of]) => [
    name,
    ...lines.map(([, node]) => (node ? of(node) : '')),
  ]);
  const widths = figures.map((cells) => cells.reduce((widest, cell) => Math.max(widest, cell.length), 0));
  return ['operator', ...lines.map(([label]) => oneLine(label))]
    .map((label, row) => [...figures.map((cells, column) => cells[row].padStart(widths[column])), label].join('  '))
    .join('\n');
}

const estimated = ({ estimatedRows }: Operator) => withCommas(estimatedRows);

export const printOperators = (root: Operator): string => printTree(root, { estimated });

export function describeMorsels({ morsels, morselSizes: { min, max, mean } }: PipelineStatistics): string {
  const tiers = Object.entries(morsels).flatMap(([tier, used]) => (used ? `${withCommas(used)} ${tier}` : []));
  const [least, most] = [min, max].map(withCommas);
  const sizes = min === max ? `size ${least}` : `sizes ${least} to ${most}, mean ${withCommas(mean)}`;
  return tiers.length > 0 ? `${tiers.join(', ')} (${sizes})` : '';
}

function printPipeline(pipeline: PipelineStatistics, index: number): string {
  const { description, timeMs, compileMs, threads } = pipeline;
  const lines = [`Pipeline ${index}: ${oneLine(description)}`, `  time      ${duration(timeMs)}`];
  if (compileMs > 0) lines.push(`  compiling ${duration(compileMs)}`);
  if (threads.length > 0) lines.push(`  morsels   ${describeMorsels(pipeline)}`);
  for (const [number, thread] of threads.entries()) {
    lines.push(`  ${`thread ${number}`.padEnd(9)} ${counted(thread.morsels, 'morsel')} in ${duration(thread.timeMs)}`);
  }
  return lines.join('\n');
}

export function describePhases({ cacheHit, phases, restarts }: Profile): string {
  const times = Object.entries(phases).map(([name, ms]) => `${name} ${duration(ms)}`);
  const attempts = restarts > 0 ? `; after ${counted(restarts, 'abandoned attempt')}` : '';
  return (cacheHit ? 'cached program' : times.join(', ')) + attempts;
}

export const describeTokens = ({ inputTokens, outputTokens }: ModelUsage): string =>
  `${withCommas(inputTokens)} in, ${withCommas(outputTokens)} out`;

export function describeStage({
  place,
  exchange,
  tasks,
  reruns = 0,
}: Pick<StageProfile, 'place' | 'exchange' | 'tasks'> & { reruns?: number }): string {
  const where = place === 'workers' ? `${counted(tasks, 'task')} on workers` : 'on the coordinator';
  return `${where}${reruns > 0 ? `, ${reruns} again` : ''} → ${exchange}`;
}

function printStage(stage: StageProfile): string {
  const { rows, bytes, shuffledBytes, timeMs } = stage;
  const figures = `${counted(rows, 'row')}, ${size(bytes)}, shuffled ${size(shuffledBytes)}, in ${duration(timeMs)}`;
  return `Stage ${stage.stage}: ${oneLine(describeStage(stage))}\n  ${figures}`;
}

export function printProfile(profile: Profile): string {
  const { totalMs, peakMemoryBytes, bytesRead, spilledBytes, models, plan, pipelines, stages } = profile;
  return [
    `Total ${duration(totalMs)} (${describePhases(profile)})`,
    `Peak memory ${size(peakMemoryBytes)}, read ${size(bytesRead)}, spilled ${size(spilledBytes)}`,
    ...(models ? [`Model calls ${withCommas(models.calls)}, tokens ${describeTokens(models)}`] : []),
    ...(stages ? ['', ...stages.map(printStage)] : []),
    '',
    printTree(plan, {
      estimated,
      actual: ({ rows }) => withCommas(rows),
      time: (node) => (node.pipelines.length > 0 ? duration(node.timeMs) : ''),
    }),
    '',
    ...pipelines.map(printPipeline),
  ].join('\n');
}
