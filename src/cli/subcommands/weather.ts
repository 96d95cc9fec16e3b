/** Each city with a rough yearly mean, in degrees Celsius. */
const CITIES = `Accra 27|Amsterdam 10|Anchorage 3|Athens 19|Auckland 15|Bangkok 29|Berlin 10|Bogotá 14|
Buenos Aires 18|Cairo 22|Cape Town 17|Chicago 10|Dakar 25|Delhi 25|Dubai 28|Dublin 10|
Hanoi 24|Helsinki 6|İzmir 18|Jakarta 27|Kraków 9|Lagos 27|Lima 19|Lisbon 17|
London 11|Mexico City 17|Montréal 7|Nairobi 18|Oslo 6|Reykjavík 5|Rome 16|São Paulo 20|
Seoul 13|Singapore 28|Sydney 18|Tokyo 16|Tromsø 3|Ulaanbaatar 0|Vancouver 10|Zürich 9`
  .split('|')
  .map((entry) => {
    const [, name, mean] = /^\n?(.+) (\d+)$/.exec(entry) as RegExpExecArray;
    return { name, meanTenths: Number(mean) * 10 };
  });

const SEED = 0x2545f491;
const CHUNK_BYTES = 4 << 20;
/** Text is copied a word at a time from cells of this size, past its end; the next write covers the excess. */
const NAME_CELL = 16;
const NUMBER_CELL = 8;
const MOST_TENTHS = 999;

function cells(texts: readonly string[], size: number): { words: Uint32Array; lengths: Uint8Array } {
  const bytes = Buffer.alloc(texts.length * size);
  const lengths = Uint8Array.from(texts, (text, index) => bytes.write(text, index * size));
  return { words: Uint32Array.from({ length: bytes.length / 4 }, (_, word) => bytes.readUInt32LE(word * 4)), lengths };
}

/** Lines of `city;temperature`, the same ones every time. Each chunk is valid until the next is asked for. */
export function* weatherChunks(rows: number): Generator<Uint8Array> {
  const names = cells(
    CITIES.map(({ name }) => `${name};`),
    NAME_CELL,
  );
  const numbers = cells(
    Array.from({ length: 2 * MOST_TENTHS + 1 }, (_, index) => `${((index - MOST_TENTHS) / 10).toFixed(1)}\n`),
    NUMBER_CELL,
  );
  const chunk = new Uint8Array(CHUNK_BYTES);
  const view = new DataView(chunk.buffer);
  let state = SEED;

  function random(): number {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return state;
  }

  function fill(count: number): number {
    let end = 0;
    for (let row = 0; row < count; row++) {
      const city = (random() >>> 8) % CITIES.length;
      for (let at = 0; at < NAME_CELL; at += 4)
        view.setUint32(end + at, names.words[(city * NAME_CELL + at) >> 2], true);
      end += names.lengths[city];
      // The sum of four bytes is close to a bell curve around 510.
      const bits = random();
      const sum = (bits & 255) + ((bits >> 8) & 255) + ((bits >> 16) & 255) + (bits >>> 24);
      const number = MOST_TENTHS + CITIES[city].meanTenths + (sum >> 1) - 255;
      view.setUint32(end, numbers.words[2 * number], true);
      view.setUint32(end + 4, numbers.words[2 * number + 1], true);
      end += numbers.lengths[number];
    }
    return end;
  }

  const rowsPerChunk = Math.floor(CHUNK_BYTES / (NAME_CELL + NUMBER_CELL));
  for (let left = rows; left > 0; left -= rowsPerChunk) yield chunk.subarray(0, fill(Math.min(left, rowsPerChunk)));
}
