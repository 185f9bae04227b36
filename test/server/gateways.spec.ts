import { readFileSync } from 'node:fs';
import { freePort } from '../../apps/rigs/local-servers/src/programs.js';
import { PLATFORMS } from '../spec-support/boot.js';
import { describeWithNginx, startNginx } from '../spec-support/nginx.js';
import { as, BearerGuard, blocksOf, call, collect, message, open, refusal, rpc } from '../spec-support/requests.js';
import { desk, Desk } from './spec-support/desk.js';
import { bootEach } from './spec-support/host.js';

const guide = readFileSync(new URL('../../docs/guides/gateways.md', import.meta.url), 'utf8');
const [rewriting, forwarding] = [...guide.matchAll(/```nginx\n([^`]+)```/g)].map(([, block]) => block);
const NO_COLONS = 'if ($uri ~ ":") { return 400; }';

describeWithNginx('behind nginx', () => {
  describe.each(PLATFORMS)('on %s', (platform) => {
    const boot = bootEach({ platform, providers: [desk({ guards: [BearerGuard] })] });
    const headers = as('ann');
    let gateway;
    afterEach(() => gateway?.close());

    async function publish(location, server, directives = '') {
      const port = await freePort();
      const publicUrl = `http://127.0.0.1:${port}/gateway/service`;
      const { app, origin } = await boot({ server: { publicUrl, ...server } });
      gateway = await startNginx(
        port,
        `${NO_COLONS} ${directives} ${location.replace('http://127.0.0.1:3000', origin)}`,
      );
      const card = await call(`${publicUrl}/.well-known/agent-card.json`);
      expect(card.json.supportedInterfaces.map(({ url }) => url)).toEqual([
        `${publicUrl}/a2a/json`,
        `${publicUrl}/a2a/json`,
      ]);
      return { agent: app.get(Desk), base: `${publicUrl}/a2a/json` };
    }

    it.each([
      ['rewrites slashes to colons', rewriting, {}],
      ['forwards slashes to the aliases', forwarding, { slashActionAliasesEnabled: true }],
    ])('works through a gateway that %s', async (_, location, server) => {
      const { agent, base } = await publish(location, server);
      expect((await call(`${base}/message:send`, { body: message('hi'), headers })).status).toBe(400);
      expect(refusal(await call(`${base}/message/send`, { body: message('hi') }))).toEqual([401, 'UNAUTHENTICATED']);
      const sent = await call(`${base}/message/send`, { body: message('x'.repeat(2_000_000)), headers });
      expect(sent.json.task.artifacts[0].parts).toEqual([{ text: 'echo 2000000' }]);
      expect((await call(base, { body: rpc('ListTasks'), headers })).json.result.totalSize).toBe(1);

      const stream = blocksOf(await open(`${base}/message/stream`, { body: message('wait'), headers }));
      const { id } = (await stream.next()).value.task;
      const subscription = blocksOf(await open(`${base}/tasks/${id}/subscribe`, { method: 'POST', headers }));
      expect((await subscription.next()).value.task.status.state).toBe('TASK_STATE_WORKING');
      expect((await call(`${base}/tasks/${id}/cancel`, { method: 'POST', headers })).status).toBe(200);
      for (const events of [stream, subscription]) {
        expect((await collect(events)).at(-1).statusUpdate.status.state).toBe('TASK_STATE_CANCELED');
      }
      expect(agent.aborts).toEqual(['workflow.cancelled']);
    });

    it("keeps a silent stream open past the gateway's idle limit", async () => {
      const server = { slashActionAliasesEnabled: true, heartbeatIntervalSeconds: 0.05 };
      const { agent, base } = await publish(forwarding, server, 'proxy_read_timeout 2s;');
      const blocks = [];
      for await (const block of blocksOf(await open(`${base}/message/stream`, { body: message('wait'), headers }))) {
        // Sixty heartbeats take at least three seconds.
        if (blocks.push(block) === 62) agent.release();
      }
      expect(blocks.at(-1).statusUpdate.status.state).toBe('TASK_STATE_COMPLETED');
    });
  });
});
