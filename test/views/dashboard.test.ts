import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { expect, it, onTestFinished } from 'vitest';
import { testFolder } from '../support/database.ts';
import { describeWith, root } from '../support/programs.ts';

const example = join(root, 'examples/supply-chain');
const MARKUP = '</td><img src=x onerror=alert(1)>&amp;';

describeWith('chromium', 'the supply-chain dashboard', (executablePath) => {
  it('fills every panel, follows the stream, and keeps names as text', async () => {
    const network = readFileSync(join(example, 'network.json'), 'utf8').replace(/Paris|Motors/g, MARKUP);
    const cwd = testFolder({ 'network.json': network });
    const server = spawn(process.execPath, [join(example, 'server.mjs'), '0', 'network.json'], { cwd });
    onTestFinished(() => void server.kill());
    const problems: string[] = [];
    server.stderr.on('data', (text) => problems.push(String(text)));
    const url = String(await once(server.stdout, 'data')).trim();
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);

    const browser = await chromium.launch({ executablePath });
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    page.on('pageerror', ({ message }) => problems.push(message));
    await page.goto(url);

    const counts = () =>
      Promise.all(
        ['stock', 'routes', 'deliveries', 'bottlenecks'].map((id) => page.locator(`#${id} tbody tr`).count()),
      );
    const patience = { timeout: 60_000 };
    await expect.poll(counts, patience).toEqual([4, 4, 7, 7]);
    const textOf = (selector: string) => page.locator(selector).textContent();
    for (const selector of ['#clock', '#totals', '#stock']) {
      const before = await textOf(selector);
      await expect.poll(() => textOf(selector), patience).not.toBe(before);
    }
    expect(await page.locator('#lanes path').count()).toBe(JSON.parse(network).lanes.length);
    expect(await textOf('#routes')).toContain(`Basel → ${MARKUP}`);
    for (const selector of ['#stock thead', '#stock tbody', '#sites']) expect(await textOf(selector)).toContain(MARKUP);
    expect(await page.locator('img').count()).toBe(0);
    expect(await textOf('main')).not.toMatch(/NaN|undefined|null/);
    expect(problems).toEqual([]);
  });
});
