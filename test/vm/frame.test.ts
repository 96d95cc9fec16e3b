import { expect, test } from 'vitest';
import { native } from '../../src/native.ts';
import { acquireFrame, releaseFrame } from '../../src/vm/frame.ts';

test('frames are aligned, large enough and distinct', () => {
  const sizes = [0, 1, 70_000, 300_001, 5_000_000];
  const frames = sizes.map(acquireFrame);
  expect(new Set(frames).size).toBe(sizes.length);
  for (const [index, { bytes, i32, f32, f64 }] of frames.entries()) {
    expect(native().addressOf(bytes) % 64n).toBe(0n);
    expect(bytes.length).toBeGreaterThanOrEqual(sizes[index]);
    for (const view of [i32, f32, f64])
      expect([view.byteOffset, view.byteLength]).toEqual([bytes.byteOffset, bytes.length]);
  }
});

test('a released frame is used again by a request that fits in it', () => {
  const frame = acquireFrame(1000);
  releaseFrame(frame);
  expect(acquireFrame(frame.bytes.length + 1) === frame).toBe(false);
  expect(acquireFrame(10) === frame).toBe(true);
});

test('the pool keeps only so much', () => {
  const acquireMany = () => Array.from({ length: 40 }, () => acquireFrame(1 << 20));
  const frames = acquireMany();
  frames.forEach(releaseFrame);
  expect(acquireMany().filter((frame) => frames.includes(frame)).length).toBe(16);
});
