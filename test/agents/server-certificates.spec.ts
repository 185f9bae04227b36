import { OrchestrationClient, RegistryClient } from '../../libs/centers/src/index.js';
import { TestCa } from '../../libs/testing/src/certificates.js';
import { ScriptedOrchestrationCenter } from '../../libs/testing/src/scripted-orchestration-center.js';
import { ScriptedRegistryCenter } from '../../libs/testing/src/scripted-registry-center.js';
import { closing } from '../spec-support/closing.js';
import { rejectionOf } from '../spec-support/errors.js';
import { serve } from '../spec-support/loopback.js';
import { hello, NAME, startPair } from './spec-support/harness.js';

const ca = await TestCa.create();
afterAll(() => ca.dispose());
const generated = (options = {}) => ca.issue({ hosts: [], selfSigned: true, commonName: 'agent-registry', ...options });
const [first, second, stranger] = [await generated(), await generated(), await generated()];
const listing = (...certificates) => ({
  serverCertsPath: ca.write('servers.pem', certificates.map((each) => each.cert).join('')),
});

const peers = {
  'an agent over HTTP': async (tls, settings) => (await startPair({ tls }, settings)).client.sendTask(NAME, hello),
  'an agent over gRPC': async (tls, settings) =>
    (await startPair({ tls, binding: 'GRPC' }, settings)).client.sendTask(NAME, hello),
  'the registry': async (tls, settings) => {
    const { url } = closing(await ScriptedRegistryCenter.start({ tls }));
    return closing(new RegistryClient({ url, ...settings })).list();
  },
  'the orchestration center': async (tls, settings) => {
    const account = { username: 'admin', password: 'password' };
    const { url } = closing(await ScriptedOrchestrationCenter.start({ tls, account }));
    return closing(new OrchestrationClient({ url, ...account, ...settings })).search('anything');
  },
};

describe.each(Object.entries(peers))('certificates without a name, at %s', (_peer, call) => {
  const refusal = async (...args) => {
    const { code, details, message } = await rejectionOf(call(...args));
    expect(details.networkCode ?? code).toBe('net.tls');
    return message;
  };

  it('trusts each listed one, though all have one subject, and no other', async () => {
    const issued = await ca.issue({ hosts: [] });
    const settings = listing(first, second, issued);
    for (const certificate of [first, second, issued]) await call(certificate, settings);
    expect(await refusal(stranger, settings)).toMatch(/self-signed.*server-certs-path/);
  });

  it('names the cause where the certificate is given as a CA', async () => {
    expect(await refusal(first, { caCertsPath: first.certPath })).toMatch(
      /no subject alternative name.*server-certs-path/,
    );
  });

  it('goes on checking dates, and the names of all others', async () => {
    const expired = await generated({ expired: true });
    expect(await refusal(expired, listing(expired))).toMatch(/expired/);
    const settings = { caCertsPath: ca.certPath, ...listing(first) };
    await call(await ca.issue(), settings);
    expect(await refusal(await ca.issue({ hosts: ['other.example'] }), settings)).toMatch(/not in the cert/);
  });

  it('takes a listed one that has names only at those hosts', async () => {
    const [here, elsewhere] = [await ca.issue({ selfSigned: true }), await generated({ hosts: ['other.example'] })];
    await call(here, listing(here, elsewhere));
    expect(await refusal(elsewhere, listing(here, elsewhere))).toMatch(/not in the cert/);
  });

  it('lets no listed certificate vouch for another', async () => {
    expect(await refusal(await ca.issue(), listing(ca))).toMatch(/use ca-certs-path/);
  });
});

describe('a server that hangs up', () => {
  const failure = async (respond, tls = undefined) => {
    const { url } = closing(await serve(respond, tls));
    const client = closing(new RegistryClient({ url, ...listing(first) }));
    return (await rejectionOf(client.list())).message;
  };

  it('before its first answer over TLS is taken to want a client certificate', async () => {
    expect(await failure(({ socket }) => socket.end(), first)).toMatch(/other side closed.*client-cert-path/);
    expect(await failure(undefined, { ...first, ca: ca.cert, requestCert: true })).toMatch(/client-cert-path/);
  });

  it('in mid-answer or without TLS is not', async () => {
    const cut = ({ socket }) => socket.end('HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\n{');
    expect(await failure(cut, first)).not.toMatch(/certificate/);
    expect(await failure(({ socket }) => socket.end())).not.toMatch(/certificate/);
  });
});
