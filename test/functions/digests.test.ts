import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { open } from '../../src/index.ts';

test('digests and encodings are right at every length, among rows that are left out', async () => {
  const db = open();
  const lengths = Array.from({ length: 900 }, (_, index) => (index * 7) % 300);
  const blobs = lengths.map((length, row) =>
    row % 11 === 3 ? null : Buffer.from(Array.from({ length }, (_, at) => at * 37 + row)),
  );
  await db.register('blobs', { bytes: blobs });
  const actual = await db
    .query(
      'SELECT md5(bytes), sha1(bytes), hex(bytes), hex(unhex(lower(hex(bytes)))), hex(from_base64(to_base64(bytes))) FROM blobs',
    )
    .values();
  const expected = blobs.map((bytes) => [
    ...['md5', 'sha1'].map((name) => bytes && createHash(name).update(bytes).digest('hex')),
    ...Array(3).fill(bytes?.toString('hex').toUpperCase() ?? null),
  ]);
  expect(actual).toEqual(expected);
  await db.close();
});
