import { jest } from '@jest/globals';
import { closing } from '../../../test/spec-support/closing.js';
import { recordingLogger } from '../../../test/spec-support/logger.js';
import { eventually } from '../../../test/spec-support/waiting.js';
import { parseAgentCard } from '../../protocol/src/index.js';
import { ScriptedRegistryCenter } from '../../testing/src/scripted-registry-center.js';
import { RegistryClient, RegistryPresence } from './index.js';
import { card } from './spec-support/registry-behaviour.js';

const isBeat = ({ path }) => path.endsWith('/Org/A/heartbeat');

async function keep(centerOptions = {}, { intercept = undefined, ...clientOptions } = {}) {
  const center = closing(await ScriptedRegistryCenter.start(centerOptions));
  center.intercept = intercept;
  const logger = recordingLogger();
  const client = closing(new RegistryClient({ url: center.url, ...clientOptions }));
  const controller = new AbortController();
  const ended = new RegistryPresence(client, parseAgentCard(card('A', 'Org')), logger).keep(controller.signal);
  closing({ close: () => (controller.abort(), ended) });
  const beats = (count) =>
    eventually(() => expect(center.requests.filter(isBeat).length).toBeGreaterThanOrEqual(count));
  return { center, logger, ended, beats };
}

it('beats at the interval that the center names, through an outage, and registers again once removed', async () => {
  const { center, logger, beats } = await keep({ heartbeatSeconds: 0.1 });
  await beats(2);
  center.intercept = () => ({ status: 503 });
  await eventually(() => expect(logger.tagged('HEARTBEAT_FAILED')[1]).toMatch(/retryInMs=100$/));
  center.cards.pop();
  center.intercept = undefined;
  await eventually(() => expect(logger.tagged('CARD_REGISTERED')).toHaveLength(2));
  expect(center.cards).toHaveLength(1);
});

it('takes a first 404 for a center from before heartbeats', async () => {
  const heartbeat = jest.spyOn(RegistryClient.prototype, 'heartbeat');
  closing({ close: () => heartbeat.mockRestore() });
  const { logger, beats } = await keep({}, { intercept: (request) => (isBeat(request) ? { status: 404 } : undefined) });
  await beats(1);
  await expect(heartbeat.mock.results[0].value).rejects.toMatchObject({ code: 'center.not_found' });
  await new Promise(setImmediate);
  expect(logger.lines).toEqual([expect.stringMatching(/^CARD_REGISTERED/)]);
});

it.each([
  ['wants a signature', { signingKeys: {} }, {}, /HTTP 401.*set server\.signing/],
  ['wants a token', { apiToken: 'token' }, {}, /HTTP 401.*Check the token/],
  [
    'refuses the client',
    { thirdParty: { clientId: 'a', clientSecret: 'b' } },
    { clientId: 'a', clientSecret: 'wrong' },
    /invalid_client/,
  ],
])('gives up at once, with the cause, where the center %s', async (_what, centerOptions, clientOptions, cause) => {
  const { center, logger, ended } = await keep(centerOptions, clientOptions);
  await ended;
  expect(center.requests).toHaveLength(1);
  expect(logger.tagged('CARD_NOT_REGISTERED')).toEqual([expect.stringMatching(cause)]);
});
