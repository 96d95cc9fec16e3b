import { execFileSync } from 'node:child_process';
import { pathToFileURL } from 'node:url';
import { type Browser, chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { testFolder } from './support/database.ts';
import { command, describeWith } from './support/programs.ts';

describeWith('chromium', 'the profile as a page', (executablePath) => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath });
  });
  afterAll(() => browser.close());

  async function pageOf(args: string[], files = {}) {
    const cwd = testFolder(files);
    execFileSync(process.execPath, [command, ...args, '--profile', 'profile.html'], { cwd });
    const page = await browser.newPage();
    const events: string[] = [];
    page.on('request', (request) => events.push(request.url()));
    page.on('console', (message) => events.push(message.text()));
    const url = pathToFileURL(`${cwd}/profile.html`).href;
    await page.goto(url);
    expect(events).toEqual([url]);
    return page;
  }

  it('draws morsels by thread and tier, with compilations and spills', async () => {
    const sql = 'SELECT count(DISTINCT range * 7919 % 3000017) FROM range(3000000)';
    const page = await pageOf([sql, '--memory-limit', '24MB', '--threads', '2']);
    const barsOf = (row: string) =>
      page.locator(`svg[aria-label^="${row}"] rect`).evaluateAll((bars) =>
        bars.map((bar) => {
          const [box, frame] = [bar, bar.parentElement].map((element) => element.getBoundingClientRect());
          const isSeen = box.width > 0 && box.height > 0 && box.left >= frame.left - 1 && box.right <= frame.right + 2;
          return { isSeen, tier: bar.getAttribute('class'), fill: getComputedStyle(bar).fill };
        }),
      );
    const rows = await Promise.all(['Worker', 'JavaScript', 'Compiling', 'Spills'].map(barsOf));
    for (const bars of rows) expect(new Set(bars.map(({ isSeen }) => isSeen))).toEqual(new Set([true]));
    const distinct = (key: 'tier' | 'fill') => new Set(rows.flat().map((bar) => bar[key])).size;
    expect(distinct('fill')).toBe(distinct('tier'));
    expect(await page.locator('#plan').innerText()).toMatch(/Aggregate.*Scan.*3,000,000/s);
  });

  it('keeps names and values as text', async () => {
    const markup = `</pre></title><img src=x onerror=alert(1)>&amp;`;
    const name = '<script>"x.csv';
    const sql = `SELECT "${markup}" FROM '${name}' WHERE "${markup}" <> '${markup}'`;
    const page = await pageOf([sql], { [name]: `${markup},n\na,1\n` });
    expect(await page.locator('img, script').count()).toBe(0);
    expect(await page.locator('pre').innerText()).toBe(sql);
    expect(await page.locator('#plan').innerText()).toContain(`<> '${markup}'`);
    expect(await page.locator('svg[aria-label=Pipeline] title').first().textContent()).toContain(name);
  });
});
