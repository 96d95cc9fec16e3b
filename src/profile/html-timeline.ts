import { counted, duration, size } from '../quantities.ts';
import type { Interval } from '../vm/timeline.ts';
import { html, type Markup } from './markup.ts';
import type { Profile } from './profile.ts';

const LEGEND = ['planning', 'interpreted', 'baseline', 'optimized', 'runtime', 'spill'];
/** In percent of the chart's width. */
const THINNEST = 0.08;
const ROOM_FOR_NUMBER = 2;
const GAP = 0.1;

function axis(totalMs: number): Markup {
  const power = 10 ** Math.floor(Math.log10(totalMs / 10));
  const step = power * ([1, 2, 5].find((factor) => totalMs / (power * factor) <= 10) ?? 10);
  const ticks = Array.from({ length: Math.ceil((0.96 * totalMs) / step) }, (_, index) => {
    const x = `${(100 * index * step) / totalMs}%`;
    const label = (index * step).toLocaleString('en');
    return html`<line x1="${x}" x2="${x}" y2="6"/><text x="${x}" y="18">${label} ms</text>`;
  });
  return html`<span></span><svg class="axis" aria-hidden="true">${ticks}</svg>`;
}

/** One row for each thread, in which each morsel is a bar in the colour of its tier. */
export function timeline(profile: Profile): Markup {
  const { totalMs, phases, restarts, pipelines } = profile;
  const { spans, compilations, spills } = profile.timeline;
  const percent = (ms: number) => (100 * ms) / totalMs;
  const bar = ({ startMs, endMs }: Interval, kind: string, title: string) => {
    const whole = percent(endMs - startMs);
    // A gap shows where one bar ends, if the bar can spare it.
    const [x, width] = [percent(startMs), Math.max(whole > 3 * GAP ? whole - GAP : whole, THINNEST)];
    const text = endMs > startMs ? `${title}, ${duration(endMs - startMs)}` : title;
    return html`<rect class="${kind}" x="${x.toFixed(3)}%" width="${width.toFixed(3)}%"><title>${text}</title></rect>`;
  };
  const row = (name: string, bars: readonly Markup[]) =>
    bars.length > 0 && html`<span>${name}</span><svg role="img" aria-label="${name}">${bars}</svg>\n`;

  // A pipeline that repeats has a stretch for each round.
  const stretches: { pipeline: number; startMs: number; endMs: number }[] = [];
  for (const { pipeline, startMs, endMs } of spans) {
    const last = stretches.at(-1);
    if (last?.pipeline === pipeline) Object.assign(last, { startMs: Math.min(last.startMs, startMs), endMs });
    else stretches.push({ pipeline, startMs, endMs });
  }
  const pipelineBars = stretches.map(({ pipeline, startMs, endMs }) => {
    const title = `Pipeline ${pipeline}: ${pipelines[pipeline].description}`;
    const number = html`<text x="${percent(startMs).toFixed(3)}%" dx="4" y="16">${pipeline}</text>`;
    return html`${bar({ startMs, endMs }, 'pipeline', title)}${percent(endMs - startMs) > ROOM_FOR_NUMBER && number}`;
  });

  const byThread = Map.groupBy(spans, ({ thread }) => thread);
  const threads = [...new Set([0, ...byThread.keys()])].sort((a, b) => a - b);
  const planning = bar(
    { startMs: 0, endMs: totalMs - phases.execute },
    'planning',
    restarts > 0 ? 'Abandoned attempts, and planning' : 'Planning',
  );
  const threadRows = threads.map((thread) => {
    const bars = (byThread.get(thread) ?? []).map((span) =>
      bar(span, span.tier, `Pipeline ${span.pipeline}: ${counted(span.morsels, 'morsel')}, ${span.tier}`),
    );
    return thread === 0 ? row('JavaScript', [planning, ...bars]) : row(`Worker ${thread}`, bars);
  });
  const compilingRows = ['baseline', 'optimized'].map((tier) =>
    row(
      `Compiling ${tier}`,
      compilations.filter((it) => it.tier === tier).map((it) => bar(it, tier, `Compiling pipeline ${it.pipeline}`)),
    ),
  );
  const spillBars = spills.map(({ atMs, pipeline, bytes }) =>
    bar({ startMs: atMs, endMs: atMs }, 'spill', `Pipeline ${pipeline} spilled ${size(bytes)}`),
  );
  return html`<div class="chart">
${row('Pipeline', pipelineBars)}${threadRows}${compilingRows}${row('Spills', spillBars)}${axis(totalMs)}</div>
<p class="legend">${LEGEND.map((kind) => html`<b class="${kind}"></b>${kind}`)}</p>`;
}
