import { expect, test, vi } from 'vitest';

vi.mock('morselvm', () => import('../../src/index.ts'));

test('the example sums two days of orders, and fetches no others', async () => {
  const log = vi.spyOn(console, 'log').mockImplementation(() => {});
  await import('../../examples/connector.mjs');
  expect(log.mock.calls.flat()).toEqual([
    'Lima: 8100',
    'Oslo: 8700',
    'Pune: 9300',
    'Days fetched: 2025-03-03, 2025-03-04',
  ]);
});
