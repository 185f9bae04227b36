import { writeFileSync } from 'node:fs';
import tls from 'node:tls';
import { jest } from '@jest/globals';
import { TestCa } from '../../libs/testing/src/certificates.js';
import {
  closeAfterTest,
  gate,
  hello,
  NAME,
  rejectionOf,
  startAgent,
  startClient,
  until,
} from './spec-support/harness.js';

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
