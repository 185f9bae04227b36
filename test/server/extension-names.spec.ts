import { A2aAgent, A2atContent, A2atExtension } from '../../libs/nest/src/public.js';
import { blocksOf, call, message, open } from '../spec-support/requests.js';
import { bootEach } from './spec-support/host.js';

const { task: TASK, notification: NOTIFICATION } = A2atExtension;
const nl = (uri) => uri.replace(/v1$/, 'NL/v1');
const boot = bootEach();

function agentWith(options) {
  @A2aAgent({ card: { name: 'Names' }, ...options })
  class NamesAgent {
    handle({ message, extensions, slots }) {
      return { method: 'handle', prompt: message.metadata[TASK] ?? null, extensions, slots: slots ?? null };
    }
    async *handleSubscription({ message, extensions, slots }) {
      yield { method: 'handleSubscription', prompt: message.metadata[NOTIFICATION], extensions, slots: slots ?? null };
    }
  }
  return boot({ providers: [NamesAgent] });
}

/** As OpenAN's incident sample sends it: the name is in the header and a metadata key, and not in `extensions`. */
const request = (uri, prompt) => ({
  body: message('create incident subscription', { metadata: { [uri]: prompt } }),
  headers: { 'a2a-extensions': uri },
});
const outputOf = ({ json }) => json.task.artifacts[0].parts[0].data;
const cardWith = (...extensions) => ({ card: { name: 'Names', capabilities: { extensions } } });

describe('a caller that uses the /NL/v1 names', () => {
  it('reaches handleSubscription with its slots, and has its own name echoed', async () => {
    const { base } = await agentWith({ accepts: 'subscribe-incident' });
    const slots = { notification_topic: 'Incident' };
    const prompt = new A2atContent({ language: 'zh-CN' }).renderPrompt('subscribe-incident', slots).promptText;
    const response = await open(`${base}/message:stream`, request(nl(NOTIFICATION), prompt));
    expect(response.headers['a2a-extensions']).toBe(nl(NOTIFICATION));
    let data;
    for await (const { artifactUpdate } of blocksOf(response))
      if ((data = artifactUpdate?.artifact.parts[0].data)) break;
    expect(data).toEqual({ method: 'handleSubscription', prompt, extensions: [NOTIFICATION], slots });
  });

  it('reaches handle where it names Notification-T with no content', async () => {
    const { base } = await agentWith({});
    const headers = { 'a2a-extensions': nl(NOTIFICATION) };
    expect(outputOf(await call(`${base}/message:send`, { body: message('hi'), headers })).method).toBe('handle');
  });

  it.each([
    [nl(TASK), TASK, [TASK]],
    [TASK, nl(TASK), [TASK]],
    [nl(TASK), nl(TASK), [nl(TASK), TASK]],
  ])('meets with %s the requirement of %s', async (sent, uri, extensions) => {
    const { base } = await agentWith(cardWith({ uri, required: true }));
    expect(outputOf(await call(`${base}/message:send`, request(sent, 'Go')))).toMatchObject({
      prompt: 'Go',
      extensions,
    });
  });
});
