import { createPrivateKey } from 'node:crypto';
import { SendMessageRequest } from '@a2a-js/sdk';
import { decodeErrorInfo, decodeStatus } from '@a2a-js/sdk/errors/grpc';
import { A2AService } from '@a2a-js/sdk/server/grpc';
import { credentials, makeGenericClientConstructor, Metadata, status } from '@grpc/grpc-js';
import { Module } from '@nestjs/common';
import { TestCa } from '../../libs/testing/src/certificates.js';
import { PLATFORMS } from '../spec-support/boot.js';
import { as, BearerGuard, call, message, userOf } from '../spec-support/requests.js';
import { scratchFolder } from '../spec-support/scratch.js';
import { until } from '../spec-support/waiting.js';
import { desk } from './spec-support/desk.js';
import { bootEach } from './spec-support/host.js';

const Client = makeGenericClientConstructor(A2AService, 'A2AService');
const LOOPBACK = { enabled: true, host: '127.0.0.1', port: 0 };
const scratch = scratchFolder();

/** The artifact's value, or the status's name and the ErrorInfo's reason. */
async function send({ grpcPort }, text, headers = {}, channel = credentials.createInsecure()) {
  const client = new Client(`127.0.0.1:${grpcPort}`, channel, { 'grpc.ssl_target_name_override': 'localhost' });
  const request = SendMessageRequest.fromJSON(message(text));
  const [error, response] = await new Promise((resolve) =>
    client.sendMessage(request, Metadata.fromHttp2Headers(headers), (...outcome) => resolve(outcome)),
  );
  client.close();
  if (!error) return response.payload.value.artifacts[0].parts[0].content.value;
  const [details] = error.metadata.get('grpc-status-details-bin');
  return [status[error.code], details && decodeErrorInfo(decodeStatus(details).details[0].value).reason];
}

describe.each(PLATFORMS)('gRPC beside %s', (platform) => {
  const boot = bootEach({ platform, providers: [desk()], server: { grpc: LOOPBACK } });

  it('is off by default, and on the card once on', async () => {
    expect((await boot({ server: {} })).grpcPort).toBeUndefined();
    const lastInterface = async ({ origin }) =>
      (await call(`${origin}/.well-known/agent-card.json`)).json.supportedInterfaces.at(-1);
    const host = await boot();
    expect(await lastInterface(host)).toEqual({
      url: `127.0.0.1:${host.grpcPort}`,
      protocolBinding: 'GRPC',
      protocolVersion: '1.0',
    });
    const published = await boot({ server: { grpc: { ...LOOPBACK, publicAddress: 'gw.example.com:443' } } });
    expect((await lastInterface(published)).url).toBe('gw.example.com:443');
  });

  it("is behind the app's middleware, under a global prefix too", async () => {
    @Module({})
    class AuthModule {
      configure(consumer) {
        const authenticate = (request, response, next) => {
          request.user = userOf(request.headers.authorization);
          if (request.user) next();
          else response.writeHead(302, { location: '/login' }).end();
        };
        consumer.apply(authenticate).forRoutes('*path');
      }
    }
    const host = await boot({ imports: [AuthModule], setUp: (app) => app.setGlobalPrefix('api') });
    expect(await send(host, 'who')).toEqual(['UNAUTHENTICATED', 'UNAUTHENTICATED']);
    expect(await send(host, 'who', as('ann@north'))).toEqual({ id: 'ann', tenant: 'north' });
  });

  it('is behind global guards, and has the errors of the other bindings', async () => {
    const host = await boot({
      server: { grpc: LOOPBACK, maxLiveTasks: 1, maxBodyBytes: 1000 },
      setUp: (app) => app.useGlobalGuards(new BearerGuard()),
    });
    expect(await send(host, 'hi')).toEqual(['UNAUTHENTICATED', 'UNAUTHENTICATED']);
    expect(await send(host, 'hi', as('banned'))).toEqual(['PERMISSION_DENIED', 'PERMISSION_DENIED']);
    expect(await send(host, 'hi', { ...as('ann'), 'a2a-version': '99.0' })).toEqual([
      'FAILED_PRECONDITION',
      'VERSION_NOT_SUPPORTED',
    ]);
    expect((await send(host, 'x'.repeat(2000), as('ann')))[0]).toBe('RESOURCE_EXHAUSTED');
    await call(`${host.base}/message:send`, { body: message('ask'), headers: as('ann') });
    expect(await send(host, 'hi', as('ann'))).toEqual(['RESOURCE_EXHAUSTED', 'RESOURCE_EXHAUSTED']);
  });

  it('stops the boot where its port is taken', async () => {
    const { grpcPort: port } = await boot();
    await expect(boot({ server: { grpc: { ...LOOPBACK, port } } })).rejects.toMatchObject({
      code: 'server.grpc_listen',
    });
  });
});

