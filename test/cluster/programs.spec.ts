import { chmodSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findPrograms } from '../../apps/rigs/local-servers/src/programs.js';
import { describeWithNginx } from '../spec-support/nginx.js';
import { describeWithPostgres } from '../spec-support/postgres.js';
import { startTypeScript } from '../spec-support/programs.js';

// These programs start a PostgreSQL of their own. A2AT_TEST_DATABASE_URL only says that this machine has one.
const TIMEOUT_MS = 300_000;
const started = [];

function start(app, args = [], options = {}) {
  const program = startTypeScript(`apps/${app}/src/main.ts`, args, options);
  started.push(program);
  return program;
}

// SIGTERM, so that a program that is still going removes its servers.
afterEach(() => Promise.all(started.splice(0).map(({ child, exited }) => (child.kill('SIGTERM'), exited))));

it('says how to get the servers that are missing', () => {
  expect(() => findPrograms(['initdb', 'nginx'], [])).toThrow(
    /needs PostgreSQL and nginx[^]*apt-get install postgresql nginx-light/,
  );
});

describeWithPostgres('npm run load', () => {
  it(
    'finds an app with a small heap refusing, and still answering, in memory and on PostgreSQL',
    async () => {
      const load = start('rigs/load', ['--short']);
      const code = await load.exited;
      expect(load.output).toMatch(/\nPASSED\n/);
      for (const store of ['memory', 'postgres']) expect(load.output).toMatch(RegExp(`${store} .* at once: .*× 429`));
      expect(code).toBe(0);
    },
    TIMEOUT_MS,
  );
});

describeWithPostgres('npm run chaos', () => {
  it(
    'loses and repeats nothing through kills, a freeze, a redeploy, mute connections and a crash of the database',
    async () => {
      const chaos = start('rigs/chaos', ['--short']);
      const code = await chaos.exited;
      expect(chaos.output).toMatch(/ratio \d\.\d\d\nPASSED\n/);
      expect(chaos.output.match(/s {2}SIGKILL r\d/g)).toHaveLength(3);
      expect(chaos.output).toMatch(/SIGSTOP r\d/);
      expect(chaos.output).toMatch(/redeploy r\d/);
      expect(chaos.output).toMatch(/mute r\d/);
      expect(chaos.output).toContain('PostgreSQL crashes');
      expect(code).toBe(0);
    },
    TIMEOUT_MS,
  );

  it(
    'applies and undoes each of 300 items once, within its caps, through kills',
    async () => {
      const chaos = start('rigs/chaos', ['--change', '--lease', '2']);
      const code = await chaos.exited;
      expect(chaos.output).toMatch(/\nPASSED\n/);
      expect(chaos.output).toMatch(/for approval[^]*for its window[^]*while applying[^]*while undoing/);
      expect(code).toBe(0);
    },
    TIMEOUT_MS,
  );

  it(
    'removes its database when it is interrupted',
    async () => {
      const databases = () => readdirSync(folder).filter((name) => name.startsWith('a2at-postgres-'));
      const folder = mkdtempSync(join(tmpdir(), 'a2at-interrupted-'));
      try {
        // As root, the server runs as another user.
        chmodSync(folder, 0o755);
        const chaos = start('rigs/chaos', ['--short'], { env: { ...process.env, TMPDIR: folder } });
        await chaos.printed(/^Seed 1/m);
        expect(databases()).toHaveLength(1);
        chaos.child.kill('SIGINT');
        expect([await chaos.exited, databases()]).toEqual([1, []]);
      } finally {
        rmSync(folder, { recursive: true, force: true });
      }
    },
    TIMEOUT_MS,
  );
});

describeWithPostgres('npm run demo:cluster', () =>
  describeWithNginx('behind nginx', () => {
    it(
      'gives the diagnosis although the replica that began it is killed',
      async () => {
        const demo = start('examples/cluster-demo');
        const code = await demo.exited;
        expect(demo.output).toContain('Verdict: SPN-1042 is broken in Guangzhou');
        const [, killed] = /SIGKILL to (replica\d)/.exec(demo.output);
        const [, heir] = /^(replica\d) +Takes over run/m.exec(demo.output);
        expect(heir).not.toBe(killed);
        expect(demo.output.match(/answers on the same task/g)).toHaveLength(2);
        expect(code).toBe(0);
      },
      TIMEOUT_MS,
    );
  }),
);
