import type { Standing } from './standings.ts';

const WIDTH = 860;
const PLOT = { left: 250, right: WIDTH - 70, top: 78 };
const ROW_HEIGHT = 22;
const COLOURS = { ahead: '#2f6fb3', behind: '#d1620e', ink: '#1f2328', faint: '#59636e', grid: '#dde1e6' };

const escaped = (text: string) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
const at = (value: number) => value.toFixed(1);

const label = (x: number, y: number, text: string, attributes = '') =>
  `<text x="${at(x)}" y="${at(y + 4)}" ${attributes}>${escaped(text)}</text>`;
const rule = (x: number, top: number, bottom: number, colour: string, width = 1) =>
  `<path d="M${at(x)} ${top}V${bottom}" stroke="${colour}" stroke-width="${width}"/>`;
const bar = (from: number, to: number, y: number, colour: string) =>
  `<rect x="${at(Math.min(from, to))}" y="${y - 7}" width="${at(Math.abs(to - from))}" height="14" fill="${colour}"/>`;
const targetMark = (x: number, y: number) => rule(x, y - 10, y + 10, COLOURS.ink, 2);
const worstMark = (x: number, y: number) =>
  `<circle cx="${at(x)}" cy="${y}" r="3.5" fill="#fff" stroke="${COLOURS.ink}"/>`;

function legend(y: number): string[] {
  const keys: [string, (x: number) => string][] = [
    ['ahead', (x) => bar(x - 7, x + 7, y, COLOURS.ahead)],
    ['behind', (x) => bar(x - 7, x + 7, y, COLOURS.behind)],
    ['target', (x) => targetMark(x, y)],
    ['worst query', (x) => worstMark(x, y)],
  ];
  return keys.flatMap(([text, mark], index) => {
    const x = PLOT.left + 7 + index * 85;
    return [mark(x), label(x + 12, y, text, `fill="${COLOURS.faint}"`)];
  });
}

/** One bar for each measured row of the main table. The scale is logarithmic, so a loss is as long as an equal win. */
export function chart(standings: readonly Standing[]): string {
  const rows = standings.flatMap(({ mean, ratios, target }) =>
    mean === undefined ? [] : [{ mean, target, worst: ratios.length > 1 ? ratios[0].ratio : undefined }],
  );
  const powers = rows.flatMap(({ mean, target, worst }) => [mean, target.mean ?? 1, worst ?? 1]).map(Math.log2);
  const [least, most] = [Math.floor(Math.min(-1, ...powers)), Math.ceil(Math.max(2, ...powers))];
  const xOf = (ratio: number) => PLOT.left + ((Math.log2(ratio) - least) / (most - least)) * (PLOT.right - PLOT.left);
  const bottom = PLOT.top + rows.length * ROW_HEIGHT;

  const grid = Array.from({ length: most - least + 1 }, (_, index) => 2 ** (least + index)).flatMap((ratio) => [
    rule(xOf(ratio), PLOT.top, bottom, ratio === 1 ? COLOURS.faint : COLOURS.grid),
    label(
      xOf(ratio),
      PLOT.top - 10,
      ratio < 1 ? `1/${1 / ratio}` : `${ratio}x`,
      `text-anchor="middle" fill="${COLOURS.faint}"`,
    ),
  ]);
  const marks = rows.flatMap(({ mean, target, worst }, index) => {
    const y = PLOT.top + (index + 0.5) * ROW_HEIGHT;
    return [
      label(PLOT.left - 12, y, target.title, 'text-anchor="end"'),
      bar(xOf(1), xOf(mean), y, mean < 1 ? COLOURS.behind : COLOURS.ahead),
      ...(target.mean ? [targetMark(xOf(target.mean), y)] : []),
      ...(worst ? [worstMark(xOf(worst), y)] : []),
      label(WIDTH - 16, y, `${mean.toFixed(2)}x`, 'text-anchor="end" font-weight="bold"'),
    ];
  });
  const title = "DuckDB's time or memory over morselvm's, geometric mean";
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${bottom + 14}" width="${WIDTH}" role="img" font-family="Helvetica, Arial, sans-serif" font-size="13" fill="${COLOURS.ink}">`,
    `<title>${title}</title>`,
    `<rect width="${WIDTH}" height="${bottom + 14}" fill="#fff"/>`,
    label(PLOT.left, 18, title, 'font-size="15" font-weight="bold"'),
    ...legend(42),
    ...grid,
    ...marks,
    '</svg>\n',
  ].join('\n');
}