describe('gRPC over TLS', () => {
  const boot = bootEach({ providers: [desk()] });
  let ca;
  let tls;
  let identity;
  beforeAll(async () => {
    ca = await TestCa.create();
    identity = await ca.issue();
    tls = { ...LOOPBACK, certPath: identity.certPath, keyPath: identity.keyPath };
  });
  afterAll(() => ca.dispose());
  const trusting = (client) =>
    credentials.createSsl(Buffer.from(ca.cert), client && Buffer.from(client.key), client && Buffer.from(client.cert));

  it('takes an encrypted key, and no plaintext', async () => {
    const encrypted = createPrivateKey(identity.key).export({
      type: 'pkcs8',
      format: 'pem',
      cipher: 'aes-256-cbc',
      passphrase: 'pw',
    });
    const host = await boot({
      server: { grpc: { ...tls, keyPath: scratch.write('key.pem', encrypted), keyPassword: 'pw' } },
    });
    expect(await send(host, 'hi', {}, trusting())).toBe('echo hi');
    expect((await send(host, 'hi'))[0]).toBe('UNAVAILABLE');
  });

  it('requires a client certificate, which may name the caller', async () => {
    const resolveCaller = ({ socket }) => socket.authorized && socket.getPeerCertificate().subject.CN;
    const host = await boot({ server: { resolveCaller, grpc: { ...tls, clientCaPath: ca.certPath } } });
    expect((await send(host, 'who', {}, trusting(await ca.issue({ commonName: 'noc' })))).id).toBe('noc');
    expect((await send(host, 'who', {}, trusting()))[0]).toBe('UNAVAILABLE');
  });

  it('takes a new certificate and CA without a restart, and keeps the last good ones', async () => {
    const files = {
      certPath: scratch.write('tls.crt', identity.cert),
      keyPath: scratch.write('tls.key', identity.key),
    };
    const host = await boot({
      server: { grpc: { ...LOOPBACK, ...files, clientCaPath: scratch.write('ca.crt', ca.cert) } },
    });
    const next = await TestCa.create();
    const renewed = await next.issue();
    next.dispose();
    const sendAs = (root, { key, cert }) =>
      send(host, 'hi', {}, credentials.createSsl(...[root.cert, key, cert].map((pem) => Buffer.from(pem))));

    scratch.write('tls.crt', renewed.cert);
    await until(() => host.lines.some((line) => line.startsWith('RELOAD_FAILED')));
    expect(await sendAs(ca, identity)).toBe('echo hi');

    scratch.write('tls.key', renewed.key);
    scratch.write('ca.crt', next.cert);
    await until(async () => (await sendAs(next, renewed)) === 'echo hi');
    expect((await sendAs(next, identity))[0]).toBe('UNAVAILABLE');
    expect((await send(host, 'hi', {}, credentials.createSsl(Buffer.from(next.cert))))[0]).toBe('UNAVAILABLE');
  });

  it('never falls back to plaintext', async () => {
    for (const grpc of [
      { ...LOOPBACK, clientCaPath: ca.certPath },
      { ...tls, keyPath: (await ca.issue()).keyPath },
      { ...tls, clientCaPath: identity.keyPath },
    ]) {
      await expect(boot({ server: { grpc } })).rejects.toMatchObject({ code: 'server.grpc_tls' });
    }
  });
});
