import { closeSync, openSync, writeFileSync } from 'node:fs';
import { cachedData, seededRandom } from '../data.ts';

export interface WeatherShape {
  readonly name: string;
  readonly stations: number;
  readonly decimals: number;
  readonly delimiter: string;
  readonly header?: boolean;
  /** Whether there are an id and a date before the two columns, and a note after them. */
  readonly wide?: boolean;
  /** Whether names are in quotes, and some hold the delimiter or a quote. */
  readonly quoted?: boolean;
}

type Random = (limit: number) => number;

const SYLLABLES = 'a ba ber ca da dor el fu ga ham i jo ka la li ma mon na o pe ra ri sa ston ta u vi wa ya zé'.split(
  ' ',
);
const NOTES = ['ok', 'ok', 'estimated', 'sensor replaced', 'checked by hand'];
const CHUNK_BYTES = 1 << 22;

/** Most are 4 to 12 bytes long, and about one in seven is longer, as with the names of cities. */
function stationNames({ stations, quoted, delimiter }: WeatherShape, random: Random): string[] {
  const word = () =>
    Array.from({ length: 2 + random(3) }, () => SYLLABLES[random(SYLLABLES.length)])
      .join('')
      .replace(/^./, (first) => first.toUpperCase());
  const names = new Set<string>();
  while (names.size < stations) {
    const joiner = quoted ? [' ', `${delimiter} `, ' "'][random(3)] : ' ';
    names.add(Array.from({ length: random(6) > 0 ? 1 : 2 + Number(random(8) === 0) }, word).join(joiner));
  }
  return [...names].map((name) => (quoted ? `"${name.replaceAll('"', '""')}"` : name));
}

function writeWeather(path: string, shape: WeatherShape, rows: number): void {
  const { delimiter, decimals, wide } = shape;
  const random = seededRandom(1);
  const fields = (texts: readonly string[], end = delimiter) => texts.map((text) => Buffer.from(text + end));
  const names = fields(stationNames(shape, random));
  const unit = 10 ** decimals;
  const means = names.map(() => random(40 * unit) - 10 * unit);
  const temperatures = fields(
    Array.from({ length: 200 * unit }, (_, index) => ((index - 100 * unit) / unit).toFixed(decimals)),
    wide ? delimiter : '\n',
  );
  const ids = fields(Array.from({ length: 100_000 }, (_, index) => String(index)));
  const days = fields(
    Array.from({ length: 3650 }, (_, day) => new Date(Date.UTC(2015, 0, 1 + day)).toISOString().slice(0, 10)),
  );
  const notes = fields(NOTES, '\n');

  const file = openSync(path, 'w');
  const chunk = Buffer.alloc(CHUNK_BYTES + 1024);
  let end = shape.header
    ? chunk.write(
        `${(wide ? ['sensor', 'day', 'station', 'temperature', 'note'] : ['station', 'temperature']).join(delimiter)}\n`,
      )
    : 0;
  const put = (bytes: Buffer) => {
    for (let index = 0; index < bytes.length; index++) chunk[end++] = bytes[index];
  };
  for (let row = 0; row < rows; row++) {
    const station = random(names.length);
    if (wide) for (const choices of [ids, days]) put(choices[random(choices.length)]);
    put(names[station]);
    put(temperatures[100 * unit + means[station] + random(40 * unit) - random(40 * unit)]);
    if (wide) put(notes[random(notes.length)]);
    if (end < CHUNK_BYTES && row < rows - 1) continue;
    writeFileSync(file, chunk.subarray(0, end));
    end = 0;
  }
  closeSync(file);
}

export const weatherFile = (shape: WeatherShape, rows: number): string =>
  cachedData(`weather-${shape.name.replaceAll(/\W+/g, '-')}-${rows}.csv`, (path) => writeWeather(path, shape, rows));
