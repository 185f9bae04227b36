import { generateKeyPairSync } from 'node:crypto';
import { statSync } from 'node:fs';
import { AgentCard, generateAgentCardSignature, verifyAgentCardSignature } from '@a2a-js/sdk';
import { jest } from '@jest/globals';
import { base64url, createLocalJWKSet, flattenedVerify, importJWK } from 'jose';
import { cli } from '../../apps/cli/src/spec-support/cli.js';
import { CardVerifier } from '../../libs/agents/src/cards/card-verifier.js';
import { awkwardCard } from '../../libs/centers/src/spec-support/registry-behaviour.js';
import { A2aAgent, EngineClient } from '../../libs/nest/src/public.js';
import { pythonPayload } from '../../libs/protocol/src/card-payloads.js';
import { parseAgentCard } from '../../libs/protocol/src/index.js';
import { ScriptedRegistryCenter } from '../../libs/testing/src/public.js';
import { boot } from '../spec-support/boot.js';
import { closing } from '../spec-support/closing.js';
import { call } from '../spec-support/requests.js';
import { scratchFolder } from '../spec-support/scratch.js';
import { until } from '../spec-support/waiting.js';

const scratch = scratchFolder();
const CARD = '/.well-known/agent-card.json';
const card = awkwardCard('Signed', '运营商');
const pem = (type, options) => generateKeyPairSync(type, options).privateKey.export({ type: 'pkcs8', format: 'pem' });
afterEach(() => jest.restoreAllMocks());

async function keygen(keyPath = `${scratch.root}/keys/${crypto.randomUUID()}.key`, ...flags) {
  const { stdout, code } = await cli(['keygen', '--signing', keyPath, ...flags]);
  expect(code).toBe(0);
  return { keyPath, jwks: JSON.parse(stdout) };
}

function serve(options, metadata = { card }) {
  @A2aAgent(metadata)
  class Agent {
    handle() {}
  }
  return boot(options, { providers: [Agent] });
}

const fetchCard = async (url, headers = { 'a2a-version': '1.0' }) => (await call(url + CARD, { headers })).json;

const sorted = (value) =>
  Array.isArray(value)
    ? value.map(sorted)
    : typeof value === 'object' && value
      ? Object.fromEntries(
          Object.keys(value)
            .sort()
            .map((key) => [key, sorted(value[key])]),
        )
      : value;

