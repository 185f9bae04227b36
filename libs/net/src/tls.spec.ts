import { createPrivateKey, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { closing } from '../../../test/spec-support/closing.js';
import { rejectionOf, thrownBy } from '../../../test/spec-support/errors.js';
import { recordingLogger } from '../../../test/spec-support/logger.js';
import { serve } from '../../../test/spec-support/loopback.js';
import { savedForms } from '../../../test/spec-support/scratch.js';
import { eventually, gate } from '../../../test/spec-support/waiting.js';
import { TestCa } from '../../testing/src/certificates.js';
import { ClientTls, requestText, TlsDispatcher, TlsPolicy } from './index.js';

const [ca, otherCa] = [await TestCa.create(), await TestCa.create()];
const good = await ca.issue();
const client = await ca.issue({ commonName: 'the-client' });
const wrongHost = await ca.issue({ hosts: ['other.example'] });
const expired = await ca.issue({ expired: true });
const foreign = await otherCa.issue();
afterAll(() => [ca, otherCa].forEach((each) => each.dispose()));

const start = async (tls, respond) => closing(await serve(respond, tls));
const mutual = { ...good, ca: ca.cert, requestCert: true };
const sayClientName = ({ socket }, response) => response.end(socket.getPeerCertificate().subject.CN);

function clientOf(policy, logger = recordingLogger()) {
  const dispatcher = closing(new TlsDispatcher(new ClientTls(policy, logger, 'test')));
  const get = async ({ url }, options = {}) => {
    const request = { peer: 'the peer', url: new URL(url), method: 'GET', timeoutMs: 30_000, maxBytes: 100 };
    return (await requestText(dispatcher, { ...request, ...options })).text;
  };
  return { get, logger, dispatcher };
}

const tlsFailure = (reason) => ({ code: 'net.tls', details: { reason } });

describe('checking a server', () => {
  it('trusts a private CA only in the client that was given it', async () => {
    const server = await start(good);
    expect(await clientOf(TlsPolicy.trustedCa(ca.certPath)).get(server)).toBe('ok');
    await expect(clientOf(TlsPolicy.strict()).get(server)).rejects.toMatchObject({ code: 'net.tls' });
  });

  it.each([
    ['another CA', foreign, 'UNABLE_TO_VERIFY_LEAF_SIGNATURE'],
    ['another host', wrongHost, 'ERR_TLS_CERT_ALTNAME_INVALID'],
    ['the past', expired, 'CERT_HAS_EXPIRED'],
  ])('refuses a certificate of %s', async (_what, certificate, reason) => {
    const server = await start(certificate);
    await expect(clientOf(TlsPolicy.trustedCa(ca.certPath)).get(server)).rejects.toMatchObject(tlsFailure(reason));
    expect(server.requests).toEqual([]);
  });

  it.each(['PEM', 'DER', 'the second of a bundle'])(
    'refuses a revoked certificate, with the CRL as %s',
    async (form) => {
      const crl = await ca.revoke(good);
      const content = { PEM: crl.pem, DER: crl.der }[form] ?? (await otherCa.revoke(foreign)).pem + crl.pem;
      const { get } = clientOf(TlsPolicy.of({ caCertsPath: ca.certPath, crlPath: ca.write('crl', content) }));
      await expect(get(await start(good))).rejects.toMatchObject(tlsFailure('CERT_REVOKED'));
      expect(await get(await start(client))).toBe('ok');
    },
  );

  it('with sslVerify off takes any chain, again and again, and warns once', async () => {
    const server = await start(foreign, (_request, response) => response.setHeader('connection', 'close').end('ok'));
    const { get, logger } = clientOf(TlsPolicy.of({ sslVerify: false }));
    for (let round = 0; round < 3; round++) expect(await get(server)).toBe('ok');
    expect(logger.tagged('INSECURE_TLS')).toHaveLength(1);
  });

  it('with sslVerify off still refuses another host, before any byte of the request', async () => {
    const server = await start(wrongHost);
    let received = 0;
    server.server.on('secureConnection', (socket) => socket.on('data', (chunk) => (received += chunk.length)));
    const closed = once(server.server, 'connection').then(([socket]) => once(socket, 'close'));
    const sent = clientOf(TlsPolicy.of({ sslVerify: false })).get(server, { method: 'POST', body: 'secret' });
    await expect(sent).rejects.toMatchObject(tlsFailure('ERR_TLS_CERT_ALTNAME_INVALID'));
    await closed;
    expect(received).toBe(0);
  });

  it('insecure checks neither chain nor host, and changes nothing for other clients', async () => {
    const server = await start(await otherCa.issue({ hosts: ['other.example'], expired: true }));
    const { get, logger } = clientOf(TlsPolicy.insecure());
    expect(await get(server)).toBe('ok');
    expect(logger.lines).toEqual(['INSECURE_TLS client=test unchecked="certificate chain and host name"']);
    await expect(clientOf(TlsPolicy.strict()).get(server)).rejects.toMatchObject({ code: 'net.tls' });
    await expect(fetch(server.url)).rejects.toThrow();
  });

  it.each([...Object.entries(savedForms), ['as DER', (pem) => new X509Certificate(pem).raw]])(
    'reads a CA file saved %s',
    async (_form, save) => {
      const { get } = clientOf(TlsPolicy.trustedCa(ca.write('ca.cer', save(ca.cert))));
      expect(await get(await start(good))).toBe('ok');
    },
  );

  it('trusts every CA of a bundle with text between them', async () => {
    const { get } = clientOf(TlsPolicy.trustedCa(ca.write('bundle', `# 根证书\n${ca.cert}subject=x\n${otherCa.cert}`)));
    expect([await get(await start(good)), await get(await start(foreign))]).toEqual(['ok', 'ok']);
  });
});

describe('a client certificate', () => {
  const key = createPrivateKey(client.key);
  const sealed = { cipher: 'aes-256-cbc', passphrase: 'pass-phrase' };
  const keyFile = (options) => ca.write('key', key.export({ type: 'pkcs8', format: 'pem', ...options }));

  it('is missed by a server that requires one', async () => {
    const server = await start(mutual);
    const error = await rejectionOf(clientOf(TlsPolicy.trustedCa(ca.certPath)).get(server));
    expect(error.code).toMatch(/^net\.(tls|failed)$/);
    expect(server.requests).toEqual([]);
  });

  it.each([
    ['PEM', {}],
    ['DER', { format: 'der' }],
    ['encrypted PEM', sealed],
    ['encrypted DER', { format: 'der', ...sealed }],
    ['traditional encrypted PEM', { type: 'sec1', ...sealed }],
  ])('is shown with a key in %s', async (_form, options) => {
    const policy = TlsPolicy.mutualTls(ca.certPath, client.certPath, keyFile(options), options.passphrase);
    expect(await clientOf(policy).get(await start(mutual, sayClientName))).toBe('the-client');
  });

  it('is shown from one file with the chain in any order, and in both modes that do not verify', async () => {
    const server = await start(mutual, sayClientName);
    const all = ca.write('all.pem', ca.cert + client.key + client.cert);
    const lax = TlsPolicy.of({ sslVerify: false, clientCertPath: all, clientKeyPath: all });
    for (const policy of [TlsPolicy.insecure(all, all), lax])
      expect(await clientOf(policy).get(server)).toBe('the-client');
  });

  it.each([
    ['a wrong password', () => [ca.certPath, client.certPath, keyFile(sealed), 'wrong-phrase'], /check its password/],
    ['no password', () => [ca.certPath, client.certPath, keyFile(sealed)], /give its password/],
    ["another certificate's key", () => [ca.certPath, client.certPath, good.keyPath], /is not the key of/],
    ['a key for a CA', () => [good.keyPath, client.certPath, client.keyPath], /holds no certificate/],
    ['a cut CA file', () => [ca.write('cut', ca.cert.slice(0, 200)), client.certPath, client.keyPath], /cut short/],
    ['no key', () => [ca.certPath, client.certPath, ''], /both paths/],
  ])('is refused at once with %s', (_what, args, message) => {
    const error = thrownBy(() => clientOf(TlsPolicy.mutualTls(...args())));
    expect(error).toMatchObject({ code: 'tls.invalid', message: expect.stringMatching(message) });
    expect(inspect(error)).not.toContain('wrong-phrase');
  });

  it('keeps its password out of a printed policy', () => {
    const policy = TlsPolicy.mutualTls(ca.certPath, client.certPath, client.keyPath, 'pass-phrase');
    expect(inspect(policy) + JSON.stringify(policy)).not.toContain('pass-phrase');
  });
});

describe('gRPC', () => {
  const forGrpc = (settings) => new ClientTls(TlsPolicy.of(settings), recordingLogger(), 'test').forGrpc();

  it('goes in plain text with sslVerify off, which rules out mTLS and a CRL', async () => {
    expect(forGrpc({ sslVerify: false })).toBeUndefined();
    expect(forGrpc({}).verifyOptions).toEqual({});
    const identity = { clientCertPath: client.certPath, clientKeyPath: client.keyPath };
    for (const extra of [identity, { crlPath: (await ca.revoke(good)).path }]) {
      expect(thrownBy(() => forGrpc({ sslVerify: false, ...extra })).code).toBe('tls.invalid');
    }
  });
});

describe('rotation', () => {
  it("follows Kubernetes' symlink swap, and lets an open answer finish", async () => {
    const volume = join(ca.directory, 'volume');
    const publish = (version, certificate) => {
      mkdirSync(join(volume, version), { recursive: true });
      writeFileSync(join(volume, version, 'tls.crt'), certificate.cert);
      writeFileSync(join(volume, version, 'tls.key'), certificate.key);
      symlinkSync(version, join(volume, '..data_tmp'));
      renameSync(join(volume, '..data_tmp'), join(volume, '..data'));
    };
    publish('..first', client);
    for (const name of ['tls.crt', 'tls.key']) symlinkSync(join('..data', name), join(volume, name));
    const release = gate();
    const server = await start(mutual, async (request, response) => {
      if (request.url === '/slow') await release.opened;
      sayClientName(request, response);
    });
    const { get } = clientOf(TlsPolicy.mutualTls(ca.certPath, join(volume, 'tls.crt'), join(volume, 'tls.key')));
    const slow = get({ url: `${server.url}/slow` });
    expect(await get(server)).toBe('the-client');

    publish('..second', await ca.issue({ commonName: 'renewed' }));
    rmSync(join(volume, '..first'), { recursive: true });
    await eventually(async () => expect(await get(server)).toBe('renewed'));
    release.open();
    expect(await slow).toBe('the-client');
  });

  it('applies a new CRL although a connection and a session are kept', async () => {
    const { path } = await ca.revoke(expired);
    const server = await start(good);
    const { get } = clientOf(TlsPolicy.of({ caCertsPath: ca.certPath, crlPath: path }));
    expect(await get(server)).toBe('ok');
    writeFileSync(path, (await ca.revoke(good)).pem);
    await eventually(() => expect(get(server)).rejects.toMatchObject(tlsFailure('CERT_REVOKED')));
  });

  it('keeps the last good CA while the file is broken, logs that once, and takes the next good one', async () => {
    const path = ca.write('ca.pem', ca.cert);
    const [old, renewed] = [await start(good), await start(foreign)];
    const { get, logger } = clientOf(TlsPolicy.trustedCa(path));
    writeFileSync(path, 'half a fi');
    while (logger.lines.length === 0) expect(await get(old)).toBe('ok');
    writeFileSync(path, otherCa.cert);
    await eventually(async () => expect(await get(renewed)).toBe('ok'));
    await expect(get(old)).rejects.toMatchObject({ code: 'net.tls' });
    expect(logger.lines).toEqual([
      expect.stringMatching(/^RELOAD_FAILED .*holds no certificate/),
      `FILES_RELOADED files=${path}`,
    ]);
  });
});

describe('a request', () => {
  it('has one deadline for headers and body, and a bound on the body', async () => {
    const { get } = clientOf(TlsPolicy.strict());
    const stalled = await start(undefined, (_request, response) => response.write('a'));
    await expect(get(stalled, { timeoutMs: 50 })).rejects.toMatchObject({ code: 'net.timeout' });
    const endless = await start(undefined, (_request, response) => response.write('a'.repeat(101)));
    await expect(get(endless)).rejects.toMatchObject({ code: 'net.too_large' });
  });

  it('can be aborted during the handshake, whose socket closes with the client', async () => {
    const silent = closing(createServer((socket) => socket.resume()).listen(0, '127.0.0.1'));
    await once(silent, 'listening');
    const { get, dispatcher } = clientOf(TlsPolicy.strict());
    const controller = new AbortController();
    const peer = { url: `https://127.0.0.1:${silent.address().port}` };
    const outcome = rejectionOf(get(peer, { signal: controller.signal }));
    const [socket] = await once(silent, 'connection');
    controller.abort();
    expect((await outcome).code).toBe('workflow.cancelled');
    await Promise.all([once(socket, 'close'), dispatcher.destroy()]);
    await expect(get(peer)).rejects.toMatchObject({ code: 'net.closed' });
  }, 20_000);

  it('keeps the bytes of a malformed answer out of its error', async () => {
    const server = await start(undefined, ({ socket }) => socket.end('{"token":"planted-token"}'));
    const error = await rejectionOf(clientOf(TlsPolicy.strict()).get(server));
    expect(error.code).toBe('net.failed');
    expect(inspect(error, { depth: 9 })).not.toContain('planted-token');
  });
});
