import { duration, size, withCommas } from '../quantities.ts';
import type { PipelineStatistics } from '../vm/statistics.ts';
import { style } from './html-style.ts';
import { timeline } from './html-timeline.ts';
import { html, type Markup } from './markup.ts';
import type { PlanProfile, Profile, StageProfile } from './profile.ts';
import { describeMorsels, describePhases, describeStage, describeTokens, remarksOn } from './text.ts';

const timeCell = (ms: number, totalMs: number) =>
  html`<td class="time" style="--share: ${((100 * ms) / totalMs).toFixed(1)}%">${duration(ms)}</td>`;

function operatorRows(node: PlanProfile, totalMs: number, depth = 0): Markup {
  const remarks = remarksOn(node).map(([label, text]) => html`<small><i>${label}</i>${text}</small>`);
  return html`<tr><td class="words operator" style="--depth: ${depth}"><b>${node.operator}</b> ${node.detail}${remarks}</td>
<td>${withCommas(node.estimatedRows)}</td><td>${withCommas(node.rows)}</td><td>${node.pipelines.join(', ')}</td>
${node.pipelines.length > 0 ? timeCell(node.timeMs, totalMs) : html`<td></td>`}</tr>
${node.children.map((child) => operatorRows(child, totalMs, depth + 1))}`;
}

const pipelineRow = (pipeline: PipelineStatistics, index: number, totalMs: number) =>
  html`<tr><td>${index}</td><td class="words">${pipeline.description}</td><td class="words">${describeMorsels(pipeline)}</td>
<td>${pipeline.compileMs > 0 && duration(pipeline.compileMs)}</td>${timeCell(pipeline.timeMs, totalMs)}</tr>\n`;

const stageRow = (stage: StageProfile, totalMs: number) =>
  html`<tr><td>${stage.stage}</td><td class="words">${describeStage(stage)}</td><td>${withCommas(stage.rows)}</td>
<td>${size(stage.bytes)}</td><td>${size(stage.shuffledBytes)}</td>${timeCell(stage.timeMs, totalMs)}</tr>\n`;

const stageTable = (stages: readonly StageProfile[], totalMs: number) => html`<h2>Stages</h2>
<table id="stages"><tr><th></th><th class="words">Exchange</th><th>Rows</th><th>Written</th><th>Shuffled</th><th>Time</th></tr>
${stages.map((stage) => stageRow(stage, totalMs))}</table>
`;

/** The profile as one page, which runs no script and loads nothing. */
export function profileAsHtml(profile: Profile): string {
  const { totalMs, plan, models } = profile;
  const figures = Object.entries({
    Total: duration(totalMs),
    Rows: withCommas(plan.rows),
    Read: size(profile.bytesRead),
    'Peak memory': size(profile.peakMemoryBytes),
    Spilled: size(profile.spilledBytes),
    ...(models && { 'Model calls': withCommas(models.calls), Tokens: describeTokens(models) }),
  });
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>morselvm profile</title>
${style}
<h1>morselvm profile</h1>
<pre>${profile.sql}</pre>
<dl>${figures.map(([name, figure]) => html`<div><dt>${name}</dt><dd>${figure}</dd></div>`)}</dl>
<p class="phases">${describePhases(profile)}</p>
${profile.stages !== undefined && stageTable(profile.stages, totalMs)}<h2>Timeline</h2>
${timeline(profile)}
<h2>Plan</h2>
<table id="plan"><tr><th class="words">Operator</th><th>Estimated</th><th>Rows</th><th>Starts pipeline</th><th>Time</th></tr>
${operatorRows(plan, totalMs)}</table>
<h2>Pipelines</h2>
<table id="pipelines"><tr><th></th><th class="words">Steps</th><th class="words">Morsels</th><th>Compiling</th><th>Time</th></tr>
${profile.pipelines.map((pipeline, index) => pipelineRow(pipeline, index, totalMs))}</table>
</html>
`.text;
}
