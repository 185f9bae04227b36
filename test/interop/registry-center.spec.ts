import { createPrivateKey, generateKeyPairSync } from 'node:crypto';
import { cli } from '../../apps/cli/src/spec-support/cli.js';
import { freePort } from '../../apps/rigs/local-servers/src/programs.js';
import { awkwardCard, card, registryBehaviour } from '../../libs/centers/src/spec-support/registry-behaviour.js';
import { A2aAgent, EngineClient, RegistryClient } from '../../libs/nest/src/public.js';
import { agentCardJson, parseAgentCard } from '../../libs/protocol/src/index.js';
import { CardSigner } from '../../libs/server/src/card/card-signer.js';
import { TestCa } from '../../libs/testing/src/certificates.js';
import { boot } from '../spec-support/boot.js';
import { closing } from '../spec-support/closing.js';
import { eventually } from '../spec-support/waiting.js';
import { copyOfPeer, describeWithPeers, PEER_TIMEOUT, runPython } from './spec-support/peers.js';

const PASSWORD = 'Throwaway-1';

describeWithPeers("OpenAN's registry center, with its default mTLS and signatures", () => {
  let peer, ca, settings, keyPath, jwks;

  beforeAll(async () => {
    [peer, ca] = [await copyOfPeer('registry-center'), await TestCa.create()];
    const generate = `from generate_selfsign_cert import generate_self_signed_cert as make
print(int(make('etc/ssl', 'serverAuth', '${PASSWORD}')))`;
    await runPython(['-c', generate], { cwd: peer.path() });
    const serverKey = peer.read('etc/ssl/server_key_RSA.pem');
    peer.write('etc/ssl/server.cer', peer.read('etc/ssl/server_RSA.cer'));
    peer.write('etc/ssl/server_key.pem', serverKey);
    peer.write('etc/ssl/cert_pwd', PASSWORD);
    peer.write('etc/ssl/trust.cer', ca.cert);
    const countersigningKey = createPrivateKey({ key: serverKey, passphrase: PASSWORD });
    peer.write('etc/sign_cert', countersigningKey.export({ type: 'pkcs8', format: 'pem' }));
    const port = await freePort();
    peer.configure('etc/conf/server.conf', { PORT: port, jwk_private_key_password: '' });
    await peer.start(['-m', 'agent_registry.start'], { ports: [port] });

    const { certPath: clientCertPath, keyPath: clientKeyPath } = await ca.issue();
    const serverCertsPath = ca.write('registry.cer', peer.read('etc/ssl/server.cer'));
    settings = { url: `https://127.0.0.1:${port}`, serverCertsPath, clientCertPath, clientKeyPath };
    keyPath = `${ca.directory}/card.key`;
    jwks = (await cli(['keygen', '--signing', keyPath])).stdout;
  }, PEER_TIMEOUT);

  afterAll(async () => {
    await peer?.close();
    ca?.dispose();
  });

  const connect = (changes = {}) => closing(new RegistryClient({ ...settings, ...changes }));
  const install = ({ name, provider }, keys = jwks) =>
    peer.write(`etc/sign_verify/jwks/${provider.organization}/${name}.json`, keys);
  const signed = (given, signer = new CardSigner({ keyPath })) => signer.sign(agentCardJson(parseAgentCard(given)));
  const admitted = (given) => (install(given), signed(given));

  registryBehaviour(connect, admitted);

  it("takes an app's card with Chinese text, whose signature still holds when it is read back", async () => {
    const own = awkwardCard('Workbench', '运营商');
    install(own);
    @A2aAgent({ card: own })
    class Workbench {
      handle() {}
    }
    for (const publicUrl of ['https://old.example', 'https://new.example']) {
      const options = {
        server: { publicUrl, signing: { keyPath } },
        registry: { ...settings, register: true },
        agents: { cardKeysPath: ca.write('keys.json', jwks) },
      };
      const { app, lines } = await boot(options, { providers: [Workbench] });
      await eventually(() => expect(lines).toContainEqual(expect.stringMatching(/^CARD_REGISTERED/)));
      const listed = await app.get(EngineClient).getAgentCard('Workbench');
      expect(listed).toMatchObject({ description: own.description });
      expect(listed.supportedInterfaces[0].url).toBe(`${publicUrl}/a2a/json`);
      // Ours, and the center's own.
      expect(listed.signatures).toHaveLength(5);
      expect(lines.filter((line) => line.startsWith('HEARTBEAT_FAILED'))).toEqual([]);
    }
  });

  it('takes a card that an RSA key has signed', async () => {
    const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
    const rsaPath = ca.write('rsa.key', privateKey.export({ type: 'pkcs8', format: 'pem' }));
    const given = card('Rsa', 'Interop');
    install(given, (await cli(['keygen', '--signing', rsaPath])).stdout);
    const client = await connect();
    await client.register(await signed(given, new CardSigner({ keyPath: rsaPath })));
    expect(await client.get('Rsa')).toBeDefined();
  });

  it('refuses a card that is unsigned, altered or of an unknown key, and we say why', async () => {
    const client = await connect();
    const given = card('Refused', 'Interop');
    await expect(client.register(given)).rejects.toThrow(/HTTP 401.*\)\. By default .* set server\.signing/);
    await expect(client.register(await signed(given))).rejects.toThrow(/HTTP 401.*jwks\/Interop\/Refused\.json/);
    await expect(client.register({ ...(await admitted(given)), version: '9' })).rejects.toThrow(/HTTP 401/);
    await expect(client.register(card('名字', 'Interop'))).rejects.toThrow(/HTTP 422 \(.*name/i);
  });

  it('has neither heartbeats nor a feed in this version', async () => {
    const client = await connect();
    const missing = { code: 'center.not_found' };
    await expect(client.heartbeat('Rsa', { organization: 'Interop' })).rejects.toMatchObject(missing);
    await expect(client.changes()).rejects.toMatchObject(missing);
  });

  it.each([
    ['its certificate is not listed', () => ({ serverCertsPath: undefined }), /server-certs-path/],
    [
      'its certificate is given as a CA',
      () => ({ serverCertsPath: undefined, caCertsPath: settings.serverCertsPath }),
      /no subject alternative name.*server-certs-path/,
    ],
    ['we show no certificate', () => ({ clientCertPath: undefined, clientKeyPath: undefined }), /client-cert-path/],
  ])('names the cause, in the error and in doctor, where %s', async (_what, changes, cause) => {
    await expect((await connect(changes())).list()).rejects.toThrow(cause);
    const config = ca.write('a2at.json', JSON.stringify({ a2at: { registry: { ...settings, ...changes() } } }));
    const { lines } = await cli(['doctor', '--json', '--config', config]);
    expect(lines().filter(({ fix }) => fix)).toMatchObject([{ check: 'tls', fix: expect.stringMatching(cause) }]);
  });

  it('passes a search to its model, and returns the card that the model picks', async () => {
    const organization = 'Interop Search';
    const client = await connect();
    for (const name of ['Picked', 'Passed Over']) await client.register(await admitted(card(name, organization)));
    peer.model.answer(JSON.stringify([{ organization, name: 'Picked' }]));
    expect(await client.search('诊断跨城专线', { topN: 2 })).toMatchObject([{ name: 'Picked' }]);
    expect(JSON.stringify(peer.model.requests)).toContain('诊断跨城专线');
  });
});
