import { writeFileSync } from 'node:fs';
import tls from 'node:tls';
import { credentials } from '@grpc/grpc-js';
import { jest } from '@jest/globals';
import { TestCa } from '../../libs/testing/src/certificates.js';
import { closeAfterTest } from '../spec-support/closing.js';
import { rejectionOf } from '../spec-support/errors.js';
import { gate, until } from '../spec-support/waiting.js';
import { hello, listen, NAME, startAgent, startClient } from './spec-support/harness.js';
import { startRelay } from './spec-support/relay.js';

async function createCa() {
  const ca = await TestCa.create();
  closeAfterTest(() => ca.dispose());
  return ca;
}

describe('a gRPC address without a scheme', () => {
  async function sendBeside(url, options = {}) {
    const grpc = await startAgent({ binding: 'GRPC' });
    const [offered] = grpc.card.supportedInterfaces;
    const supportedInterfaces = [
      { ...offered, url: offered.url.replace('http://', '') },
      { url, protocolBinding: 'HTTP+JSON', protocolVersion: '1.0' },
    ];
    return startClient({ agentCards: [{ ...grpc.card, supportedInterfaces }], ...options }).client.sendTask(
      NAME,
      hello,
    );
  }

  it('comes after plain HTTP on loopback, unless it is preferred', async () => {
    const [{ url }] = (await startAgent({ script: () => 'over HTTP' })).card.supportedInterfaces;
    expect((await sendBeside(url)).text).toBe('over HTTP');
    expect((await rejectionOf(sendBeside(url, { preferredProtocol: 'GRPC' }))).code).toBe('net.tls');
  });

  it('is not passed over for plain HTTP elsewhere, and its failure names the fix', async () => {
    expect(await rejectionOf(sendBeside('http://agent.invalid'))).toMatchObject({
      code: 'net.tls',
      message: expect.stringContaining('start its url with http://'),
    });
  });
});

it('checks the certificate of an IP address, and sends no address as the server name', async () => {
  const ca = await createCa();
  const connect = jest.spyOn(tls, 'connect');
  closeAfterTest(() => connect.mockRestore());
  const sendTo = async (host) => {
    const { card } = await startAgent({ binding: 'GRPC', tls: await ca.issue({ hosts: [host] }) });
    return startClient({ agentCards: [card], caCertsPath: ca.certPath }).client.sendTask(NAME, hello);
  };
  expect((await sendTo('127.0.0.1')).success).toBe(true);
  expect(connect.mock.calls[0][0].servername).toBe('address.invalid');
  for (const host of ['localhost', 'address.invalid']) expect((await rejectionOf(sendTo(host))).code).toBe('net.tls');
});

it('takes a new CA without a restart, and lets an open stream finish', async () => {
  const [first, second] = [await createCa(), await createCa()];
  const release = gate();
  const script = (task) => (task.text === 'hello' ? 'done' : release.opened.then(() => 'late'));
  const agent = await startAgent({ binding: 'GRPC', script, tls: await first.issue({ hosts: ['127.0.0.1'] }) });
  const caCertsPath = `${first.directory}/trusted.pem`;
  writeFileSync(caCertsPath, first.cert);
  const { client } = startClient({ agentCards: [agent.card], caCertsPath });
  const open = client.sendTask(NAME, { parts: [{ text: 'slow' }] });
  await until(() => agent.tasks.length === 1);

  const outcome = () =>
    client.sendTask(NAME, hello).then(
      ({ text }) => text,
      ({ code }) => code,
    );
  writeFileSync(caCertsPath, second.cert);
  await until(async () => (await outcome()) === 'net.tls');
  release.open();
  expect((await open).text).toBe('late');
  writeFileSync(caCertsPath, `${second.cert}\n${first.cert}`);
  await until(async () => (await outcome()) === 'done');
});

it('leaves a connection that has gone silent after the first call that it fails', async () => {
  const { card } = await startAgent({ binding: 'GRPC' });
  const [offered] = card.supportedInterfaces;
  const relay = await startRelay(new URL(offered.url).port);
  const supportedInterfaces = [{ ...offered, url: relay.before(offered.url) }];
  const { client } = startClient({ agentCards: [{ ...card, supportedInterfaces }] });
  const { taskId } = await client.sendTask(NAME, hello);
  await client.getTask(NAME, taskId);

  relay.silence();
  await expect(client.getTask(NAME, taskId, { timeoutMs: 200 })).rejects.toMatchObject({ code: 'workflow.timeout' });
  for (let calls = 0; calls < 7; calls++) expect((await client.sendTask(NAME, hello)).success).toBe(true);
  expect(relay.connections()).toBe(2);
});

it('tells a request that is too large from an answer that is', async () => {
  const { card } = await startAgent({ binding: 'GRPC', script: () => 'x'.repeat(5 * 2 ** 20) });
  // The same limit as the server's, so that the two refusals differ only in the size that they give.
  const { client } = startClient({ agentCards: [card], maxResponseBytes: 4 * 2 ** 20 });
  expect(await rejectionOf(client.sendTask(NAME, { parts: [{ text: 'x'.repeat(5 * 2 ** 20) }] }))).toMatchObject({
    code: 'a2a.http.413',
    message: expect.stringMatching(/^The request of 524\d{4} bytes is too large for agent "City".*4194304/),
  });
  expect((await rejectionOf(client.sendTask(NAME, hello))).code).toBe('remote.response_too_large');
});

it('connects nowhere through a proxy where grpc-js lacks the hook for a tunnel', async () => {
  const agent = await startAgent({ binding: 'GRPC' });
  const { url, server } = await listen(undefined);
  const onConnection = jest.fn();
  server.on('connection', onConnection);
  const hookless = jest.spyOn(credentials, 'createInsecure').mockReturnValue({});
  closeAfterTest(() => hookless.mockRestore());
  const { client } = startClient({ agentCards: [agent.card], proxy: { url } });
  await expect(client.sendTask(NAME, hello)).rejects.toMatchObject({
    code: 'net.unreachable',
    message: expect.stringContaining('@grpc/grpc-js'),
  });
  expect([onConnection.mock.calls, agent.requests]).toEqual([[], []]);
});
