import {
  AGENT_NAME,
  IncidentAgent,
  SUBSCRIBE_INCIDENT,
} from '../../apps/examples/subscribe-incident/src/incident.agent.js';
import { cardAt, subscribe } from '../../apps/examples/subscribe-incident/src/subscriber.js';
import { freePort } from '../../apps/rigs/local-servers/src/programs.js';
import { A2atContent, A2atMessages, OnNotification } from '../../libs/nest/src/public.js';
import { ScriptedRegistryCenter } from '../../libs/testing/src/public.js';
import { startClient } from '../agents/spec-support/harness.js';
import { LANGUAGES } from '../content/spec-support/fixtures.js';
import { boot } from '../spec-support/boot.js';
import { closing } from '../spec-support/closing.js';
import { until } from '../spec-support/waiting.js';
import { copyOfPeer, describeWithPeers, modelVariables, PEER_TIMEOUT } from './spec-support/peers.js';

const SAMPLE = { name: 'SPN Domain Agent', organization: 'Huawei' };

/** With no key, the sample answers its own model calls from its files. */
async function sampleWith(registry, language) {
  const peer = await closing(copyOfPeer('a2a-t-sdk-python'));
  const port = await freePort();
  peer.configure('a2a-t-sample/.env', {
    ...modelVariables(peer.model),
    A2AT_LLM_API_KEY: '',
    A2AT_LANGUAGE: language,
    A2AT_SAMPLE_HOST: '127.0.0.1',
    A2AT_SAMPLE_PORT: port,
    REGISTRY_CENTER_HOST: '127.0.0.1',
    REGISTRY_CENTER_PORT: new URL(registry.url).port,
  });
  const options = {
    cwd: 'a2a-t-sample',
    libraries: [peer.path('src'), peer.path('a2a-t-sample/subscribe-incident/src')],
  };
  return {
    url: `http://127.0.0.1:${port}`,
    serve: () => peer.start(['-m', 'server_example.server_main'], { ...options, ports: [port] }),
    subscribe: () => peer.start(['-m', 'client_example.client_main'], options),
  };
}

describeWithPeers("OpenAN's incident sample", () => {
  it.each(LANGUAGES)(
    'subscribes to our agent in %s',
    async (language) => {
      const { url } = await boot({ server: { cardAtRoot: true } }, { providers: [IncidentAgent] });
      const card = await cardAt(url);
      expect(card.name).toBe(AGENT_NAME);
      // The sample looks up one fixed name.
      const listed = { ...card, name: SAMPLE.name, provider: { ...card.provider, organization: SAMPLE.organization } };
      const registry = await closing(ScriptedRegistryCenter.start({ cards: [listed] }));
      const subscriber = await (await sampleWith(registry, language)).subscribe();
      expect([await subscriber.exited, subscriber.output]).toEqual([
        0,
        expect.stringContaining('TASK_STATE_COMPLETED'),
      ]);
      expect(subscriber.output).toMatch(/stream-completed.*artifacts=2\b/);
    },
    PEER_TIMEOUT,
  );

  it(
    'is subscribed to by our sample, and by openNotification',
    async () => {
      const registry = await closing(ScriptedRegistryCenter.start());
      const sample = await sampleWith(registry, 'en-US');
      const server = await sample.serve();
      const content = new A2atContent();

      const { client } = startClient({ agentCards: registry.cards });
      const prompt = content.renderPrompt(SUBSCRIBE_INCIDENT, { notification_topic: 'Incident' });
      let incident;
      const subscription = client.openNotification(SAMPLE.name, A2atMessages.from(prompt), (handle, { artifacts }) => {
        incident ??= artifacts[0]?.parts[0].data;
        if (incident) handle.close();
      });
      await subscription.completion;
      expect(incident).toMatchObject({ 'faultManagement.Incident': { name: 'LASER_MOD_ERR' } });
      expect(server.output).toContain('## Notification Topic');

      const stop = new AbortController();
      const lines = [];
      const print = (line) => lines.push(line) && line.startsWith('Incident:') && stop.abort();
      const agentUrl = `${sample.url}/.well-known/agent-card.json`;
      await expect(subscribe({ agentUrl, content, print, signal: stop.signal })).rejects.toMatchObject({
        code: 'workflow.cancelled',
      });
      expect(lines.at(-1)).toBe('Incident: faultManagement.Incident');
    },
    PEER_TIMEOUT,
  );

  it(
    'gives its incidents to an @OnNotification method',
    async () => {
      const sample = await sampleWith(await closing(ScriptedRegistryCenter.start()), 'en-US');
      await sample.serve();
      const prompt = new A2atContent().renderPrompt(SUBSCRIBE_INCIDENT, { notification_topic: 'Incident' });
      const events = [];
      class Watch {
        @OnNotification({ agent: SAMPLE.name, content: A2atMessages.from(prompt) })
        onIncident(event) {
          events.push(event);
        }
      }
      await boot({ agents: { cards: [sample.url] } }, { providers: [Watch] });
      await until(() => events.some(({ data }) => data.length > 0));
      expect(events.slice(0, 2).map(({ text, data }) => data[0] ?? text)).toMatchObject([
        expect.stringMatching(/in progress/),
        { 'faultManagement.Incident': { name: 'LASER_MOD_ERR' } },
      ]);
    },
    PEER_TIMEOUT,
  );
});