describe('server.signing', () => {
  it.each(['1.0', '0.3'])(
    'signs the %s form once, for the JS SDK and for a verifier of the whole document',
    async (version) => {
      jest.spyOn(console, 'debug').mockImplementation(() => {});
      const { keyPath, jwks } = await keygen();
      const { url } = await serve({ server: { signing: { keyPath } } });
      const served = await fetchCard(url, { 'a2a-version': version });
      const verify = verifyAgentCardSignature(() => importJWK(jwks.keys[0]));
      for (const given of [served, AgentCard.fromJSON(served)]) await verify(given);
      const { signatures, ...rest } = served;
      const payload = base64url.encode(JSON.stringify(sorted(rest)));
      const { protectedHeader } = await Promise.any(
        signatures.map((signature) => flattenedVerify({ ...signature, payload }, createLocalJWKSet(jwks))),
      );
      expect(protectedHeader).toEqual({ alg: 'ES256', kid: jwks.keys[0].kid, typ: 'JOSE' });
      // ES256 never gives one signature twice.
      expect(await fetchCard(url, { 'a2a-version': version })).toEqual(served);
    },
  );

  it("writes Python's payload as Python does", () => {
    const params = card.capabilities.extensions[0].params;
    const securitySchemes = { b: { httpAuthSecurityScheme: { scheme: 'bearer' } } };
    expect(pythonPayload({ name: '专é', capabilities: { extensions: [{ params }] }, securitySchemes })).toBe(
      '{"capabilities":{"extensions":[{"params":{"big":1e+21,"del":"\\u007f","half":0.5,"off":false,' +
        '"small":1e-07,"\\uff08":1e-05,"\\ud83d\\udef0":1.0}}]},"name":"\\u4e13\\u00e9",' +
        '"securitySchemes":{"b":{"httpAuthSecurityScheme":{"scheme":"bearer"}}}}',
    );
  });

  it.each([
    ['a new key', () => undefined],
    ['an RSA key', () => scratch.write('rsa.key', pem('rsa', { modulusLength: 2048 }))],
  ])('gets a card with Chinese text into a registry that holds the JWKS of %s', async (_what, existing) => {
    const { keyPath, jwks } = await keygen(existing(), '--key-id', 'k1');
    const center = await closing(ScriptedRegistryCenter.start({ signingKeys: { '运营商/Signed': jwks } }));
    const registry = { url: center.url, register: true };
    const refused = await serve({ registry, server: { signing: { keyPath, keyId: 'k2' } } });
    await until(() => refused.lines.some((line) => line.includes('etc/sign_verify/jwks/运营商/Signed.json')));
    const { lines } = await serve({ registry, server: { signing: { keyPath, keyId: 'k1' } } });
    await until(() => lines.some((line) => line.startsWith('CARD_REGISTERED')));
    expect(center.cards).toMatchObject([{ description: card.description }]);
  });

  it('signs no address that a caller chose', async () => {
    const { keyPath } = await keygen();
    const headers = { host: 'chosen.example', 'a2a-version': '1.0' };
    const open = await serve({ server: { signing: { keyPath } } }, {});
    expect((await fetchCard(open.url, headers)).signatures).toBeUndefined();
    expect((await fetchCard(open.url)).signatures).toHaveLength(1);
    expect(open.lines).toContainEqual(expect.stringMatching(/^CARD_ADDRESS_UNKNOWN.*server.public-url/));
    const fixed = await serve({ server: { signing: { keyPath }, publicUrl: 'https://agent.example' } }, {});
    expect((await fetchCard(fixed.url, headers)).signatures).toHaveLength(1);
  });

  it('signs the extended card too', async () => {
    const { keyPath, jwks } = await keygen();
    const metadata = { card: { name: 'Signed' }, extendedCard: { description: '更多' } };
    const { url } = await serve({ server: { signing: { keyPath }, resolveCaller: () => 'ann' } }, metadata);
    const cardKeysPath = scratch.write('keys.json', JSON.stringify(jwks));
    const client = await closing(new EngineClient({ cards: [url], cardKeysPath }));
    expect((await client.getExtendedAgentCard('Signed')).description).toBe('更多');
  });

  it('leaves no signature that we would take for the card without its security schemes', async () => {
    const { keyPath, jwks } = await keygen();
    const served = await fetchCard((await serve({ server: { signing: { keyPath } } })).url);
    const verifier = new CardVerifier(scratch.write('keys.json', JSON.stringify(jwks)), console);
    const { securitySchemes, ...stripped } = served;
    expect(securitySchemes).toBeDefined();
    await verifier.verified(served, 'The card');
    await expect(verifier.verified(stripped, 'The card')).rejects.toThrow('changed after signing');
  });

  it('stops the boot for a key that peers could not check', async () => {
    const keyPath = scratch.write('p384.key', pem('ec', { namedCurve: 'P-384' }));
    await expect(serve({ server: { signing: { keyPath } } })).rejects.toMatchObject({ code: 'card.invalid_key' });
    await expect(serve({ server: { signing: { keyId: 'k1' } } })).rejects.toThrow('signing.key-path');
  });
});

it('a signature that the served card has outgrown is dropped with a warning', async () => {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const sign = generateAgentCardSignature(privateKey, { alg: 'ES256', kid: 'k', typ: 'JOSE' });
  const signed = await sign(parseAgentCard({ ...card, capabilities: { streaming: true } }));
  const dropped = ({ lines }) => lines.filter((line) => line.startsWith('CARD_SIGNATURE_DROPPED'));
  const kept = await serve({}, { card: signed });
  expect([(await fetchCard(kept.url)).signatures.length, dropped(kept)]).toEqual([1, []]);
  const agentCard = scratch.write('later.yaml', 'description: Another');
  for (const server of [{ publicUrl: 'https://other.example' }, { agentCard }]) {
    const changed = await serve({ server }, { card: signed });
    expect([(await fetchCard(changed.url)).signatures, dropped(changed).length]).toEqual([undefined, 1]);
  }
});

it('keygen --signing makes a private file, prints no private part, and never replaces a key', async () => {
  const { keyPath, jwks } = await keygen();
  expect(statSync(keyPath).mode & 0o777).toBe(0o600);
  expect(Object.keys(jwks.keys[0]).sort()).toEqual(['alg', 'crv', 'kid', 'kty', 'use', 'x', 'y']);
  expect((await keygen(keyPath)).jwks).toEqual(jwks);
});
