import { readFileSync } from 'node:fs';
import { closing } from '../spec-support/closing.js';
import { describeWithPostgres, freshDatabases } from '../spec-support/postgres.js';
import { startTypeScript } from '../spec-support/programs.js';

const FOLDER = 'apps/examples/change-demo/src';
const TIMEOUT_MS = 180_000;

const start = (...args) =>
  closing(startTypeScript(`${FOLDER}/main.ts`, args, { env: { ...process.env, A2AT_STORE_URL: '' } }));

async function expectRollback(demo, store) {
  const code = await demo.exited;
  expect(demo.output).toContain(`Runs are kept in ${store}`);
  expect(demo.output).toMatch(/Approved\n[^]*window: sleeps[^]*Dropped calls rose[^]*Runs started: 1\./);
  expect(demo.output.match(/cell-17 is locked; tries again/g)).toHaveLength(2);
  expect(demo.output).toMatch(/Lowered once: 300 cells, at most [2-5] at a time\nUndone: 300, not undone: 0\n/);
  expect(code).toBe(0);
}

describe('npm run demo:change', () => {
  it('has a workflow and a control point of at most 120 lines', () => {
    const text = ['yaml', 'ts'].map((type) => readFileSync(`${FOLDER}/lower-power.${type}`, 'utf8')).join('');
    expect(text.split('\n').length).toBeLessThanOrEqual(120);
  });

  it('retries a locked cell, and rolls back when the KPIs drop', () => expectRollback(start(), 'memory'), TIMEOUT_MS);

  it(
    'stays up with --serve, with the run in the inspector',
    async () => {
      const [, url] = await start('--serve').printed(/waits for approval:\n {2}(\S+)\n/);
      const { runs } = await (await fetch(`${url}/api/runs?waiting=true`)).json();
      expect(runs).toMatchObject([{ workflow: { id: 'lower-power' }, state: 'suspended' }]);
    },
    TIMEOUT_MS,
  );
});

describeWithPostgres('npm run demo:change with a URL', () => {
  const freshDatabase = freshDatabases();
  it('does the same on PostgreSQL', async () => expectRollback(start(await freshDatabase()), 'PostgreSQL'), TIMEOUT_MS);
});
