import { execFileSync } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';
import { expect, it, onTestFinished, vi } from 'vitest';
import { ENDLESS, testFolder } from './support/database.ts';
import { command, describeWith } from './support/programs.ts';

const TRIPS = 'city,fare,Paid On\nOslo,10,2024-01-02\n東京,5,2024-01-03\nOslo,20,\n';

describeWith('tmux', 'the shell, in a terminal', (program) => {
  async function startShell({ columns = 80, files = {}, environment = [] as string[] } = {}) {
    const cwd = testFolder({ 'trips.csv': TRIPS, ...files });
    const tmux = (...args: string[]) =>
      execFileSync(program, ['-u', '-f', '/dev/null', '-S', `${cwd}/.socket`, ...args], { cwd, encoding: 'utf8' });
    const line = [
      'env',
      '-u',
      'CI',
      '-u',
      'NO_COLOR',
      '-u',
      'FORCE_COLOR',
      'MORSELVM_HISTORY=.history',
      ...environment,
    ];
    const shell = [...line, process.execPath, command, '-t', 'trips=trips.csv'];
    tmux(
      'new-session',
      '-d',
      '-x',
      `${columns}`,
      '-y',
      '70',
      'sh',
      '-c',
      '"$@"; echo "status $?"; read _',
      'sh',
      ...shell,
    );
    onTestFinished(() => void tmux('kill-server'));
    const screen = (...flags: string[]) => tmux('capture-pane', '-p', ...flags).trimEnd();
    const shows = (wanted: string | RegExp) =>
      vi.waitFor(() => expect(screen()).toMatch(wanted), { timeout: 30_000, interval: 40 });
    const press = (...keys: string[]) => tmux('send-keys', ...keys);
    const type = (text: string) => press('-H', ...Buffer.from(text).toString('hex').match(/../g));
    await shows(/morsel>$/);
    return { cwd, tmux, screen, shows, press, type };
  }

  it('runs SQL of several lines in colour, with its time, and leaves on Ctrl-D', async () => {
    const { type, press, shows, screen } = await startShell();
    type("SELECT city, sum(fare) AS total, ';\r' AS odd\rFROM trips GROUP BY ALL ORDER BY 1;\r");
    await shows(/2 rows\n[\d.,]+ ms\nmorsel>$/);
    expect(screen().split('\n').slice(2, 11)).toEqual([
      "   ...> ' AS odd",
      '   ...> FROM trips GROUP BY ALL ORDER BY 1;',
      '┌─────────┬─────────┬─────────┐',
      '│ city    │   total │ odd     │',
      '│ VARCHAR │ HUGEINT │ VARCHAR │',
      '├─────────┼─────────┼─────────┤',
      '│ Oslo    │      30 │ ;\\n     │',
      '│ 東京    │       5 │ ;\\n     │',
      '└─────────┴─────────┴─────────┘',
    ]);
    expect(screen('-e')).toContain('\x1b[36mGROUP');
    press('C-d');
    await shows('status 0');
  });

  it('has no colour under NO_COLOR', async () => {
    const { type, shows, screen } = await startShell({ environment: ['NO_COLOR=1'] });
    type('SELECT NULL;\r');
    await shows('1 row');
    expect(screen('-e')).not.toContain('\x1b');
  });

  it('completes tables, columns, functions, paths and commands', async () => {
    const { type, shows } = await startShell();
    for (const [keys, completed] of [
      ['FROM tr\t', 'FROM trips'],
      ['FROM trips t WHERE t.fa\t', 'FROM trips t WHERE t.fare'],
      ["FROM 'tr\t SELECT pa\t", `FROM 'trips.csv' SELECT "Paid On"`],
      ['SELECT date_tr\t', 'SELECT date_trunc('],
      ['SELECT date_\t', 'date_diff('],
      ['.tab\t', '.tables'],
    ]) {
      type(keys);
      await shows(completed);
      type('\x03\x0c');
    }
  });

  it('recalls and edits entries, also those of earlier shells', async () => {
    const { cwd, type, press, shows } = await startShell();
    type('SELECT 40 +\r2;\r');
    await shows('1 row');
    expect(statSync(`${cwd}/.history`).mode & 0o077).toBe(0);
    const next = await startShell({ files: { '.history': readFileSync(`${cwd}/.history`) } });
    next.press('Up', 'Left', '0', 'Enter');
    await next.shows(/SELECT 40 \+\n +\.\.\.> 20;.* 60 │/s);
    press('Up', 'Left', 'Up', 'End', '1', '+', 'Enter');
    await shows(' 43 │');
  });

  it('takes pasted tabs and line breaks as text', async () => {
    const { tmux, press, shows, screen } = await startShell();
    tmux('set-buffer', "SELECT length('tr\t');\nSELECT 77; ");
    tmux('paste-buffer', '-p');
    await shows(/SELECT 77;$/);
    expect(screen()).not.toContain('row');
    press('Enter');
    await shows(/ 3 │.* 77 │/s);
  });

  it('shows progress, and keeps its tables after Ctrl-C or an error', async () => {
    const { type, press, shows, screen } = await startShell();
    type(`CREATE TABLE kept AS SELECT 1234 AS n; ${ENDLESS}; SELECT 'not' || 'run';\r`);
    await shows(/░+ +0% +[\d.]+ s$/);
    press('C-c');
    await shows(/\nCancelled\.\nmorsel>$/);
    type('FROM kep;\rSUMMARIZE kept;\r');
    await shows(/Did you mean "kept".*│ 1234 /s);
    expect(screen()).not.toMatch(/░|notrun/);
  });

  it('fits tables to the terminal, cuts no number, and passes on no control code', async () => {
    const { type, shows, screen, tmux } = await startShell({ columns: 56 });
    type("SELECT repeat('東', 90) AS a, 12345678901234567 AS b, chr(27) || ']2;title' || chr(7) AS c;\r");
    await shows('1 row');
    expect(screen()).toMatch(/\n│ 東+… +│ 12345678901234567 │ \\u001b\]2;.*… │\n└/);
    expect(tmux('display-message', '-p', '#{pane_title}')).not.toContain('title');
    type('\x0cSELECT *, *, *, *, *, *, * FROM range(1000);\r');
    await shows('1,000 rows (first 40 shown');
    expect(screen()).toContain('7 columns (5 shown');
  });

  it('has commands', async () => {
    const { cwd, type, shows } = await startShell({ files: { 'two.sql': 'SELECT 1 AS a;\nSELECT 2 AS b' } });
    type('.timer off\r.format ndjson\r.profile p.html\r.read two.sql\r.tabels\r.rows 0\r.help\r.quit\r');
    await shows(/\{"a":1\}\n\{"b":2\}\n.*Did you mean "\.tables".*whole number.*Ctrl-C cancels.*status 0/s);
    expect(readFileSync(`${cwd}/p.html`, 'utf8')).toContain('<pre>SELECT 2 AS b</pre>');
  });
});
