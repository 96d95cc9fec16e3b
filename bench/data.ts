import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const benchPath = (...parts: string[]): string => join(fileURLToPath(new URL('.', import.meta.url)), ...parts);

/** The path of a file or folder under bench/data, which `make` writes unless an earlier run has. */
export function cachedData(name: string, make: (path: string) => void): string {
  const path = benchPath('data', name);
  if (existsSync(path)) return path;
  console.error(`Making ${name}`);
  const partial = `${path}.${process.pid}.partial`;
  mkdirSync(benchPath('data'), { recursive: true });
  try {
    make(partial);
    renameSync(partial, path);
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
  return path;
}

/** Whole numbers below a limit, the same for the same seed. */
export function seededRandom(seed: number): (limit: number) => number {
  let state = seed;
  return (limit) => {
    state = (state + 0x9e3779b9) | 0;
    let bits = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return Math.floor((((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32) * limit);
  };
}
